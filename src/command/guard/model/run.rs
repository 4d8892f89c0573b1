//! What the hook can learn about the unattended run that it is part of, if it is part of one.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::profile::Profile;
use crate::command::base::store::text::Error;

/// Set for everything that `guard run` starts. It holds the path of the run's folder, which is
/// filled before the command starts.
pub const RUN_VARIABLE: &str = "CHECK_PERF_GUARD_RUN";
/// The profile of that run. Within a run it holds for every hook, an installed one too.
pub const PROFILE_VARIABLE: &str = "CHECK_PERF_GUARD_PROFILE";
/// A file in the run's folder: the absolute paths that had uncommitted work, each ended by a NUL.
pub const UNCOMMITTED: &str = "uncommitted";

/// The name of this run.
pub fn id() -> Option<String> {
    let folder = PathBuf::from(env::var_os(RUN_VARIABLE)?);
    Some(folder.file_name()?.to_string_lossy().into_owned())
}

/// The profile of this run.
pub fn profile() -> Option<Profile> {
    env::var_os(RUN_VARIABLE)?;
    Profile::named(&env::var(PROFILE_VARIABLE).ok()?)
}

/// A file at or under `path` that had uncommitted work when this run began. `path` is absolute,
/// with its links resolved. Outside a run there is none, and nothing is read.
pub fn uncommitted_work(path: &Path) -> Result<Option<PathBuf>, Error> {
    let Some(folder) = env::var_os(RUN_VARIABLE) else {
        return Ok(None);
    };
    let list = Path::new(&folder).join(UNCOMMITTED);
    let name = list.display().to_string();
    let files = fs::read_to_string(&list).map_err(|cause| Error::Io { name, cause })?;
    let mut files = files.split_terminator('\0').map(Path::new);
    Ok(files.find(|file| file.starts_with(path)).map(PathBuf::from))
}
