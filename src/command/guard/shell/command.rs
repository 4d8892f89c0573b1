//! One simple command of a line, with what its place in the line says about it.

use std::path::PathBuf;
use std::rc::Rc;

use super::word::{self, Values, Word};

/// Where text on a pipe or on standard input comes from.
#[derive(Debug, Clone)]
pub enum Source {
    /// A here-document or a here-string.
    Text(Word),
    /// A redirection from a file.
    File(Word),
    /// The output of the line's command with this index.
    Command(usize),
    /// What is left of that output after other commands may have read some of it.
    RestOf(usize),
    /// Text that the line does not show, such as an error message.
    Unknown,
}

/// A program and its arguments.
#[derive(Clone, Debug)]
pub struct Command {
    /// The program and then its arguments, so never empty.
    pub words: Vec<Word>,
    /// The names of the variables that are set for it alone, as in `A=1 program`.
    pub assignments: Vec<String>,
    /// The programs that start it, such as `sudo` and `xargs`, outermost first.
    pub wrappers: Vec<String>,
    /// Whether it runs other commands, which follow it in the line's list.
    pub is_wrapper: bool,
    /// The folders that it may run in, leaving out those that the line does not show.
    pub folders: Vec<PathBuf>,
    /// Whether the line's success proves that this ran to its end, in the foreground, and exited
    /// with 0.
    pub vouched: bool,
    /// Whether the line looks at its exit status: as a condition, before `||`, or through `$?`.
    pub handled: bool,
    /// Whether its exit status decides what runs next: as a condition, before `&&` or `||`, under
    /// `set -e`, or through `$?`. A command whose output goes to a pipe or a substitution does not.
    pub decides: bool,
    /// How many of the words are its own, and not those of a command that it wraps.
    pub(super) own_words: usize,
    /// All the folders that it may run in, the unknown ones too.
    pub(super) all_folders: Values,
    /// What may be on its standard input.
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

    /// Its words, without those of a command that it wraps.
    pub fn own_words(&self) -> &[Word] {
        &self.words[..self.own_words]
    }

    /// The here-document or here-string on its standard input.
    pub fn input(&self) -> Option<&Word> {
        self.input.iter().find_map(|source| match source {
            Source::Text(text) => Some(text),
            _ => None,
        })
    }
}

/// The name of the program that `word` starts, if all of its values agree on one.
pub fn program(word: &Word) -> Option<&str> {
    let name = word::base_name(word.values.first()?);
    let mut values = word.values.iter();
    let agreed = values.all(|value| word::base_name(value) == name);
    (agreed && !name.contains(word::OPEN)).then_some(name)
}
