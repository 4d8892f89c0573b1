//! The paths that a line may write, move or remove.
//!
//! A read-only command changes none, and a known writer those that its manual says. Any other
//! program is taken to change each path that it is given.

mod git;
mod mentions;
mod writers;

use std::path::{Path, PathBuf};

use super::command::Command;
use super::programs::{interpreters, output};
use super::system::{Survey, normal};
use super::word::{self, UNKNOWN, Values, Word};
use super::{Allowlist, Error, Line};

/// A path that may change.
#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    /// Absolute, with `..` and links as they were spelled.
    pub path: PathBuf,
    /// Whether all that is below it may change too.
    pub recursive: bool,
    /// The word that names it.
    pub word: String,
    /// Whether it is only named, in inline code or to a program that is not known.
    pub mentioned: bool,
}

pub fn of(line: &Line, survey: &Survey, allowlist: &Allowlist) -> Result<Vec<Change>, Error> {
    let mut changes = Changes {
        survey,
        commands: &line.commands,
        folders: word::unknown(),
        found: Vec::new(),
        links: Vec::new(),
    };
    for command in &line.commands {
        if command.read_only(allowlist).is_err() {
            changes.folders = command.places.clone();
            changes.command(command)?;
        }
    }
    for (target, folders) in &line.written {
        changes.folders = folders.clone();
        changes.file(target)?;
    }
    Ok(changes.found)
}

struct Changes<'a> {
    survey: &'a Survey<'a>,
    commands: &'a [Command],
    /// The folders that the current command may run in.
    folders: Values,
    found: Vec<Change>,
    /// The symbolic links that the line itself makes, and where each leads.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Changes<'_> {
    fn command(&mut self, command: &Command) -> Result<(), Error> {
        let program = command.program().unwrap_or_default();
        let arguments = &command.words[1..command.own];
        if let Some(call) = interpreters::call(command) {
            for code in &call.code {
                self.code(&code.values)?;
            }
            if call.reads_code {
                self.code(&self.input(command)?)?;
            }
            let is_code = |word: &Word| call.code.iter().any(|code| std::ptr::eq(*code, word));
            let operands: Vec<Word> = arguments
                .iter()
                .filter(|word| !is_code(word))
                .cloned()
                .collect();
            return self.interpreter(program, &operands);
        }
        match program {
            "git" => self.git(command),
            _ => self.writer(program, arguments, command),
        }
    }

    fn input(&self, command: &Command) -> Result<Values, Error> {
        output::of(&command.input, self.commands, &self.folders, self.survey)
    }

    fn file(&mut self, word: &Word) -> Result<(), Error> {
        self.word(word, false)
    }

    fn word(&mut self, word: &Word, recursive: bool) -> Result<(), Error> {
        for path in self.paths(word)? {
            self.add(path, recursive, &word.text)?;
        }
        Ok(())
    }

    fn words<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        recursive: bool,
    ) -> Result<(), Error> {
        words
            .into_iter()
            .try_for_each(|word| self.word(word, recursive))
    }

    fn add(&mut self, path: PathBuf, recursive: bool, word: &str) -> Result<(), Error> {
        self.survey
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
            });
        }
        Ok(())
    }

    /// The paths that `word` may name. An unknown folder in front of a known name is taken for
    /// each folder that holds something watched.
    fn paths(&self, word: &Word) -> Result<Vec<PathBuf>, Error> {
        let (context, mut paths) = (self.survey.context, Vec::new());
        for value in word
            .values
            .iter()
            .filter(|value| !value.is_empty() && output::content(value) == *value)
        {
            for folder in self.folders.iter() {
                let path = word::join(folder, value);
                self.survey.spend(path.len())?;
                let Some(rest) = path.strip_prefix(UNKNOWN) else {
                    paths.push(path.replace(UNKNOWN, "…").into());
                    continue;
                };
                let below = rest
                    .trim_start_matches(UNKNOWN)
                    .strip_prefix('/')
                    .unwrap_or_default();
                let below = normal(Path::new(&below.replace(UNKNOWN, "…")));
                if below.is_relative() && below.file_name().is_some() {
                    let parents = context
                        .watched
                        .iter()
                        .filter_map(|watched| watched.parent());
                    self.survey.spend_each(context.watched.len(), path.len())?;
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
    fn enter(&mut self, folder: &Word) -> Result<(), Error> {
        let mut folders = Vec::new();
        for (from, to) in self
            .folders
            .iter()
            .flat_map(|from| folder.values.iter().map(move |to| (from, to)))
        {
            self.survey.spend(from.len() + to.len())?;
            folders.push(word::join(from, to));
        }
        self.folders = word::distinct(folders);
        Ok(())
    }
}
