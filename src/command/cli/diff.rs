//! `check-perf diff`.

use std::process::ExitCode;

use super::output::Error;
use super::{gate, place};
use crate::command::gate::check::diff::{self, Options};
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::report::Format;
use crate::command::gate::report::outcome::Outcome;
use crate::command::gate::verdict::selection::Pattern;

const EXAMPLES: &str = "\
Examples:
  check-perf diff main                      what this branch and your edits change
  check-perf diff v1.0.0 v1.1.0             what changed between two releases
  check-perf diff main --time               counts, and a timing of both sides
  check-perf diff linux.json macos.json     two measurements from --emit

Exit codes: 0 equal; 1 different; 2 could not compare.";

/// Compare two revisions or measurement files, or one with the working tree
///
/// It needs no baseline, and changes nothing in the working tree or the repository.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A git revision, a measurement file, a folder of its parts, or `-` for standard input
    #[arg(value_name = "A")]
    before: String,
    /// The same. Without it, the working tree
    #[arg(value_name = "B")]
    after: Option<String>,
    /// Only the scenarios whose names match. Repeatable
    #[arg(long, value_name = "GLOB")]
    only: Vec<Pattern>,
    /// Run the suites of this named baseline
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
    /// Also time every scenario on both sides, as advice
    #[arg(long)]
    time: bool,
    /// List every difference, and fold none
    #[arg(long)]
    all: bool,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let partial = !flags.only.is_empty();
    let compared = place::root().and_then(|root| {
        diff::diff(&Options {
            root,
            before: flags.before,
            after: flags.after,
            only: flags.only,
            baseline: flags.baseline,
            time: flags.time,
        })
    });
    let outcome = compared.map(Outcome::Compared);
    gate::finish(outcome, partial, flags.all, flags.format)
}
