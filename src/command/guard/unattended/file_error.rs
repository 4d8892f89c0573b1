//! The error for a file operation that failed, with the path and what was tried.

use std::io;
use std::path::{Path, PathBuf};

/// A file operation that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}: {cause}. Check the path and its permissions, then try again.", path.display())]
pub struct FileError {
    action: &'static str,
    path: PathBuf,
    cause: io::Error,
}

/// Makes a [`FileError`] of an I/O error, for `map_err`.
pub fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> FileError {
    move |cause| FileError {
        action,
        path: path.to_path_buf(),
        cause,
    }
}

/// Turns the error for a path that is not there into `None`, and keeps any other.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}
