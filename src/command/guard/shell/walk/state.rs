//! What is known at one point of a line while it is followed.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use super::variables::{FOLDER, Variables};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::command::Source;
use crate::command::guard::shell::error::{Error, deeper};
use crate::command::guard::shell::fault::{Fault, FaultKind};
use crate::command::guard::shell::line::Line;
use crate::command::guard::shell::syntax::{CommandNode, Steps};
use crate::command::guard::shell::word::Values;

/// Why setting some variable is not read-only.
pub const STEERS: &str = "is a variable that can steer a program";
/// Why a subscript, or arithmetic over unknown text, is not read-only.
pub const EVALUATES: &str = "is evaluated again, which can run a command";

/// What a command inherits from the syntax and the wrappers around it. The fields but `depth` end
/// up in the [`Command`](crate::command::guard::shell::command::Command) under the same names.
#[derive(Clone, Default)]
pub struct Surroundings {
    pub depth: usize,
    pub wrappers: Rc<[String]>,
    pub input: Rc<[Source]>,
    pub vouched: bool,
    pub handled: bool,
    pub decides: bool,
}

impl Surroundings {
    pub fn deeper(&self) -> Result<Self, Error> {
        let depth = deeper(self.depth)?;
        Ok(Self {
            depth,
            ..self.clone()
        })
    }

    /// These surroundings for a command whose exit status is passed on to them, or else is lost.
    pub fn passing_status(&self, passes: bool) -> Self {
        Self {
            vouched: self.vouched && passes,
            handled: self.handled && passes,
            decides: self.decides && passes,
            ..self.clone()
        }
    }

    /// These surroundings for one of several commands that read the same input in turn.
    pub fn sharing_input(&self) -> Self {
        let rest = |source: &Source| match source {
            Source::Command(index) => Source::RestOf(*index),
            other => other.clone(),
        };
        Self {
            input: self.input.iter().map(rest).collect(),
            ..self.clone()
        }
    }

    /// These surroundings for a command whose exit status is tested.
    pub fn condition(&self) -> Self {
        Self {
            handled: true,
            decides: true,
            ..self.passing_status(false)
        }
    }
}

/// Where the text that a piece of script prints comes from.
pub type Output = Vec<Source>;

/// The state of the shell, as far as the line shows it, and the result so far.
pub struct Walk<'a> {
    pub budget: &'a Budget<'a>,
    pub steps: Steps,
    pub line: Line,
    pub variables: Variables<'a>,
    pub functions: HashMap<String, Rc<CommandNode>>,
    /// The folders that the shell stays in if a `cd` of the current chain fails.
    pub folders_if_cd_fails: Vec<String>,
    /// The commands whose status `$?` would give now.
    pub last_status_of: Range<usize>,
    /// Whether the line's success no longer proves that a later command ran: the shell may have
    /// ended with 0 by now, or have given a program's name a new meaning.
    pub may_skip_commands: bool,
    /// Whether this is the first of two passes over a loop.
    pub in_first_pass: bool,
    /// How many `<(…)` and `>(…)` there have been.
    pub process_substitutions: usize,
    /// How many expansions so far could fail, which makes bash drop the rest of that line.
    pub fallible_expansions: usize,
    /// The number of commands listed at the end of the last `mkdir`, if that one cannot fail. It
    /// tells that the `cd` of `mkdir x && cd x` certainly runs.
    pub after_safe_mkdir: Option<usize>,
}

impl<'a> Walk<'a> {
    pub fn new(budget: &'a Budget<'a>) -> Self {
        Self {
            budget,
            steps: Steps::default(),
            line: Line::default(),
            variables: Variables::new(budget),
            functions: HashMap::new(),
            folders_if_cd_fails: Vec::new(),
            last_status_of: 0..0,
            may_skip_commands: false,
            in_first_pass: false,
            process_substitutions: 0,
            fallible_expansions: 0,
            after_safe_mkdir: None,
        }
    }

    pub fn fault(&mut self, kind: FaultKind, word: &str, why: &'static str) {
        self.line.faults.push(Fault::new(kind, word, why));
    }

    /// The folders that the shell may be in.
    pub fn folders(&self) -> Values {
        self.variables.get(FOLDER)
    }

    /// Follows what may not run: afterwards a variable may have its old values or its new ones.
    pub fn in_branch<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mark = self.variables.mark();
        let result = run(self)?;
        self.variables.merge(mark)?;
        Ok(result)
    }

    /// Follows what runs in a process of its own, so that its variables and its folder are lost.
    pub fn in_subshell<T>(
        &mut self,
        run: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (mark, folders_if_cd_fails) = (
            self.variables.mark(),
            std::mem::take(&mut self.folders_if_cd_fails),
        );
        let result = run(self)?;
        self.variables.undo(mark);
        self.folders_if_cd_fails = folders_if_cd_fails;
        Ok(result)
    }
}
