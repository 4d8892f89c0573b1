//! The journal: every decision and outcome, one sealed record a line, each naming the one before.

mod checkpoint;
pub mod line;
mod reader;
mod record;
mod slot;
mod writer;

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use checkpoint::{Checkpoint, Summary};
pub use reader::{Line, of_run, read};
pub use record::{Entry, Mover, Record, Refused, VERSION};
pub use writer::Journal;

/// In the state folder.
pub const FILE: &str = "journal.jsonl";
/// Remembers the last record, without which its removal could not show.
const HEAD: &str = "journal.head";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Write(#[from] crate::store::atomic::Error),
    #[error("cannot read {}: {cause}. Check its permissions, then try again.", path.display())]
    Read { path: PathBuf, cause: io::Error },
}

impl Error {
    fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| crate::store::atomic::Error::at(path)(cause).into()
    }

    fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read {
            path: path.to_path_buf(),
            cause,
        }
    }
}

/// A place between two lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Position {
    offset: u64,
    /// Of the last record before it.
    checksum: Option<String>,
}

impl line::Linked for Record {
    fn is_readable(&self) -> bool {
        self.version == VERSION
    }

    fn previous(&self) -> Option<&str> {
        self.previous.as_deref()
    }
}

/// Options that read a file, and create it for its owner alone: commands can hold secrets.
fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true);
    options
}

/// The length of a regular file. A link to a device would take every record and keep none.
fn length(file: &File) -> io::Result<u64> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(metadata.len())
}
