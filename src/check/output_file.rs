//! Writes a file that a flag names, such as `--emit`'s, unless only an update may change it.

use std::path::Path;

use crate::layout;
use crate::store::atomic;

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
    #[error(transparent)]
    Write(#[from] atomic::Error),
}

/// Writes `content` to `path`, which the user gave to `flag` in the project at `root`.
pub fn save(root: &Path, flag: &'static str, path: &Path, content: &str) -> Result<(), Error> {
    if path == Path::new("-") {
        return Err(Error::StandardOutput(flag));
    }
    let target = atomic::resolve(path)?;
    for name in [
        layout::BASELINE,
        layout::BASELINES,
        layout::SETTINGS,
        layout::STATE,
    ] {
        if target.starts_with(atomic::resolve(&root.join(name))?) {
            return Err(Error::Protected { flag, name });
        }
    }
    Ok(atomic::write(&target, content.as_bytes())?)
}
