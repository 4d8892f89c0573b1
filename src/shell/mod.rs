//! What a line of shell would do: the commands that it runs, whether it is provably read-only,
//! and the paths that it may change.
//!
//! `syntax` reads the text, and `walk` follows it as bash would, with `expand` working out each
//! word. `read_only` and `changes` then judge the commands, with what `programs` knows of them.

mod changes;
mod command;
mod error;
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
pub use error::{DEPTH_LIMIT, Error, SIZE_LIMIT, STEP_LIMIT};
pub use read_only::{Allowlist, Fault, FaultKind};
pub use system::{Host, System};
pub use word::Word;

use error::deeper;
use system::Survey;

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

/// Parses `text` and no more, as `bash -n` does.
pub fn check_syntax(text: &str) -> Result<(), Error> {
    syntax::parse(text, 0, &syntax::Steps::default()).map(drop)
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
