//! Collects the paths that a line may change, and turns words into those paths.

use std::path::{Path, PathBuf};

use crate::command::base::paths::normal;
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::command::Command;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::programs::output;
use crate::command::guard::shell::read_only::Allowlist;
use crate::command::guard::shell::word::{self, OPEN, TOKEN, UNKNOWN, Values, Word};

/// A path that may change.
#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    /// Absolute, with `..` and links as they were spelled.
    pub path: PathBuf,
    /// Whether all that is below it may change too.
    pub recursive: bool,
    /// The word that names it.
    pub word: String,
    /// Whether it is only named, in inline code or to an unknown program, which may just read it.
    pub mentioned: bool,
    /// Whether, if the path is a folder, there is no sign that its files change: it is only made,
    /// copied into, or given to an unknown program.
    pub spares_folder: bool,
    /// What git does to it, where the line does not name it as changed.
    pub by_git: Option<ByGit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByGit {
    /// It stays as it is, and is copied into git although git may be told to ignore it.
    Stages,
    /// Its uncommitted work is removed from the tree.
    Discards,
    /// It is replaced by a version with less of the guard's hook.
    Unhooks,
}

/// The changes found so far in one line.
pub struct Collector<'a> {
    pub budget: &'a Budget<'a>,
    pub commands: &'a [Command],
    /// The index of the current one.
    pub current: usize,
    pub allowlist: &'a Allowlist,
    /// The folders that the current command may run in.
    pub folders: Values,
    pub found: Vec<Change>,
    /// The symbolic links that the line itself makes, and where each leads.
    pub links: Vec<(PathBuf, PathBuf)>,
}

impl Collector<'_> {
    /// A guess at the standard input of `command`.
    pub fn input(&self, command: &Command) -> Result<Values, Error> {
        output::of(&command.input, self.commands, &self.folders, self.budget)
    }

    /// Notes that the paths which `word` names change, but not what is below them.
    pub fn file(&mut self, word: &Word) -> Result<(), Error> {
        self.word(word, false)
    }

    pub fn word(&mut self, word: &Word, recursive: bool) -> Result<(), Error> {
        for path in self.paths(word)? {
            self.add(path, recursive, &word.text)?;
        }
        Ok(())
    }

    pub fn words<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        recursive: bool,
    ) -> Result<(), Error> {
        words
            .into_iter()
            .try_for_each(|word| self.word(word, recursive))
    }

    /// As [`Self::file`], for each of `words`.
    pub fn files<'w>(&mut self, words: impl IntoIterator<Item = &'w Word>) -> Result<(), Error> {
        self.words(words, false)
    }

    /// Notes one changed path, and what it leads to through the links that the line makes.
    pub fn add(&mut self, path: PathBuf, recursive: bool, word: &str) -> Result<(), Error> {
        self.budget
            .spend_each(1 + self.links.len(), path.as_os_str().len() + word.len())?;
        let spelled = normal(&path);
        let linked = self
            .links
            .iter()
            .filter_map(|(link, target)| Some(target.join(spelled.strip_prefix(link).ok()?)));
        for path in linked.chain([path]) {
            let word = word.to_owned();
            self.found.push(Change {
                path,
                recursive,
                word,
                mentioned: false,
                spares_folder: false,
                by_git: None,
            });
        }
        Ok(())
    }

    /// Marks the changes that `note` finds as [sparing a folder](Change::spares_folder).
    pub fn sparing_folders(
        &mut self,
        note: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let before = self.found.len();
        note(self)?;
        self.found[before..]
            .iter_mut()
            .for_each(|change| change.spares_folder = true);
        Ok(())
    }

    /// The paths that `word` may name. An unknown folder in front of a known name is taken for
    /// each folder that holds something watched.
    pub fn paths(&self, word: &Word) -> Result<Vec<PathBuf>, Error> {
        let (context, mut paths) = (self.budget.context, Vec::new());
        for value in word
            .values
            .iter()
            .filter(|value| !value.is_empty() && word::process_content(value).is_none())
        {
            for folder in self.folders.iter() {
                let path = word::join(folder, value).replace(TOKEN, "\0");
                self.budget.spend(path.len())?;
                let Some(rest) = path.strip_prefix(UNKNOWN) else {
                    paths.push(path.replace(OPEN, "…").into());
                    continue;
                };
                let below = rest
                    .trim_start_matches(UNKNOWN)
                    .strip_prefix('/')
                    .unwrap_or_default();
                let below = normal(Path::new(&below.replace(OPEN, "…")));
                if below.is_relative() && below.file_name().is_some() {
                    let parents = context
                        .watched
                        .iter()
                        .filter_map(|watched| watched.parent());
                    self.budget.spend_each(context.watched.len(), path.len())?;
                    paths.extend(
                        parents
                            .chain([context.folder])
                            .map(|parent| parent.join(&below)),
                    );
                }
            }
        }
        paths.dedup();
        Ok(paths)
    }

    /// Makes `folder` the one that later words are relative to.
    pub fn enter(&mut self, folder: &Word) -> Result<(), Error> {
        self.folders = self.budget.enter(&self.folders, folder)?;
        Ok(())
    }
}
