//! `propose` and `accept`: an update in two steps, of which an agent may take the first.
//!
//! Both measure and decide as an update does, so each refuses whatever an update would.

use std::io;
use std::ops::ControlFlow::{Break, Continue};

use chrono::{SubsecRound, Utc};

use super::error::{Error, Failure};
use super::options::Options;
use super::proposal_file::ProposalFile;
use super::update::{Acceptance, Measured, Purpose, acceptor, require_person, required_reason};
use crate::command::gate::report::outcome::{Outcome, Update};
use crate::command::gate::report::proposal::accept_command;
use crate::command::gate::verdict::build_settings::BuildReview;
use crate::command::gate::verdict::proposal::{Proposal, Version};

/// What `propose` came to.
#[derive(Debug)]
pub enum Submission {
    Kept {
        /// What accepting it would change.
        update: Box<Update>,
        /// Whether it took the place of an earlier proposal.
        replaced: bool,
        /// The command that accepts it.
        command: String,
    },
    /// The counts are the accepted ones.
    Unchanged {
        /// Whether an earlier proposal was removed.
        withdrew: bool,
    },
    /// An update would refuse the counts.
    Refused(Box<Outcome>),
}

/// Measures the project, and keeps its changed counts with `reason` for a person to accept.
pub fn propose(options: &Options, reason: Option<&str>) -> Result<Submission, Failure> {
    let acceptance = Acceptance::of_reason(reason, &|_| Ok(()));
    let reason = required_reason("propose", reason)?;
    let (measured, stored) = Measured::new(options, &acceptance, reason.clone(), Purpose::Propose)?;
    let file = ProposalFile::new(&options.root, options.baseline.as_ref());
    let plan = match measured.decide(&stored)? {
        Break(Outcome::Updated(_)) => {
            // Counts that were not selected may still be what an earlier proposal says.
            let withdrew = options.only.is_empty() && file.exists();
            if withdrew {
                file.remove(&file.lock()?)?;
            }
            return Ok(Submission::Unchanged { withdrew });
        }
        Break(refusal) => return Ok(Submission::Refused(Box::new(refusal))),
        Continue(plan) if !plan.needs_review() => {
            let call = options.command_line().of_a_person();
            return Err(Error::OnlyRepair(call.update(&[], &[])).into());
        }
        Continue(plan) => plan,
    };

    let proposal = Proposal {
        version: Version::NEWEST,
        date: Utc::now().trunc_subsecs(0),
        reason,
        proposed_by: acceptor(options),
        baseline: measured.ledger.baseline.clone(),
        only: options.only.iter().map(|only| only.text.clone()).collect(),
        base: options.base.clone(),
        build: plan.build.as_ref().map(BuildReview::change),
        scenarios: Proposal::scenarios_of(&plan.changes),
    };
    let lock = file.lock()?;
    let replaced = file.exists();
    file.write(&lock, &proposal)?;
    Ok(Submission::Kept {
        update: Box::new(measured.planned(&stored, &plan)),
        replaced,
        command: accept_command(&options.command_line()),
    })
}

/// Shows the waiting proposal, measures again, and accepts the counts if they are the proposed
/// ones. `preview` is an [`Acceptance`]'s. Also returns whether only some scenarios were selected.
///
/// The proposal's `--only` and `--base` hold where `options` has none. Its `--from` does not,
/// since a file of the proposer's choosing would be no second measurement.
pub fn accept(
    options: &Options,
    show: &dyn Fn(&Proposal) -> io::Result<()>,
    preview: &dyn Fn(&Update) -> io::Result<()>,
) -> Result<(Outcome, bool), Failure> {
    require_person("accept", options)?;
    let file = ProposalFile::new(&options.root, options.baseline.as_ref());
    let Some(proposal) = file.read()? else {
        return Err(no_proposal(options)?.into());
    };
    show(&proposal)?;

    let mut options = options.clone();
    if options.only.is_empty() {
        options.only = proposal.patterns();
    }
    options.base = options.base.or(proposal.base.clone());
    let acceptance = Acceptance::of_reason(Some(proposal.reason.as_str()), preview);
    let (reason, purpose) = (proposal.reason.clone(), Purpose::Accept(&proposal));
    let (measured, stored) = Measured::new(&options, &acceptance, reason, purpose)?;
    let outcome = measured.accept(stored)?;

    if matches!(outcome, Outcome::Updated(_))
        && !proposal.is_open(&measured.ledger.read_heads(&[])?)
    {
        let lock = file.lock()?;
        // A proposal that was made during the measurement waits for its own turn.
        if file.read().is_ok_and(|now| now.as_ref() == Some(&proposal)) {
            file.remove(&lock)?;
        }
    }
    Ok((outcome, !options.only.is_empty()))
}

/// The error for a baseline without a proposal, which names those that have one.
fn no_proposal(options: &Options) -> io::Result<Error> {
    let command = |baseline| {
        let other = Options {
            baseline,
            ..options.clone()
        };
        format!("`{}`", accept_command(&other.command_line()))
    };
    let others = ProposalFile::baselines(&options.root)?;
    let commands: Vec<String> = others.into_iter().map(command).collect();
    Ok(match commands[..] {
        [] => Error::NoProposal,
        _ => Error::OtherProposals(commands.join(" or ")),
    })
}
