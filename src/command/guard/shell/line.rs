//! The result of analysing a line of shell.

use super::command::Command;
use super::fault::Fault;
use super::word::{Values, Word};

/// The commands of a line, and what its syntax does beside running them.
#[derive(Debug, Default)]
pub struct Line {
    /// Every simple command, in the order of running. What a wrapper runs follows the wrapper.
    pub commands: Vec<Command>,
    /// The syntax that keeps the line from being read-only, whatever its commands are.
    pub faults: Vec<Fault>,
    /// The files that its redirections write, each with the folders that it may be relative to.
    pub(super) written: Vec<(Word, Values)>,
}

impl Line {
    /// The files that its redirections write.
    pub fn written(&self) -> impl Iterator<Item = &Word> {
        self.written.iter().map(|(file, _)| file)
    }
}
