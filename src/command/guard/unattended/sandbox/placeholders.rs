//! Empty stand-ins for protected paths that do not exist yet.
//!
//! Only what exists can be mounted read-only. They are listed in the run's folder before they are
//! made, so that the next run removes those of one that was killed.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::command::guard::unattended::error::{Error, cannot, if_present};

const LIST: &str = "placeholders";

/// Makes `path` and the folders that lead to it. A name of settings or of a baseline becomes a
/// file, as its readers expect. Any other becomes a folder, which git does not see.
pub fn create(run: &Path, path: &Path) -> Result<(), Error> {
    let missing = path.ancestors().take_while(|step| !step.exists());
    for step in missing.collect::<Vec<_>>().into_iter().rev() {
        let created = || {
            let mut list = File::options()
                .create(true)
                .append(true)
                .open(run.join(LIST))?;
            list.write_all(&[step.as_os_str().as_bytes(), b"\0"].concat())?;
            let kind = step.extension().and_then(OsStr::to_str);
            let is_read =
                matches!(kind, Some("json" | "toml" | "md")) || step.ends_with("info/exclude");
            if step == path && is_read {
                File::create_new(step).map(drop)
            } else {
                fs::create_dir(step)
            }
        };
        created().map_err(cannot("create", step))?;
    }
    Ok(())
}

pub fn list(run: &Path) -> Result<Vec<PathBuf>, Error> {
    let list = run.join(LIST);
    let bytes = if_present(fs::read(&list)).map_err(cannot("read", &list))?;
    let names = bytes
        .iter()
        .flat_map(|bytes| bytes.split(|&byte| byte == 0));
    let names = names.filter(|name| !name.is_empty());
    Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
}

/// Removes the run's placeholders that are still empty.
pub fn remove(run: &Path) -> Result<(), Error> {
    for path in list(run)?.iter().rev() {
        let removed = match if_present(path.symlink_metadata()) {
            Ok(Some(found)) if found.is_dir() => fs::remove_dir(path),
            Ok(Some(found)) if found.is_file() && found.len() == 0 => fs::remove_file(path),
            other => other.map(drop),
        };
        match removed {
            Err(cause) if cause.kind() == io::ErrorKind::DirectoryNotEmpty => {}
            removed => removed.map_err(cannot("remove", path))?,
        }
    }
    let list = run.join(LIST);
    if_present(fs::remove_file(&list))
        .map(drop)
        .map_err(cannot("remove", &list))
}
