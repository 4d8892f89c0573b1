//! Where the command was started.

use std::path::PathBuf;

use super::output::Error;

/// The current folder.
pub fn here() -> Result<PathBuf, Error> {
    std::env::current_dir()
        .map_err(|cause| format!("cannot find the current folder: {cause}").into())
}

/// The root of the project that the current folder is in.
pub fn root() -> Result<PathBuf, Error> {
    Ok(crate::command::base::layout::find_gated_root(&here()?))
}
