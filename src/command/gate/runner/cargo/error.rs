//! Why a suite could not be built.

use std::io;
use std::path::{Path, PathBuf};

use crate::command::base::store::{atomic, text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run cargo in {}: {cause}", folder.display())]
    Io { folder: PathBuf, cause: io::Error },
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
    #[error("cannot use {}: {}\nCorrect the file, then run the command again.", path.display(), cause.trim_end())]
    File { path: PathBuf, cause: String },
    #[error("cargo cannot read this crate. Correct that, then run the command again:\n{0}")]
    Unreadable(String),
    #[error("cargo cannot choose the dependencies of the crate in {}, and says why above.", .0.display())]
    Unresolved(PathBuf),
    #[error(
        "{} is out of date, and because CI is set, a check may not change it. Run `check-perf` at your desk and commit that file.", .0.display()
    )]
    OutOfDate(PathBuf),
    #[error(
        "the suite would measure {used}, where the project's Cargo.lock has {pinned}, because {} asks for it. \
         Loosen that requirement, or run `cargo update` on that package in the project.", suite.display()
    )]
    OtherVersion {
        suite: PathBuf,
        used: String,
        pinned: String,
    },
    #[error(
        "{} is in no Cargo package, so nothing was measured. Run `check-perf init` in a crate.", .0.display()
    )]
    NoPackage(PathBuf),
    #[error(
        "the build of the suite `{0}` failed. Fix what cargo reports above, then run the command again."
    )]
    Failed(String),
    #[error(
        "{0}\nThat was the second build, which counts steps. To do without it, take \"work\" and \"stack\" out of `collect` in check-perf.toml."
    )]
    Counting(Box<Self>),
    #[error("cargo could not start to build the suite `{0}`, and says why above.")]
    NotStarted(String),
    #[error(
        "cargo could not start to build the suite `{0}`, and says why above.\n\
         Because CI is set, a check may not change Cargo.lock. If that file is out of date, run `cargo check` at your desk and commit it."
    )]
    NotStartedLocked(String),
    #[error("no package in {} has a bench target named `{name}`, so nothing was measured. Run `check-perf init` to add one.", folder.display())]
    NoTarget { folder: PathBuf, name: String },
    #[error(
        "the sources of {0} changed while it was being built, twice, so the build is not of what is on the disk. \
         Run the command again when nothing is writing to them."
    )]
    Changing(String),
    #[error(
        "the suite `{0}` is linked to Rust's standard library as a shared library, whose allocations go around the counting allocator. \
         Build without `-C prefer-dynamic`, and give each `dylib` that it depends on \"rlib\" in `crate-type` too."
    )]
    SharedStd(String),
    #[error(
        "the suite `{name}` is built with more than one copy of the check-perf library, and only one copy's `count!` would be counted:\n  {}\n\
         Give them one version and one source, in `[workspace.dependencies]` or with `[patch]`. `cargo tree --invert ID` shows what uses each. \
         If each copy has suites of its own, build them apart: give each package a `[[suite]]` in check-perf.toml.",
        copies.join("\n  ")
    )]
    SecondLibrary { name: String, copies: Vec<String> },
}

impl Error {
    /// For `map_err`: the file of Cargo's at `path` cannot be read.
    pub(super) fn in_file<Cause: ToString>(path: &Path) -> impl FnOnce(Cause) -> Self {
        |cause| Self::File {
            path: path.to_path_buf(),
            cause: cause.to_string(),
        }
    }

    /// For `map_err`: cargo could not be run in `folder`.
    pub(super) fn running_in(folder: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io {
            folder: folder.to_path_buf(),
            cause,
        }
    }
}
