//! Lists the paths that a line of shell may write, move or remove.
//!
//! A read-only command changes none, and a known writer those that its manual says. Any other
//! program is taken to change each path that it is given, unless it wraps a known one.

mod collector;
mod git;
mod git_tree;
mod mentions;
mod wrapped;
mod writers;

use collector::Collector;
pub use collector::{ByGit, Change};

use super::budget::Budget;
use super::command::Command;
use super::error::Error;
use super::line::Line;
use super::programs::interpreters;
use super::read_only::Allowlist;
use super::system::Context;
use super::word::{self, Word};

impl Line {
    /// The paths that the line may write, move or remove, as far as its text shows them.
    pub fn changes(&self, context: &Context, allowlist: &Allowlist) -> Result<Vec<Change>, Error> {
        let mut changes = Collector {
            budget: &Budget::new(context),
            commands: &self.commands,
            current: 0,
            allowlist,
            folders: word::unknown(),
            found: Vec::new(),
            links: Vec::new(),
        };
        for (index, command) in self.commands.iter().enumerate() {
            if command.read_only(allowlist).is_err() {
                (changes.current, changes.folders) = (index, command.all_folders.clone());
                changes.command(command)?;
            }
        }
        for (target, folders) in &self.written {
            changes.folders = folders.clone();
            changes.file(target)?;
        }
        Ok(changes.found)
    }
}

impl Collector<'_> {
    fn command(&mut self, command: &Command) -> Result<(), Error> {
        let program = command.program().unwrap_or_default();
        let arguments = &command.words[1..command.own_words];
        if let Some(inline) = interpreters::find_code(&command.words) {
            for code in &inline.code {
                self.named_in_code(&code.values)?;
            }
            if inline.reads_code {
                self.named_in_code(&self.input(command)?)?;
            }
            let is_code = |word: &Word| inline.code.iter().any(|code| std::ptr::eq(*code, word));
            let operands: Vec<Word> = arguments
                .iter()
                .filter(|word| !is_code(word))
                .cloned()
                .collect();
            return self.interpreter(
                program,
                &operands,
                inline.reads_code || !inline.code.is_empty(),
            );
        }
        match program {
            "git" => self.git(command),
            _ => self.writer(program, arguments, command),
        }
    }
}
