//! The reasons for which a line of shell is not provably read-only.

use std::fmt;

/// The most characters of a word that a message repeats.
const SHOWN: usize = 120;

/// A word that keeps a line from being provably read-only.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub word: String,
    /// The rest of a sentence that starts with the word, such as "writes to a file".
    pub why: &'static str,
}

/// The kind of syntax that a [`Fault`] is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    Redirection,
    Background,
    /// Setting a variable that can change what a program does.
    Variable,
    /// A function, or text that bash evaluates as code.
    Syntax,
    /// A program, a flag or an operand that is not known to only read.
    Command,
}

impl Fault {
    pub(super) fn new(kind: FaultKind, word: &str, why: &'static str) -> Self {
        let mut chars = word.chars();
        let mut word: String = chars.by_ref().take(SHOWN).collect();
        word.extend(chars.next().map(|_| '…'));
        Self { kind, word, why }
    }
}

/// Fails with the fault that `word` of a command is.
pub fn refuse<T>(word: &str, why: &'static str) -> Result<T, Fault> {
    Err(Fault::new(FaultKind::Command, word, why))
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let word = self.word.replace(char::is_control, " ");
        // As in every message of the guard, quoted text holds no backtick.
        write!(formatter, "`{}` {}", word.replace('`', "\\x60"), self.why)
    }
}
