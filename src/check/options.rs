//! What a check or an update is asked to measure, and against what.

use std::path::PathBuf;

use crate::gate::selection::{Pattern, Shard};
use crate::ledger::BaselineName;
use crate::report::advice::CommandLine;

/// The options that a check and an update share. Each but the root is the flag of its name.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The project's root.
    pub root: PathBuf,
    pub from: Vec<PathBuf>,
    pub emit: Option<PathBuf>,
    pub only: Vec<Pattern>,
    pub shard: Option<Shard>,
    pub baseline: Option<BaselineName>,
    pub base: Option<String>,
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
            selection: only.chain(shard).collect(),
            ..CommandLine::default()
        }
    }
}
