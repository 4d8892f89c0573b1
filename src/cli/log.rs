//! `check-perf log`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::process::ExitCode;

use super::{Error, output, print};
use crate::display::plain;
use crate::gate::history;
use crate::gate::review::ReviewId;
use crate::ledger::{BaselineName, Ledger};
use crate::report::log::{page, terminal};

const EXAMPLES: &str = "\
Examples:
  check-perf log draw/grid
  check-perf log --base v1.2.0
  check-perf log --html history.html";

/// Show every accepted change, with its reason
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// Only this scenario
    scenario: Option<String>,
    /// Write one self-contained page, with a chart for each counter
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Only what was accepted since the merge base of REF and HEAD
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// The history of baselines/NAME.json
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let root = super::root()?;
    let ledger = Ledger::new(&root, flags.baseline.as_ref());
    let mut reviews = history::in_order(ledger.read_reviews()?);
    if let Some(scenario) = &flags.scenario {
        reviews.retain_mut(|(_, review)| {
            review.scenarios.retain(|name, _| name == scenario);
            !review.scenarios.is_empty()
        });
        if reviews.is_empty() {
            return Err(format!(
                "no review of {} names a scenario {scenario:?}. `check-perf log` shows them all.",
                ledger.baseline
            )
            .into());
        }
    }
    if let Some(base) = &flags.base {
        let earlier: HashSet<ReviewId> = ledger
            .reviews_at(base)?
            .iter()
            .map(|(_, review)| ReviewId::of(review))
            .collect();
        reviews.retain(|(id, _)| !earlier.contains(id));
    }

    match (&flags.html, &flags.base) {
        (Some(path), _) => {
            output::save(
                &root,
                "--html",
                path,
                &page::render(&ledger.baseline, &reviews),
            )?;
            print(&format!("Wrote {}.\n", plain(&path.display().to_string())))?;
        }
        _ if !reviews.is_empty() => print(&terminal::render(&reviews))?,
        (_, Some(base)) => print(&format!(
            "No change to {} was accepted since {}.\n",
            ledger.baseline,
            plain(base)
        ))?,
        (_, None) => print(&format!(
            "{} has no reviews yet. `check-perf --update --reason \"...\"` writes the first.\n",
            ledger.baseline
        ))?,
    }
    Ok(ExitCode::SUCCESS)
}
