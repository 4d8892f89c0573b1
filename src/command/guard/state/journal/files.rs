//! The journal's files on the disk: their names, how they are opened, and how that can fail.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::command::base::layout;
use crate::command::base::store::atomic;

/// The journal's name in the state folder.
pub const FILE: &str = layout::JOURNAL;
/// The file beside it that names its last record. Without this, nothing would show that the last
/// lines were removed.
pub const HEAD: &str = "journal.head";
/// A journal of more bytes than this is trimmed.
pub const BOUND: u64 = 32 << 20;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Write(#[from] atomic::Error),
    #[error("cannot read {}: {cause}. Check its permissions, then try again.", path.display())]
    Read { path: PathBuf, cause: io::Error },
}

impl Error {
    pub(super) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| atomic::Error::at(path)(cause).into()
    }

    pub(super) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read {
            path: path.to_path_buf(),
            cause,
        }
    }
}

/// A place between two lines.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Position {
    pub offset: u64,
    /// The checksum of the last record before this place.
    pub checksum: Option<String>,
}

/// Options that read a file, and create it for its owner alone.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true);
    options
}

/// The length of `file`, which must be a regular file: a link to `/dev/null` would accept every
/// record and keep none.
pub fn length(file: &File) -> io::Result<u64> {
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(metadata.len())
}

/// Opens the journal at `path` and takes its lock, and gives its length. A trim puts a new file in
/// the place of one that is past [`BOUND`], and whoever waited for the old one starts again.
pub fn open_locked(
    path: &Path,
    options: &OpenOptions,
    lock: fn(&File) -> io::Result<()>,
) -> io::Result<(File, u64)> {
    loop {
        let file = options.open(path)?;
        lock(&file)?;
        let length = length(&file)?;
        if length <= BOUND || length == path.metadata()?.len() {
            return Ok((file, length));
        }
    }
}

/// The root whose journal the hook writes, for a command that was run in the project at `root`.
/// The client may have been started further up, so the search goes up, within the repository.
pub fn find_root(root: &Path) -> &Path {
    let top = root
        .ancestors()
        .find(|folder| folder.join(".git").is_dir())
        .unwrap_or(root);
    let mut folders = root
        .ancestors()
        .take_while(|folder| folder.starts_with(top));
    folders
        .find(|folder| folder.join(layout::STATE).join(FILE).exists())
        .unwrap_or(root)
}
