//! A check: measure, reconcile, and write nothing.

use std::path::Path;

use super::causes::{self, Extras};
use super::error::{Error, Failure};
use super::history;
use super::notes;
use super::options::Options;
use super::proposal_notice;
use super::source::{Rigour, Source};
use crate::command::base::display::quoted;
use crate::command::gate::ledger::{self, Ledger, Since};
use crate::command::gate::report::advice;
use crate::command::gate::report::outcome::{Comparison, Note, Outcome};
use crate::command::gate::report::proposal::Notice;
use crate::command::gate::verdict::baseline::Baseline;
use crate::command::gate::verdict::document;
use crate::command::gate::verdict::environment::Environment;
use crate::command::gate::verdict::finding::Finding;
use crate::command::gate::verdict::heads::{Heads, Standing};
use crate::command::gate::verdict::reconcile::{self, Evidence};
use crate::command::gate::verdict::vanished::Vanished;

/// What a check reads of the ledger.
struct Stored {
    baseline: Option<Baseline>,
    heads: Heads,
    since: Option<Since>,
}

/// Measures the project, and compares the counts with its baseline.
pub fn check(options: &Options, extras: Extras) -> Result<Outcome, Failure> {
    let (mut source, ledger) = Source::open(options)?;
    let read = read(&ledger, options);
    let Stored {
        baseline,
        heads,
        since,
    } = source.emit_despite(options, &ledger, read)?;

    let selection = source.select(options, baseline.as_ref(), &heads)?;
    let samples = source.measure(options, &selection, baseline.as_ref(), Rigour::Check)?;

    let evidence = Evidence {
        samples: &samples,
        build: source.environment().build.as_ref(),
        baseline: baseline.as_ref(),
        heads: &heads,
        selection: &selection,
    };
    let findings = reconcile::reconcile(evidence, since.iter().flat_map(Since::missing));
    let mut comparison = comparison(
        &options.root,
        &ledger,
        evidence,
        source.environment(),
        findings,
    );
    if let Some((base, since)) = options.base.as_deref().zip(since) {
        let added = ledger.added(&since)?;
        let mut at_base = Heads::default();
        if extras.explain || !added.is_empty() {
            (since.earlier.into_iter()).for_each(|review| at_base.add(review));
        }
        comparison.accepted = Some(history::accepted_since(
            base, added, &at_base, &heads, &selection,
        ));
        if extras.explain {
            causes::add(&mut comparison, samples.first(), &at_base, options, extras);
        }
    }
    comparison
        .notes
        .extend(notes::of_run(options, &source, &samples));
    if evidence.build.is_none() && heads.build.latest().is_some() {
        let text = "The measurement does not tell the build's settings, so they were not compared. One from `check-perf --emit` does.";
        comparison.notes.push(Note::new("build-unknown", text));
    }
    if !comparison.findings.is_empty() {
        let vanished = Vanished::find(evidence, |_| false);
        let traceable = |name: &str| {
            source
                .suites()
                .is_some_and(|suites| suites.executable(name).is_some())
                && !(comparison.explained.iter().flat_map(|all| &all.causes))
                    .any(|cause| cause.scenario == name)
        };
        let next = advice::after_check(
            &comparison.findings,
            &vanished,
            &options.command_line(),
            chrono::Local::now().date_naive(),
            traceable,
            &comparison.time,
        );
        comparison.next = next;
        comparison.renames = vanished.renames;
        notes::explain_failure(&mut comparison, &source, &ledger, &heads);
        comparison.proposal = proposal_notice::find(&comparison, options, &ledger, evidence);
        let advice = comparison.proposal.iter().flat_map(Notice::advice);
        comparison.next.extend(advice);
    }
    comparison.measured = samples.into_first();
    Ok(Outcome::Compared(comparison))
}

fn read(ledger: &Ledger, options: &Options) -> Result<Stored, Failure> {
    // In a large project, reading these two is most of a check's time.
    let (heads, baseline) = std::thread::scope(|scope| {
        let baseline = scope.spawn(|| ledger.read_baseline());
        (
            ledger.read_heads(&[]),
            baseline
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        )
    });
    let heads = heads?;
    Ok(Stored {
        baseline: baseline.map_err(|error| with_divergence(error, &heads))?,
        since: options
            .base
            .as_deref()
            .map(|base| ledger.since(base))
            .transpose()?,
        heads,
    })
}

/// A conflicted file stops the check, but the reviews can still say what the conflict is about.
fn with_divergence(error: ledger::Error, heads: &Heads) -> Failure {
    let diverged: Vec<String> = heads
        .standings()
        .filter(|(_, standing)| *standing == Standing::Diverged)
        .map(|(name, _)| quoted(name))
        .collect();
    match error {
        ledger::Error::Baseline {
            cause: document::Error::Conflict { .. },
            ..
        } if !diverged.is_empty() => Error::DivergedConflict {
            conflict: error,
            diverged: diverged.join(", "),
        }
        .into(),
        error => error.into(),
    }
}

/// The report of a check that found `findings`, as yet without advice and without the measurement.
pub(super) fn comparison(
    root: &Path,
    ledger: &Ledger,
    evidence: Evidence<'_>,
    environment: &Environment,
    findings: Vec<Finding>,
) -> Comparison {
    let checkout = std::env::var_os("GITHUB_WORKSPACE");
    let project = checkout
        .and_then(|checkout| root.strip_prefix(checkout).ok())
        .unwrap_or(Path::new(""));
    Comparison {
        baseline: ledger.baseline.clone(),
        baseline_in_repository: project
            .join(&ledger.baseline)
            .display()
            .to_string()
            .replace(std::path::MAIN_SEPARATOR, "/"),
        scenarios: evidence.names().into_iter().map(str::to_owned).collect(),
        drift: reconcile::drift(&findings, evidence.heads, environment),
        findings,
        ..Comparison::default()
    }
}
