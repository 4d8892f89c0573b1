//! Writes a file that a flag names, such as `--emit`'s, unless only an update may change it.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::Failure;
use crate::command::base::layout;
use crate::command::base::store::atomic;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} needs a file's name: standard output is for the report")]
    StandardOutput(&'static str),
    #[error(
        "{flag} may not write to {name}. Name another file; counts are accepted only by `check-perf --update`."
    )]
    Protected {
        flag: &'static str,
        name: &'static str,
    },
}

/// Writes `content` to `path`, which the user gave to `flag` in the project at `root`.
pub fn save(root: &Path, flag: &'static str, path: &Path, content: &str) -> Result<(), Failure> {
    Ok(atomic::write(
        &permitted(root, flag, path)?,
        content.as_bytes(),
    )?)
}

/// Removes what an earlier run saved at `path`, so that it cannot stand in for a run that fails.
pub fn clear(root: &Path, flag: &'static str, path: &Path) -> Result<(), Failure> {
    let target = permitted(root, flag, path)?;
    if target.is_file() {
        // Behind a link the file is emptied, so that the link still leads to what is saved next.
        let cleared = match path.is_symlink() {
            true => fs::write(&target, ""),
            false => fs::remove_file(&target),
        };
        cleared.map_err(atomic::Error::at(path))?;
    }
    Ok(())
}

/// The file that `path` leads to, if `flag` may write to it.
fn permitted(root: &Path, flag: &'static str, path: &Path) -> Result<PathBuf, Failure> {
    if path == Path::new("-") {
        return Err(Error::StandardOutput(flag).into());
    }
    let target = atomic::resolve(path)?;
    for name in [
        layout::BASELINE,
        layout::BASELINES,
        layout::SETTINGS,
        layout::STATE,
    ] {
        if target.starts_with(atomic::resolve(&root.join(name))?) {
            return Err(Error::Protected { flag, name }.into());
        }
    }
    Ok(target)
}
