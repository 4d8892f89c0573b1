//! Unattended runs, and the probe of what a client permits.

mod current;

#[cfg(unix)]
pub mod client;
#[cfg(unix)]
mod folder;
#[cfg(unix)]
mod git;
#[cfg(unix)]
pub mod probe;
#[cfg(unix)]
mod process;
#[cfg(unix)]
pub mod run;
#[cfg(unix)]
mod sandbox;
#[cfg(unix)]
mod snapshot;
#[cfg(unix)]
mod summary;
#[cfg(unix)]
mod survey;

use std::io;
use std::path::{Path, PathBuf};

pub use current::{run_id, uncommitted_work};

/// The `[guard.sandbox]` table: paths that a run needs besides the project and the toolchain.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
}

/// A file operation that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}. Check the path and its permissions, then try again.", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

/// For `map_err`.
fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FileError {
    move |cause| FileError {
        action,
        path: path.to_path_buf(),
        cause,
    }
}

/// Tells a path that is not there from one that cannot be used.
#[cfg(unix)]
fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}
