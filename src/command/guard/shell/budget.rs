//! Bounds the work that the analysis of one line may do, in memory and on the disk.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use super::error::{Error, deeper};
use super::system::{Context, System};
use super::word::{self, Values, Word};
use crate::command::base::paths::normal;

/// The work that one line may cause, in bytes made or compared.
const BUDGET: usize = 64 << 20;
/// What a word, a command or a file costs beside its bytes.
const ITEM: usize = 32;

/// What a line may still cost, and the context that it would run in. Every step that can multiply
/// the work pays here first, and fails with [`Error::TooLarge`] when nothing is left.
pub struct Budget<'a> {
    pub context: &'a Context<'a>,
    left: Cell<usize>,
}

impl<'a> Budget<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        let left = Cell::new(BUDGET);
        Self { context, left }
    }

    /// Pays for one item of `bytes`.
    pub fn spend(&self, bytes: usize) -> Result<(), Error> {
        self.spend_each(1, bytes)
    }

    /// Pays for a number of `items` of `bytes` each.
    pub fn spend_each(&self, items: usize, bytes: usize) -> Result<(), Error> {
        let cost = items.saturating_mul(bytes.saturating_add(ITEM));
        let left = self.left.get().checked_sub(cost);
        self.left.set(left.ok_or(Error::TooLarge)?);
        Ok(())
    }

    /// Pays for each of `texts`.
    pub fn spend_on(&self, texts: &[String]) -> Result<(), Error> {
        texts.iter().try_for_each(|text| self.spend(text.len()))
    }

    /// Pays for a question to the disk about `path`, and gives the system to ask.
    pub fn disk(&self, path: &Path) -> Result<&dyn System, Error> {
        self.spend_each(8, path.as_os_str().len() / 8)?;
        Ok(self.context.system)
    }

    /// The names in `folder`, in order.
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

    /// Git's answer. A line can pay for a hundred or so, since each starts a process.
    pub fn git(&self, folder: &Path, arguments: &[String]) -> Result<Option<String>, Error> {
        self.spend(BUDGET / 128)?;
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        Ok(self.context.system.git(folder, &arguments))
    }

    /// `path` as the watched paths are spelled: without links, where it exists.
    pub fn resolve(&self, path: &Path) -> Result<PathBuf, Error> {
        Ok(self
            .disk(path)?
            .resolve(path)
            .unwrap_or_else(|| normal(path)))
    }

    /// The folders that `folder` may name, from each of `folders`.
    pub fn enter(&self, folders: &[String], folder: &Word) -> Result<Values, Error> {
        let mut entered = Vec::new();
        for from in folders {
            for to in folder.values.iter() {
                self.spend(from.len() + to.len())?;
                entered.push(word::join(from, to));
            }
        }
        Ok(word::distinct(entered))
    }

    /// The watched paths, with those that a search of `folder` finds.
    pub fn watched(&self, folder: &Path) -> Result<Vec<PathBuf>, Error> {
        let watched = [self.context.watched, &(self.context.search)(folder)].concat();
        self.spend_each(watched.len(), 0)?;
        Ok(watched)
    }

    /// The paths that matter among those that a search from `start` would meet: `start` itself,
    /// the watched paths below it with all that they hold, and the folders on the way to them.
    /// Each is relative to `start`. The rest of the tree is never listed.
    pub fn watched_below(&self, start: &Path) -> Result<Vec<PathBuf>, Error> {
        let start = self.resolve(start)?;
        let (mut found, mut pending) = (vec![PathBuf::new()], Vec::new());
        for watched in &self.watched(&start)? {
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
                pending.push((folder.join(&name), deeper(depth)?));
            }
        }
        found.sort();
        found.dedup();
        Ok(found)
    }
}
