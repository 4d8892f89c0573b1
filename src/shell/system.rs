//! The analysis's only view of the machine, and the budget that bounds its work.

use std::cell::Cell;
use std::fs;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use super::{Context, Error};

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
        // The dot also needs the permission that `cd` does.
        path.join(".").is_dir()
    }

    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    fn read(&self, path: &Path) -> Option<String> {
        let limit = super::SIZE_LIMIT as u64;
        path.metadata()
            .ok()
            .filter(|file| file.is_file() && file.len() <= limit)?;
        let mut bytes = Vec::new();
        let file = fs::File::open(path).ok()?;
        file.take(limit).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }
}

/// The work that one line may cause, in bytes made or compared.
const BUDGET: usize = 64 << 20;
/// What a word, a command or a file costs beside its bytes.
const ITEM: usize = 32;

/// A context and what is left of the budget. Whatever can multiply work spends from it.
pub struct Survey<'a> {
    pub context: &'a Context<'a>,
    left: Cell<usize>,
}

impl<'a> Survey<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let left = Cell::new(BUDGET);
        Self { context, left }
    }

    /// Pays for one item of `bytes`.
    pub fn spend(&self, bytes: usize) -> Result<(), Error> {
        self.spend_each(1, bytes)
    }

    pub fn spend_each(&self, items: usize, bytes: usize) -> Result<(), Error> {
        let cost = items.saturating_mul(bytes.saturating_add(ITEM));
        let left = self.left.get().checked_sub(cost);
        self.left.set(left.ok_or(Error::TooLarge)?);
        Ok(())
    }

    pub fn spend_on(&self, texts: &[String]) -> Result<(), Error> {
        texts.iter().try_for_each(|text| self.spend(text.len()))
    }

    /// Pays for a question to the disk about `path`, and gives the system to ask.
    pub fn disk(&self, path: &Path) -> Result<&dyn System, Error> {
        self.spend_each(8, path.as_os_str().len() / 8)?;
        Ok(self.context.system)
    }

    pub fn list(&self, folder: &Path) -> Result<Vec<String>, Error> {
        let mut names = self.disk(folder)?.list(folder);
        self.spend_each(names.len(), 4 * ITEM)?;
        names.sort();
        Ok(names)
    }

    pub fn read(&self, path: &Path) -> Result<Option<String>, Error> {
        let text = self.disk(path)?.read(path);
        self.spend_on(text.as_slice())?;
        Ok(text)
    }

    /// `path` as the watched paths are spelled: without links, where it exists.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        Ok(self
            .disk(path)?
            .resolve(path)
            .unwrap_or_else(|| normal(path)))
    }

    /// What a walk from `start` would meet that matters: itself, the watched paths below it with
    /// all that they hold, and the folders on the way to them. Each is relative to `start`.
    pub fn watched_below(&self, start: &Path) -> Result<Vec<PathBuf>, Error> {
        let start = self.resolve(start)?;
        let (mut found, mut pending) = (vec![PathBuf::new()], Vec::new());
        for watched in self.context.watched {
            if start.starts_with(watched) {
                pending.push((PathBuf::new(), 0));
            } else if let Ok(below) = watched.strip_prefix(&start)
                && self.disk(watched)?.exists(watched)
            {
                found.extend(below.ancestors().map(Path::to_path_buf));
                pending.push((below.to_path_buf(), 0));
            }
        }
        while let Some((folder, depth)) = pending.pop() {
            for name in self.list(&start.join(&folder))? {
                found.push(folder.join(&name));
                pending.push((folder.join(&name), super::deeper(depth)?));
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }
}

/// `path` without `.` and `..`, by its spelling alone, as `cd` reads it.
pub fn normal(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(result.pop()),
            Component::CurDir => {}
            other => result.push(other),
        }
    }
    result
}
