//! One simple command of a line, with what its place in the line says about it.

use std::path::PathBuf;
use std::rc::Rc;

use super::programs::{interpreters, readers};
use super::word::{self, Values, Word};
use super::{Allowlist, Fault, read_only};

/// Where text on a pipe or on standard input comes from.
#[derive(Debug, Clone)]
pub enum Source {
    /// A here-document or a here-string.
    Text(Word),
    /// A redirection from a file.
    File(Word),
    /// The output of the line's command with this index.
    Command(usize),
}

/// A program and its arguments.
#[derive(Debug)]
pub struct Command {
    /// Never empty: the first is the program.
    pub words: Vec<Word>,
    /// The variables that are set for it alone.
    pub assignments: Vec<String>,
    /// The programs that it runs behind, outermost first.
    pub wrappers: Vec<String>,
    /// Whether it runs other commands, which follow it in the line's list.
    pub is_wrapper: bool,
    /// The folders that it is known to possibly run in.
    pub folders: Vec<PathBuf>,
    /// Whether the line's success proves that this ran to its end, in the foreground, and exited with 0.
    pub vouched: bool,
    /// Whether the line looks at its exit status: as a condition, before `||`, or through `$?`.
    pub handled: bool,
    /// How many of the words are its own, and not those of a command that it wraps.
    pub(super) own: usize,
    /// As `folders`, with the unknown ones.
    pub(super) places: Values,
    pub(super) input: Rc<[Source]>,
}

impl Command {
    /// The program's name without its folder, if it is known.
    pub fn program(&self) -> Option<&str> {
        program(&self.words[0])
    }

    pub fn arguments(&self) -> &[Word] {
        &self.words[1..]
    }

    /// Proves that the program, with these flags and operands, changes nothing.
    pub fn read_only(&self, allowlist: &Allowlist) -> Result<(), Fault> {
        read_only::judge(self, allowlist)
    }

    /// The files and folders that it reads, leaving out patterns, scripts and standard input.
    pub fn file_operands(&self) -> Vec<&Word> {
        let redirected = self.input.iter().filter_map(|source| match source {
            Source::File(file) => Some(file),
            _ => None,
        });
        let mut files = readers::files(self);
        files.extend(redirected);
        files.retain(|file| !matches!(file.literal(), Some("-" | "/dev/stdin" | "/dev/null")));
        files
    }

    /// The here-document or here-string on its standard input.
    pub fn input(&self) -> Option<&Word> {
        self.input.iter().find_map(|source| match source {
            Source::Text(text) => Some(text),
            _ => None,
        })
    }

    /// The code that an interpreter is given in its arguments or in a here-document.
    pub fn inline_code(&self) -> Vec<&str> {
        let Some(call) = interpreters::call(self) else {
            return Vec::new();
        };
        let typed = self.input().filter(|_| call.reads_code);
        let words = call.code.into_iter().chain(typed);
        let values = words.flat_map(|word| word.values.iter());
        values.map(String::as_str).collect()
    }
}

/// The name of the program that `word` starts, if all of its values agree on one.
pub fn program(word: &Word) -> Option<&str> {
    let name = word::base_name(word.values.first()?);
    let mut values = word.values.iter();
    let agreed = values.all(|value| word::base_name(value) == name);
    (agreed && !name.contains(word::UNKNOWN)).then_some(name)
}
