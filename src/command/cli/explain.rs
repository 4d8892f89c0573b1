//! `check-perf explain`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{Error, HumanOrJson, print, tell, with_json_error};
use super::place;
use crate::command::base::display::plain;
use crate::command::gate::check::output_file;
use crate::command::gate::explain::{self, Request, Wanted, flame, human, json};
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::revision::commit::Revision;
use crate::command::gate::verdict::selection::Pattern;

const EXAMPLES: &str = "\
Examples:
  check-perf explain parse/large                 every line that allocates or counts
  check-perf explain parse/large --base HEAD     what your uncommitted edits changed
  check-perf explain parse/large --base v1.2.0   what changed since a release
  check-perf explain 'parse/*' --flame out.svg   several scenarios, and a flame graph

Exit codes: 0 explained; 1 explained, but the totals are not the gate's; 2 could not explain.";

/// Show which lines a scenario's counts come from, or which of them changed
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// A scenario's name, or a glob such as 'parse/*'
    scenario: Pattern,
    /// Also measure this git revision, in a checkout of its own, and show only what changed
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Also time both sides, as advice
    #[arg(long, requires = "base")]
    time: bool,
    /// Look in the suites of this named baseline
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
    /// List every site and function, not only the largest (JSON always does)
    #[arg(long)]
    all: bool,
    /// Also draw a flame graph. With --base, its colours show what grew and shrank
    #[arg(long, value_name = "FILE.svg")]
    flame: Option<PathBuf>,
    /// The counter to draw. By default work.steps, else alloc.count; with --base, one that changed
    #[arg(long, value_name = "NAME", requires = "flame")]
    counter: Option<String>,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    format: HumanOrJson,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let (text, is_exact) = with_json_error(explain_and_draw(&flags), flags.format)?;
    print(&text)?;
    if let Some(path) = &flags.flame {
        tell(&format!("Wrote {}\n", plain(&path.display().to_string())));
    }
    Ok(ExitCode::from(if is_exact { 0 } else { 1 }))
}

/// Writes the flame graph, and returns the text to print and whether the totals are the gate's.
fn explain_and_draw(flags: &Flags) -> Result<(String, bool), Error> {
    let (root, asked) = (place::root()?, &flags.scenario.text);
    // Before any build, so that a slip in the name costs no time.
    let base = (flags.base.as_deref()).map(|name| Revision::find(&root, name, "--base"));
    let found = explain::explain(&Request {
        root: &root,
        scenarios: Wanted::Asked(&flags.scenario),
        baseline: flags.baseline.as_ref(),
        base: base.transpose()?,
        most: usize::MAX,
        changes_only: flags.flame.is_none(),
        time: flags.time,
    })?;
    let all = &found.explanations;
    if let Some(path) = &flags.flame {
        let graph = flame::draw(all, asked, flags.counter.as_deref())?;
        output_file::save(&root, "--flame", path, &graph)?;
    }
    let text = match flags.format {
        HumanOrJson::Human => human::render(&found, flags.all),
        HumanOrJson::Json => json::render(&found, asked)?,
    };
    Ok((text, all.iter().all(|one| one.is_exact())))
}
