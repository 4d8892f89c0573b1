//! What a line of shell would do: the commands that it runs, whether it is provably read-only,
//! and the paths that it may change.
//!
//! `syntax` reads the text, and `walk` follows it as bash would, with `expand` working out each
//! word. `read_only` and `changes` then judge the commands, with what `programs` knows of them.

mod changes;
mod command;
mod expand;
mod pattern;
pub(crate) mod programs;
mod read_only;
mod syntax;
mod system;
mod walk;
mod word;

use std::path::{Path, PathBuf};

pub use changes::Change;
pub use command::Command;
pub use read_only::{Allowlist, Fault, FaultKind};
pub use system::{Host, System};
pub use word::Word;

use system::Survey;

/// The longest line that is analysed, in bytes.
pub const SIZE_LIMIT: usize = 1 << 20;
/// How deeply groups, substitutions, expansions and wrappers may nest.
pub const DEPTH_LIMIT: usize = 64;
/// How many commands, keywords and operators it may hold.
pub const STEP_LIMIT: usize = 20_000;

/// Why a line could not be analysed. Such a line has not passed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the command is longer than 1 MiB")]
    TooLong,
    #[error("the command nests more than {DEPTH_LIMIT} levels deep")]
    TooDeep,
    #[error("the command holds more than {STEP_LIMIT} commands and operators")]
    TooMany,
    #[error("the command expands to more words and files than can be checked")]
    TooLarge,
    #[error("the command cannot be read as shell: {0}")]
    Syntax(&'static str),
}

/// Where a line would run.
pub struct Context<'a> {
    /// The absolute folder that it starts in.
    pub folder: &'a Path,
    /// The absolute files and folders that the caller cares about. `find`, a pathspec or
    /// `$UNKNOWN/name` is tried against these, so that no whole tree is ever walked.
    pub watched: &'a [PathBuf],
    pub system: &'a dyn System,
}

/// An analysed line.
#[derive(Debug, Default)]
pub struct Line {
    /// Every simple command, in the order of running. What a wrapper runs follows the wrapper.
    pub commands: Vec<Command>,
    /// The syntax that keeps the line from being read-only, whatever its commands are.
    pub faults: Vec<Fault>,
    /// What its redirections write to, and the folders that each may be relative to.
    written: Vec<(Word, word::Values)>,
}

/// Reads `text` as bash would, without running any of it.
pub fn analyse(text: &str, context: &Context) -> Result<Line, Error> {
    if text.len() > SIZE_LIMIT {
        return Err(Error::TooLong);
    }
    if text.contains(word::UNKNOWN) {
        return Err(Error::Syntax("it holds a NUL character"));
    }
    walk::line(text, &Survey::new(context))
}

impl Line {
    /// Proves that the line changes nothing, or names the first word that stands in the way.
    pub fn read_only(&self, allowlist: &Allowlist) -> Result<(), Fault> {
        if let Some(fault) = self.faults.first() {
            return Err(fault.clone());
        }
        let mut commands = self.commands.iter();
        commands.try_for_each(|command| command.read_only(allowlist))
    }

    /// The paths that the line may write, move or remove, as far as its text shows them.
    pub fn changes(&self, context: &Context, allowlist: &Allowlist) -> Result<Vec<Change>, Error> {
        changes::of(self, &Survey::new(context), allowlist)
    }
}

/// One level further in than `depth`.
fn deeper(depth: usize) -> Result<usize, Error> {
    if depth < DEPTH_LIMIT {
        Ok(depth + 1)
    } else {
        Err(Error::TooDeep)
    }
}
