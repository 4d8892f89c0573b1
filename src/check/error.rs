//! Why a check or an update could not come to a verdict.

use std::io;

use super::output_file;
use crate::gate::{accept, selection};
use crate::runner::files;
use crate::runner::settings::MixedTargets;
use crate::store::seal;
use crate::{ledger, runner, settings};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Settings(#[from] settings::Error),
    #[error(transparent)]
    MixedTargets(#[from] MixedTargets),
    #[error(transparent)]
    Runner(#[from] runner::Error),
    #[error(transparent)]
    Files(#[from] files::Error),
    #[error(transparent)]
    Selection(#[from] selection::Error),
    #[error(transparent)]
    Ledger(#[from] ledger::Error),
    #[error("{conflict}\nThat also settles what has diverged: {diverged}.")]
    DivergedConflict {
        conflict: ledger::Error,
        diverged: String,
    },
    #[error(transparent)]
    Emit(#[from] output_file::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Seal(#[from] seal::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Retire(#[from] accept::Error),
    #[error(
        "--update is refused because CI is set: a person accepts a change. Keep CI's measurement with `--emit FILE`, \
         and accept it at your desk with `check-perf --update --from FILE --reason \"...\"`."
    )]
    UpdateInCi,
    #[error(
        "--update is refused because {0}. A person accepts a change: report the findings, and ask them to run it in their own terminal."
    )]
    UpdateByAgent(String),
    #[error(
        "--update needs a reason in words, in place of any dots, as in `check-perf --update --reason \"the cache now keeps glyphs\"`"
    )]
    NoReason,
}
