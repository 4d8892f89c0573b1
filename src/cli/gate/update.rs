//! `--update`: measure repeatedly, show the change, and write a review and then the baseline.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use chrono::{Local, SubsecRound, Utc};

use super::Flags;
use super::source::Source;
use crate::cli::{Error, print};
use crate::gate::accept::{self, Decision, Plan, Retiring};
use crate::gate::baseline::Baseline;
use crate::gate::document::{self, Version};
use crate::gate::environment::Environment;
use crate::gate::heads::Heads;
use crate::gate::reconcile::Evidence;
use crate::gate::review::{Acceptor, Reason, Review, Via};
use crate::gate::samples::Samples;
use crate::gate::selection::Selection;
use crate::ledger::{self, Ledger, LostReview};
use crate::report::{Comparison, Format, Outcome, Update, advice, diff};
use crate::runner::interrupt;
use crate::store::seal;
use crate::store::state::Lock;
use crate::{git, guard};

/// How many runs of a scenario must agree.
const REPEATS: usize = 10;

/// The project's files at one moment.
struct Stored {
    baseline: Option<Baseline>,
    heads: Heads,
    lost: Vec<LostReview>,
}

/// An update that has been measured.
struct Proposal<'a> {
    root: &'a Path,
    flags: &'a Flags,
    ledger: Ledger,
    reason: Reason,
    environment: Environment,
    selection: Selection,
    samples: Samples,
}

pub fn run(root: &Path, flags: &Flags) -> Result<Outcome, Error> {
    let reason = permitted(root, flags)?;
    let (mut source, ledger) = Source::open(root, flags)?;
    let stored = Stored::read(&ledger, flags)?;
    let selection = source.select(flags, stored.baseline.as_ref(), &stored.heads)?;
    let samples = source.measure(root, flags, &selection, REPEATS)?;
    let proposal = Proposal {
        root,
        flags,
        ledger,
        reason,
        environment: source.environment().clone(),
        selection,
        samples,
    };

    // The lock is a file, so it is taken only once there is something to write. Another update
    // may have come first by then, so the decision is made again under it.
    if let Break(outcome) = proposal.decide(&stored)? {
        return Ok(outcome);
    }
    drop(stored);
    let lock = proposal.ledger.lock()?;
    let stored = Stored::read(&proposal.ledger, flags)?;
    match proposal.decide(&stored)? {
        Break(outcome) => Ok(outcome),
        Continue(plan) => proposal.write(&lock, &stored, plan),
    }
}

/// The refusals that need no measuring.
fn permitted(root: &Path, flags: &Flags) -> Result<Reason, Error> {
    let is_off = |value: &std::ffi::OsStr| {
        ["", "0", "false"]
            .iter()
            .any(|off| value.eq_ignore_ascii_case(off))
    };
    if std::env::var_os("CI").is_some_and(|value| !is_off(&value)) {
        return Err("--update is refused because CI is set: a person accepts a change. Keep CI's measurement with `--emit FILE`, \
                    and accept it at your desk with `check-perf --update --from FILE --reason \"...\"`."
            .into());
    }
    if let Some(why) = guard::forbids_update(root) {
        return Err(format!("--update is refused because {why}. A person accepts a change: report the findings, and ask them to run it in their own terminal.").into());
    }
    let reason = flags
        .reason
        .clone()
        .and_then(|reason| Reason::try_from(reason).ok());
    reason.ok_or_else(|| "--update needs a reason in words, in place of any dots, as in `check-perf --update --reason \"the cache now keeps glyphs\"`".into())
}

impl Stored {
    fn read(ledger: &Ledger, flags: &Flags) -> Result<Self, Error> {
        let lost = ledger.lost_since(flags.base.as_deref())?;
        let baseline = match ledger.read_baseline() {
            // Both sides of a conflict are in the reviews.
            Err(ledger::Error::Baseline {
                cause: document::Error::Conflict { .. },
                ..
            }) => None,
            read => read?,
        };
        Ok(Self {
            baseline,
            heads: ledger.read_heads(&lost)?,
            lost,
        })
    }
}

impl Proposal<'_> {
    fn evidence<'a>(&'a self, stored: &'a Stored) -> Evidence<'a> {
        Evidence {
            samples: &self.samples,
            baseline: stored.baseline.as_ref(),
            heads: &stored.heads,
            selection: &self.selection,
        }
    }

    /// The outcome where it takes no writing, or else what to write.
    fn decide(&self, stored: &Stored) -> Result<ControlFlow<Outcome, Plan>, Error> {
        let (call, today) = (self.flags.call(), Local::now().date_naive());
        let retiring = Retiring {
            names: &call.retire,
            entries: &self.ledger.read_retirements()?,
            today,
        };
        Ok(match accept::decide(self.evidence(stored), &retiring)? {
            Decision::Refuse { findings, orphans } => {
                let next = advice::after_refusal(&findings, &orphans, &call, today);
                let found = super::comparison(
                    self.root,
                    &self.ledger,
                    self.evidence(stored),
                    &self.environment,
                    findings,
                );
                Break(Outcome::Compared(Comparison {
                    is_refused_update: true,
                    next,
                    ..found
                }))
            }
            Decision::Accept(plan)
                if plan.changes.is_empty() && plan.baseline.is_none() && stored.lost.is_empty() =>
            {
                Break(Outcome::Updated(self.unchanged()))
            }
            Decision::Accept(plan) => Continue(plan),
        })
    }

    fn unchanged(&self) -> Update {
        Update {
            baseline: self.ledger.baseline.clone(),
            scenarios: self.samples.first().keys().cloned().collect(),
            ..Update::default()
        }
    }

    fn write(&self, lock: &Lock, stored: &Stored, plan: Plan) -> Result<Outcome, Error> {
        let diff = diff::render(&plan, stored.baseline.as_ref());
        if self.flags.format == Format::Human && !diff.is_empty() {
            print(&(diff::coloured(&diff) + "\n"))?;
        }
        let accepted = plan.changes.len();
        let review = Review {
            version: Version,
            date: Utc::now().trunc_subsecs(3),
            reason: self.reason.clone(),
            accepted_by: acceptor(self.root),
            environment: self.environment.clone(),
            scenarios: plan.changes,
        };
        let review = (accepted > 0).then(|| seal::seal(review)).transpose()?;

        let uninterrupted = interrupt::defer()?;
        self.ledger
            .write(lock, &stored.lost, review.as_ref(), plan.baseline.as_ref())?;
        drop(uninterrupted);
        Ok(Outcome::Updated(Update {
            diff,
            accepted,
            review: review.map(|review| self.ledger.review_path(&review)),
            restored: stored.lost.iter().map(|lost| lost.path.clone()).collect(),
            wrote_baseline: plan.baseline.is_some(),
            ..self.unchanged()
        }))
    }
}

fn acceptor(root: &Path) -> Acceptor {
    let via = if guard::in_agent_shell() {
        Via::Agent
    } else if io::stdin().is_terminal() || io::stderr().is_terminal() {
        Via::Terminal
    } else {
        Via::Script
    };
    Acceptor {
        identity: git::identity(root),
        via,
    }
}
