//! What the hook can learn about the run that it is part of.
//!
//! [`RUN_VARIABLE`] holds the path of the run's folder, which `guard run` fills before it starts
//! the command.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{FileError, cannot};
use crate::guard::RUN_VARIABLE;

/// In a run's folder: the absolute paths that had uncommitted work, each ended by a NUL.
pub(super) const UNCOMMITTED: &str = "uncommitted";

/// The name of this run, if this process is part of one.
pub fn run_id() -> Option<String> {
    let folder = PathBuf::from(env::var_os(RUN_VARIABLE)?);
    Some(folder.file_name()?.to_string_lossy().into_owned())
}

/// A file at or under `path` that had uncommitted work when this run began. `path` is absolute,
/// with its links resolved. Outside a run there is none, and nothing is read.
pub fn uncommitted_work(path: &Path) -> Result<Option<PathBuf>, FileError> {
    let Some(folder) = env::var_os(RUN_VARIABLE) else {
        return Ok(None);
    };
    let list = Path::new(&folder).join(UNCOMMITTED);
    let files = fs::read_to_string(&list).map_err(cannot("read", &list))?;
    let mut files = files.split_terminator('\0').map(Path::new);
    Ok(files.find(|file| file.starts_with(path)).map(PathBuf::from))
}
