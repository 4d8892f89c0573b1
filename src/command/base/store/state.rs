//! The folder of local state, and the locks that live in it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use super::atomic::Error;
use crate::command::base::layout;

/// The project's state folder. It is created on first use, and ignores itself in git.
pub fn folder(root: &Path) -> Result<PathBuf, Error> {
    let folder = root.join(layout::STATE);
    let ignore = folder.join(".gitignore");
    // An empty file is what a crash or a full disk leaves.
    if !ignore.metadata().is_ok_and(|file| file.len() > 0) {
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(&ignore, "*\n"))
            .map_err(Error::at(&ignore))?;
    }
    Ok(folder)
}

/// An exclusive lock, until it is dropped or its process ends in any way.
#[must_use]
pub struct Lock {
    _file: File,
}

/// Waits for the project's lock called `name`.
pub fn lock(root: &Path, name: &str) -> Result<Lock, Error> {
    let path = folder(root)?.join(format!("{name}.lock"));
    let file = File::create(&path).map_err(Error::at(&path))?;
    file.lock().map_err(Error::at(&path))?;
    Ok(Lock { _file: file })
}
