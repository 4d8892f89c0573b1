//! `check-perf log`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{Error, print};
use super::place;
use crate::check::{history, output_file};
use crate::display::plain;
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
    let root = place::root()?;
    let ledger = Ledger::new(&root, flags.baseline.as_ref());
    let reviews = history::reviews(&ledger, flags.scenario.as_deref(), flags.base.as_deref())?;

    match (&flags.html, &flags.base) {
        (Some(path), _) => {
            output_file::save(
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
