//! `check-perf propose` and `check-perf accept`.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use super::gate::{finish, preview};
use super::output::{self, Error, print};
use super::place;
use crate::command::gate::check::{self, Options, Submission};
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::report::outcome::Update;
use crate::command::gate::report::phrase::extent;
use crate::command::gate::report::proposal;
use crate::command::gate::report::{Format, human};
use crate::command::gate::verdict::proposal::Proposal;
use crate::command::gate::verdict::selection::Pattern;

const PROPOSE_HELP: &str = "\
Example:
  check-perf propose --reason \"the cache now keeps glyphs\"

Exit codes:
  0  the proposal is kept, or no count has changed
  1  an update would refuse these counts
  2  could not propose";

const ACCEPT_HELP: &str = "\
The proposal's --only and --base hold unless they are given again.

Exit codes:
  0  accepted
  1  an update would refuse these counts
  2  could not accept: there is no proposal, or it is stale";

/// Measure, and keep the changed counts with a reason for a person to accept. An agent may run this
#[derive(Debug, clap::Args)]
#[command(after_help = PROPOSE_HELP)]
pub struct ProposeFlags {
    /// Why the counts changed. The review will keep it
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    scope: Scope,
}

/// Show the waiting proposal, measure again, and accept it if the counts are the same
#[derive(Debug, clap::Args)]
#[command(after_help = ACCEPT_HELP)]
pub struct AcceptFlags {
    #[command(flatten)]
    scope: Scope,
    /// How to write the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Debug, clap::Args)]
#[group(skip)]
struct Scope {
    /// Only the scenarios whose names match. Repeatable
    #[arg(long, value_name = "GLOB")]
    only: Vec<Pattern>,
    /// Use baselines/NAME.json, which has a proposal of its own
    #[arg(long, value_name = "NAME")]
    baseline: Option<BaselineName>,
    /// Also restore every review in the merge base of REF and HEAD, on accepting
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Read a measurement and run no suite. Repeatable; `-` is standard input, and a folder is its .json files
    #[arg(long, value_name = "FILE")]
    from: Vec<PathBuf>,
    /// List every scenario with its own counts, however long the report gets
    #[arg(long)]
    all: bool,
}

impl Scope {
    fn options(self) -> Result<Options, Error> {
        Ok(Options {
            only: self.only,
            baseline: self.baseline,
            base: self.base,
            from: self.from,
            ..super::caller::options(place::root()?)
        })
    }
}

pub fn propose(flags: ProposeFlags) -> Result<ExitCode, Error> {
    let all = flags.scope.all;
    let options = flags.scope.options()?;
    print(&match check::propose(&options, flags.reason.as_deref())? {
        Submission::Kept {
            update,
            replaced,
            command,
        } => proposal::kept(
            &human::preview(&update, all),
            &extent(update.changes.len(), update.build.as_ref()),
            replaced,
            &command,
        ),
        Submission::Unchanged { withdrew } => proposal::unchanged(withdrew),
        Submission::Refused(outcome) => {
            return finish(Ok(*outcome), !options.only.is_empty(), all, Format::Human);
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

pub fn accept(flags: AcceptFlags) -> Result<ExitCode, Error> {
    let AcceptFlags { scope, format } = flags;
    // In the other formats, standard output holds the report and nothing else.
    let show = |waiting: &Proposal| match format {
        Format::Human => print(&proposal::render(waiting)).map_err(io::Error::other),
        _ => {
            output::tell(&proposal::render(waiting));
            Ok(())
        }
    };
    let (has_only, all) = (!scope.only.is_empty(), scope.all);
    let accepted = scope.options().and_then(|options| {
        let preview = |update: &Update| preview(update, format, all);
        check::accept(&options, &show, &preview)
    });
    let partial = accepted.as_ref().map_or(has_only, |(_, partial)| *partial);
    finish(accepted.map(|(outcome, _)| outcome), partial, all, format)
}
