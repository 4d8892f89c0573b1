//! A check: measure, reconcile, and write nothing.

use std::path::Path;

use super::Flags;
use super::source::Source;
use crate::cli::Error;
use crate::display::quoted;
use crate::gate::document;
use crate::gate::heads::{Heads, Standing};
use crate::gate::reconcile::{self, Evidence};
use crate::ledger;
use crate::report::{Outcome, advice};

/// Further runs of a scenario that mismatched, to tell an unstable counter from a changed one.
const RERUNS: usize = 4;

pub fn run(root: &Path, flags: &Flags) -> Result<Outcome, Error> {
    let (mut source, ledger) = Source::open(root, flags)?;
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
    let baseline = baseline.map_err(|error| with_divergence(error, &heads))?;
    let lost = ledger.lost_since(flags.base.as_deref())?;

    let selection = source.select(flags, baseline.as_ref(), &heads)?;
    let mut samples = source.measure(root, flags, &selection, 1)?;
    if let Some(suites) = source.suites() {
        suites.resample(
            &reconcile::mismatched(&samples, baseline.as_ref()),
            RERUNS,
            &mut samples,
        )?;
    }

    let evidence = Evidence {
        samples: &samples,
        baseline: baseline.as_ref(),
        heads: &heads,
        selection: &selection,
    };
    let findings = reconcile::reconcile(evidence, lost.iter().map(|lost| &*lost.path));
    let mut comparison = super::comparison(root, &ledger, evidence, source.environment(), findings);
    if !comparison.findings.is_empty() {
        let traceable = |name: &str| {
            source
                .suites()
                .is_some_and(|suites| suites.manifest_folder(name).is_some())
        };
        comparison.next = advice::after_check(
            &comparison.findings,
            &flags.call(),
            chrono::Local::now().date_naive(),
            traceable,
        );
    }
    // The process ends next. Freeing a million names one by one would only delay the report.
    std::mem::forget((samples, baseline, heads));
    Ok(Outcome::Compared(comparison))
}

/// A conflicted file stops the check, but the reviews can still say what the conflict is about.
fn with_divergence(error: ledger::Error, heads: &Heads) -> Error {
    let diverged: Vec<String> = heads
        .standings()
        .filter(|(_, standing)| *standing == Standing::Diverged)
        .map(|(name, _)| quoted(name))
        .collect();
    match error {
        ledger::Error::Baseline {
            cause: document::Error::Conflict { .. },
            ..
        } if !diverged.is_empty() => format!(
            "{error}\nThat also settles what has diverged: {}.",
            diverged.join(", ")
        )
        .into(),
        error => error.into(),
    }
}
