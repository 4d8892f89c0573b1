//! Listing a folder.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

/// The names in `folder`, in any order. An absent folder has none.
pub fn names(folder: &Path) -> io::Result<Vec<OsString>> {
    match fs::read_dir(folder) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?.map(|entry| Ok(entry?.file_name())).collect(),
    }
}
