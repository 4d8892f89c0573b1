//! Replacing a file so that a reader, or a crash, finds it whole: old or new.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// How the name of a staged file starts.
const STAGED: &str = ".check-perf-tmp-";

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}. Check the folder's permissions and free space, then try again.", path.display())]
pub struct Error {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl Error {
    /// Turns an error into one that names `path`, for `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self {
            path: path.to_path_buf(),
            cause,
        }
    }
}

/// New content that is on the disk, beside the file that it will replace. Dropping it removes it.
pub struct Staged {
    file: NamedTempFile,
    target: PathBuf,
}

/// Replaces the file at `path`, keeping its permissions and a symbolic link to it.
pub fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    stage(path, content)?.commit()
}

/// Does all of [`write`] that a full disk or a read-only folder can stop, so that several files
/// can change together or not at all.
pub fn stage(path: &Path, content: &[u8]) -> Result<Staged, Error> {
    let staged = stage_unsynced(path, content)?;
    staged.file.as_file().sync_all().map_err(Error::at(path))?;
    Ok(staged)
}

/// As [`write`], without waiting for the disk. It is for many files that can be written again.
pub fn write_unsynced(path: &Path, content: &[u8]) -> Result<(), Error> {
    stage_unsynced(path, content)?.rename().map(drop)
}

fn stage_unsynced(path: &Path, content: &[u8]) -> Result<Staged, Error> {
    let target = resolve(path)?;
    let staged = || {
        fs::create_dir_all(folder(&target))?;
        let mut file = tempfile::Builder::new()
            .prefix(STAGED)
            .make_in(folder(&target), |path| File::create_new(path))?;
        if let Ok(old) = target.metadata() {
            if !old.is_file() {
                return Err(io::Error::other("it is not a regular file"));
            }
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file_mut().write_all(content)?;
        Ok(Staged { file, target })
    };
    staged().map_err(Error::at(path))
}

/// The file that a write to `path` would replace, with `..` and symbolic links resolved.
pub fn resolve(path: &Path) -> Result<PathBuf, Error> {
    let absolute = std::path::absolute(path).map_err(Error::at(path))?;
    match (
        fs::canonicalize(&absolute),
        absolute.parent(),
        absolute.file_name(),
    ) {
        (Err(cause), Some(parent), Some(name)) if cause.kind() == io::ErrorKind::NotFound => {
            Ok(resolve(parent)?.join(name))
        }
        (resolved, ..) => resolved.map_err(Error::at(path)),
    }
}

impl Staged {
    pub fn commit(self) -> Result<(), Error> {
        self.rename()?.sync()
    }

    /// The first half of [`Self::commit`]. After an error, the old file is still in place.
    pub fn rename(self) -> Result<Renamed, Error> {
        let renamed = self.file.persist(&self.target).map_err(io::Error::from);
        renamed.map_err(Error::at(&self.target))?;
        Ok(Renamed(self.target))
    }
}

/// A file that is in place, though a power cut could still undo that.
#[must_use]
pub struct Renamed(PathBuf);

impl Renamed {
    pub fn sync(self) -> Result<(), Error> {
        // Windows cannot open a folder as a file.
        if cfg!(unix) {
            File::open(folder(&self.0))
                .and_then(|folder| folder.sync_all())
                .map_err(Error::at(&self.0))?;
        }
        Ok(())
    }
}

/// Removes what a killed process left staged in `folder`. The caller holds the writers' lock.
pub fn sweep(folder: &Path) -> Result<(), Error> {
    for name in super::folder::names(folder).map_err(Error::at(folder))? {
        if name.to_string_lossy().starts_with(STAGED) {
            match fs::remove_file(folder.join(name)) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
                removed => removed.map_err(Error::at(folder))?,
            }
        }
    }
    Ok(())
}

fn folder(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}
