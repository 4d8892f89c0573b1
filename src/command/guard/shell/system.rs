//! The environment and the files that a line of shell would find. The analysis sees the machine
//! only through these types.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::SIZE_LIMIT;
use crate::command::base::git;

/// Where a line would run.
pub struct Context<'a> {
    /// The absolute folder that it starts in.
    pub folder: &'a Path,
    /// The absolute files and folders that the caller cares about. `find`, a pathspec or
    /// `$UNKNOWN/name` is tried against these, so that no whole tree is ever walked.
    pub watched: &'a [PathBuf],
    /// Gives the further watched paths below a folder that take a search of the disk to find. It
    /// is asked only about the folders that the line itself would search.
    pub search: &'a dyn Fn(&Path) -> Vec<PathBuf>,
    /// A watched file that may hold words of the line by the time that the line runs. git
    /// ignores the folder that it is in.
    pub journal: Option<&'a Path>,
    pub system: &'a dyn System,
}

impl<'a> Context<'a> {
    /// A context in which `watched` is all that is watched, and there is no journal.
    pub fn new(folder: &'a Path, watched: &'a [PathBuf], system: &'a dyn System) -> Self {
        Self {
            folder,
            watched,
            search: &|_| Vec::new(),
            journal: None,
            system,
        }
    }
}

/// The environment and the files that a line would find.
pub trait System {
    fn variable(&self, name: &str) -> Option<String>;
    /// The names in a folder. Like the shell, it finds none in one that it cannot read.
    fn list(&self, folder: &Path) -> Vec<String>;
    fn exists(&self, path: &Path) -> bool;
    fn is_folder(&self, path: &Path) -> bool;
    /// `path` with its links followed, if it exists.
    fn resolve(&self, path: &Path) -> Option<PathBuf>;
    /// The text of a regular file, if it is small enough to look into.
    fn read(&self, path: &Path) -> Option<String>;
    /// What git prints for a question that it can answer in `folder`.
    fn git(&self, _folder: &Path, _arguments: &[&str]) -> Option<String> {
        None
    }
}

/// This process's environment, and the disk.
pub struct Host;

impl System for Host {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect()
    }

    fn exists(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok()
    }

    fn is_folder(&self, path: &Path) -> bool {
        // Looking up `.` inside the folder needs the same permission as `cd` does.
        path.join(".").is_dir()
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn read(&self, path: &Path) -> Option<String> {
        let limit = SIZE_LIMIT as u64;
        path.metadata()
            .ok()
            .filter(|file| file.is_file() && file.len() <= limit)?;
        let mut bytes = Vec::new();
        let file = fs::File::open(path).ok()?;
        file.take(limit).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    fn git(&self, folder: &Path, arguments: &[&str]) -> Option<String> {
        git::line(
            folder,
            &[&["-c", "core.quotePath=false"], arguments].concat(),
        )
        .ok()
    }
}
