//! `check-perf bisect`.

use std::process::ExitCode;

use super::output::{Error, HumanOrJson, print, tell, with_json_error};
use super::place;
use crate::command::base::display::plain_lines;
use crate::command::gate::check::bisect::{self, Options};
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::verdict::selection::Pattern;

const EXAMPLES: &str = "\
Examples:
  check-perf bisect parse/large v1.2.0                        from a release to HEAD
  check-perf bisect parse/large v1.2.0 main --counter 'alloc.*'

Exit codes: 0 one commit was found; 1 it is one of several, since some could not be measured; 2 could not search.";

/// Find the first commit at which a scenario's counts differ from an earlier commit's
///
/// It builds commits in a checkout of its own, and steps over those that do not build. It changes
/// nothing in the working tree or the repository.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// The scenario's whole name
    scenario: String,
    /// A revision that has the old counts
    good: String,
    /// A later revision that has other counts
    #[arg(default_value = "HEAD")]
    bad: String,
    /// Compare only the counters whose names match. Repeatable
    #[arg(long, value_name = "GLOB")]
    counter: Vec<Pattern>,
    /// Look in the suites of this named baseline
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: HumanOrJson,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let options = Options {
        root: place::root()?,
        scenario: flags.scenario,
        good: flags.good,
        bad: flags.bad,
        counter: flags.counter,
        baseline: flags.baseline,
    };
    let result = bisect::bisect(&options, &|line| tell(&(plain_lines(line) + "\n")));
    let bisection = with_json_error(result, flags.format)?;
    match flags.format {
        HumanOrJson::Human => {
            tell("\n");
            print(&bisection.human())?;
        }
        HumanOrJson::Json => print(&bisection.json()?)?,
    }
    Ok(ExitCode::from(if bisection.is_conclusive() {
        0
    } else {
        1
    }))
}
