//! What a check or an update is asked to measure, and against what.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::command::base::store::seal::Sealed;
use crate::command::gate::ledger::{self, BaselineName, Ledger};
use crate::command::gate::report::advice::CommandLine;
use crate::command::gate::verdict::heads::Heads;
use crate::command::gate::verdict::review::{Review, ReviewId};
use crate::command::gate::verdict::selection::{Pattern, Shard};
use crate::runtime::family::Family;

/// The options that a check and an update share. One without a comment is the flag of its name.
#[derive(Clone, Debug)]
pub struct Options {
    /// The project's root.
    pub root: PathBuf,
    /// Who runs the command.
    pub caller: Caller,
    pub from: Vec<PathBuf>,
    pub emit: Option<PathBuf>,
    pub only: Vec<Pattern>,
    pub shard: Option<Shard>,
    pub baseline: Option<BaselineName>,
    pub base: Option<String>,
    pub without: Vec<&'static Family>,
    /// The pull request and the artifact that `from` is a copy of.
    pub pull: Option<(u64, String)>,
    /// What `from` was merged into, where the root is no checkout and cannot tell.
    pub merged_into: Option<MergedInto>,
}

/// The commit that a branch was merged into before it was measured.
#[derive(Clone, Debug)]
pub struct MergedInto {
    /// The project's root, in a checkout that has the commit.
    pub project: PathBuf,
    pub commit: String,
}

impl MergedInto {
    /// The branch's reviews that it lacks.
    pub fn added(&self, branch: &Ledger) -> Result<Vec<Sealed<Review>>, ledger::Error> {
        let own = BTreeSet::from_iter(
            branch
                .reviews_in(&self.project, &self.commit)?
                .iter()
                .map(ReviewId::of),
        );
        let mut added = branch.read_reviews()?;
        added.retain(|review| !own.contains(&ReviewId::of(review)));
        Ok(added)
    }

    /// The heads of its reviews and the branch's together.
    pub fn heads(&self, branch: &Ledger) -> Result<Heads, ledger::Error> {
        let mut heads = branch.read_heads(&[])?;
        branch
            .reviews_in(&self.project, &self.commit)?
            .into_iter()
            .for_each(|review| heads.add(review));
        Ok(heads)
    }
}

/// What the guard says of the process that runs the command.
#[derive(Clone, Debug)]
pub struct Caller {
    /// Whether it was started from a coding agent's shell.
    pub is_agent: bool,
    /// Why it may not accept a change, if it may not.
    pub may_not_accept: Option<String>,
    /// What is wrong with `[guard]` in the settings. That would otherwise show only when the hook
    /// next refuses a call.
    pub flaw_in_guard: Option<String>,
}

impl Options {
    /// The same options as flags, for the commands that a report suggests.
    pub(super) fn command_line(&self) -> CommandLine {
        let only = self
            .only
            .iter()
            .map(|pattern| ("--only", pattern.text.clone()));
        let shard = self
            .shard
            .map(|shard| ("--shard", format!("{}/{}", shard.index, shard.count)));
        let without = Vec::from_iter(self.without.iter().map(|family| family.name)).join(",");
        let without = (!without.is_empty()).then_some(("--without", without));
        // In this project's own checkout, the command need not be installed.
        let through_cargo =
            std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == env!("CARGO_PKG_NAME"));
        CommandLine {
            program: if through_cargo {
                "cargo run --release --"
            } else {
                "check-perf"
            },
            baseline: self.baseline.as_ref().map(ToString::to_string),
            base: self.base.clone(),
            from: self
                .from
                .iter()
                .map(|path| path.display().to_string())
                .collect(),
            selection: only.chain(shard).chain(without).collect(),
            pull: self.pull.clone(),
            is_proposing: self.caller.may_not_accept.is_some(),
            ..CommandLine::default()
        }
    }
}
