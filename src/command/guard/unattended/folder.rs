//! A run's own files under `.check-perf/`, and the claim that lets only one run use a working tree.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::error::{Error, cannot, if_present};
use super::sandbox::placeholders;
use crate::command::base::store::state;
use crate::command::guard::model::run::UNCOMMITTED;

/// Uncommitted work is copied, smallest file first, up to this many bytes in all.
const MOST_SAVED: u64 = 256 << 20;

pub struct RunFolder {
    pub id: String,
    /// The run's own folder, which is removed when it ends.
    pub path: PathBuf,
    /// Where copies of uncommitted work that the run changed are kept.
    saved: PathBuf,
    _claim: File,
}

impl RunFolder {
    /// Claims the working tree, and clears away what a killed run left in it.
    pub fn claim(root: &Path) -> Result<Self, Error> {
        let state = state::folder(root)?;
        let lock = state.join("run.lock");
        let claim = File::options().create(true).append(true).open(&lock);
        let claim = claim.map_err(cannot("write", &lock))?;
        match claim.try_lock() {
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(root.into())),
            Err(TryLockError::Error(cause)) => return Err(cannot("lock", &lock)(cause)),
            Ok(()) => {}
        }
        let (runs, saved) = (state.join("runs"), state.join("saved"));
        create(&saved)?;
        let earlier = if_present(fs::read_dir(&runs)).map_err(cannot("read", &runs))?;
        for run in earlier.into_iter().flatten() {
            let run = run.map_err(cannot("read", &runs))?;
            clear(&run.path(), &saved.join(run.file_name()))?;
        }
        let id = chrono::Utc::now().format("%Y%m%dT%H%M%S%.3fZ").to_string();
        let path = runs.join(&id);
        create(&path)?;
        Ok(Self {
            saved: saved.join(&id),
            id,
            path,
            _claim: claim,
        })
    }

    /// Tells the hook which `files` had uncommitted work, and copies them. Returns those that
    /// there was no room for.
    pub fn keep_uncommitted(&self, root: &Path, files: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let (mut list, mut sized) = (String::new(), Vec::new());
        for file in files {
            let path = root.join(file);
            list.extend([&*path.to_string_lossy(), "\0"]);
            let metadata = if_present(path.symlink_metadata()).map_err(cannot("read", &path))?;
            sized.extend(
                metadata
                    .filter(|it| it.is_file())
                    .map(|it| (it.len(), file)),
            );
        }
        let path = self.path.join(UNCOMMITTED);
        fs::write(&path, list).map_err(cannot("write", &path))?;
        sized.sort();
        let (mut total, mut uncopied) = (0, Vec::new());
        for (size, file) in sized {
            total += size;
            if total > MOST_SAVED {
                uncopied.push(file.clone());
            } else {
                copy(&root.join(file), &self.path.join("saved").join(file))?;
            }
        }
        Ok(uncopied)
    }

    /// Keeps the copy of `file` beyond the run, if there is one, and says where.
    pub fn rescue(&self, file: &Path) -> Result<Option<PathBuf>, Error> {
        let (from, to) = (self.path.join("saved").join(file), self.saved.join(file));
        if !from.is_file() {
            return Ok(None);
        }
        copy(&from, &to)?;
        Ok(Some(to))
    }

    pub fn release(self) -> Result<(), Error> {
        placeholders::remove(&self.path)?;
        fs::remove_dir_all(&self.path).map_err(cannot("remove", &self.path))
    }
}

/// Removes the folder of a run that was killed. Its files were never compared, so all of its copies
/// of uncommitted work move to `saved`.
fn clear(run: &Path, saved: &Path) -> Result<(), Error> {
    placeholders::remove(run)?;
    let copies = run.join("saved");
    if copies.exists() && !saved.exists() {
        fs::rename(&copies, saved).map_err(cannot("move", &copies))?;
    }
    fs::remove_dir_all(run).map_err(cannot("remove", run))
}

fn create(folder: &Path) -> Result<(), Error> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    created.map_err(cannot("create", folder))
}

/// Copies a file, making the folders that lead to the copy.
pub fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    create(to.parent().unwrap_or(to))?;
    fs::copy(from, to).map(drop).map_err(cannot("copy", from))
}
