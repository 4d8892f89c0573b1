//! `check-perf explain`.

use std::process::ExitCode;

use super::output::{Error, print};
use super::place;
use crate::explain::{self, Request, human, json};
use crate::ledger::BaselineName;

const EXAMPLES: &str = "\
Examples:
  check-perf explain parse/large                 every line that allocates or counts
  check-perf explain parse/large --base HEAD     what your uncommitted edits changed
  check-perf explain parse/large --base v1.2.0   what changed since a release

Exit codes: 0 explained; 1 explained, but the totals are not the gate's; 2 could not explain.";

/// Show which lines a scenario's counts come from, or which of them changed
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// The scenario's whole name
    scenario: String,
    /// Also measure this git revision, in a checkout of its own, and show only what changed
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Look in the suites of this named baseline
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
    /// List every site and function, not only the largest (JSON always does)
    #[arg(long)]
    all: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let result = explain::explain(&Request {
        root: &place::root()?,
        scenario: &flags.scenario,
        baseline: flags.baseline.as_ref(),
        base: flags.base.as_deref(),
    });
    match (&result, flags.format) {
        (Ok(explanation), Format::Human) => print(&human::render(explanation, flags.all))?,
        (Ok(explanation), Format::Json) => print(&json::render(explanation)?)?,
        (Err(error), Format::Json) => print(&json::error(&error.to_string())?)?,
        (Err(_), Format::Human) => {}
    }
    Ok(ExitCode::from(if result?.is_exact() { 0 } else { 1 }))
}
