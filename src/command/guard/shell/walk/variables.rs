//! The values that each variable may have at a point of the line.
//!
//! Branches share one table and a log of what they overwrote, so that a long line with many
//! variables costs no more than its length.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::syntax::is_name;
use crate::command::guard::shell::word::{self, LEFT_OVER, NUMBER, UNKNOWN, Values};
use crate::command::guard::wording::is_in;

/// The name under which the current folder is kept. No variable can have it.
pub const FOLDER: &str = ".";

/// The name under which `set -o pipefail` is kept, since it has the scope of a variable.
pub const PIPEFAIL: &str = "|";

/// The name under which `set -e` is kept, likewise.
pub const ERREXIT: &str = "-e";

/// The name that is `on` once `env` may have removed variables from the environment.
pub const CLEARED: &str = "-i";

/// The name under which the values that were last assigned to `name` as an array are kept.
pub fn array_of(name: &str) -> String {
    format!("{name}[]")
}

/// Variables that bash sets or obeys, or that change what other programs load and run.
const SPECIAL: &str = "_ CDPATH COLUMNS DIRSTACK EDITOR ENV EUID FCEDIT FIGNORE FUNCNAME FUNCNEST \
    GROUPS HOME HOSTALIASES HOSTFILE HOSTNAME HOSTTYPE IFS INPUTRC LINENO LINES MACHTYPE MAPFILE \
    OLDPWD OSTYPE PIPESTATUS PPID PS0 PS1 PS2 PS3 PS4 PWD RANDOM REPLY SECONDS SHELL SHELLOPTS \
    SHLVL SRANDOM TIMEFORMAT TMOUT TMPDIR UID VISUAL POSIXLY_CORRECT EXECIGNORE GLOBIGNORE \
    MAGIC GZIP PATH MANPATH PYTHONPATH NODE_OPTIONS";
/// The starts of the names of further such variables.
const SPECIAL_PREFIXES: &str = "BASH COMP_ DYLD_ EPOCH GIT_ GH_ LD_ LESS HIST OPT PROMPT_ XDG_ CARGO RUST \
    RIPGREP_ TAR_ TEXTDOMAIN GAWK AWK";

pub fn is_special(name: &str) -> bool {
    is_in(SPECIAL, name)
        || SPECIAL_PREFIXES
            .split(' ')
            .any(|family| name.starts_with(family))
        || name.ends_with("PAGER")
}

/// Whether `name` is that of an environment variable which holds a folder, such as `CARGO_HOME`.
pub fn names_folder(name: &str) -> bool {
    let endings = ["_HOME", "DIR", "ROOT", "PATH", "PREFIX", "VIRTUAL_ENV"];
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether `name` only changes how a program formats what it prints.
pub fn is_cosmetic(name: &str) -> bool {
    let names = [
        "LANG", "LANGUAGE", "TZ", "NO_COLOR", "CLICOLOR", "COLUMNS", "LINES", "TERM",
    ];
    names.contains(&name) || name.starts_with("LC_")
}

/// Whether `name` chooses a pager, and each of its `values` means none.
pub fn turns_pager_off(name: &str, values: &[String]) -> bool {
    ["PAGER", "GIT_PAGER", "GH_PAGER"].contains(&name)
        && values
            .iter()
            .all(|value| value.is_empty() || value == "cat")
}

/// The values of any number that is not negative.
pub fn number() -> Values {
    Rc::new([NUMBER.into()])
}

/// The values of any number. A negative one looks like a flag.
pub fn integer() -> Values {
    Rc::new([NUMBER.into(), format!("-{NUMBER}")])
}

/// The values that a variable had before one assignment.
struct Overwritten {
    name: String,
    before: Values,
    /// Whether it was set by arithmetic alone, which gives a number each time round a loop.
    by_arithmetic: bool,
}

/// The point at which a branch began.
#[derive(Clone, Copy)]
pub struct Mark(usize);

pub struct Variables<'a> {
    budget: &'a Budget<'a>,
    current: HashMap<String, Values>,
    log: Vec<Overwritten>,
}

impl<'a> Variables<'a> {
    pub fn new(budget: &'a Budget<'a>) -> Self {
        let folder: Values = Rc::new([budget.context.folder.to_string_lossy().into_owned()]);
        let current = [FOLDER, "PWD"].map(|name| (name.to_owned(), Rc::clone(&folder)));
        Self {
            budget,
            current: current.into(),
            log: Vec::new(),
        }
    }

    pub fn get(&self, name: &str) -> Values {
        // bash sets `_` again after every command.
        if let Some(values) = self.current.get(name).filter(|_| name != "_") {
            return Rc::clone(values);
        }
        if ["?", "#", "$", "RANDOM", "SECONDS", "LINENO", "PIPESTATUS"].contains(&name) {
            return number();
        }
        let inherited = is_name(name) && !is_special(name) || ["HOME", "TMPDIR"].contains(&name);
        let value = inherited.then(|| self.budget.context.system.variable(name));
        match value.flatten() {
            Some(value) if self.is_cleared() => Rc::new([UNKNOWN.into(), value]),
            Some(value) => Rc::new([value]),
            None => word::unknown(),
        }
    }

    /// Whether `name` is a variable that the line has not set, and whose value is not known.
    pub fn is_from_outside(&self, name: &str) -> bool {
        is_name(name) && !self.current.contains_key(name) && self.get(name) == word::unknown()
    }

    /// Whether `env` may have removed variables from the environment.
    pub fn is_cleared(&self) -> bool {
        self.get(CLEARED).iter().any(|state| state == "on")
    }

    pub fn set(&mut self, name: &str, values: Values) {
        self.write(name, values, false);
    }

    pub fn set_by_arithmetic(&mut self, name: &str, values: Values) {
        self.write(name, values, true);
    }

    fn write(&mut self, name: &str, values: Values, by_arithmetic: bool) {
        let before = match self.is_from_outside(name) && !is_special(name) {
            true => Rc::new([LEFT_OVER.to_owned()]),
            false => self.get(name),
        };
        let name = name.to_owned();
        self.current.insert(name.clone(), values);
        self.log.push(Overwritten {
            name,
            before,
            by_arithmetic,
        });
    }

    /// Lets `name` have these values as well.
    pub fn add(&mut self, name: &str, more: &[String]) -> Result<(), Error> {
        let values = self.union(&self.get(name), more)?;
        self.set(name, values);
        Ok(())
    }

    fn union(&self, left: &[String], right: &[String]) -> Result<Values, Error> {
        self.budget.spend_on(left)?;
        self.budget.spend_on(right)?;
        Ok(word::distinct(left.iter().chain(right).cloned()))
    }

    pub fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    /// Undoes the assignments since `mark`. Gives what each variable had become, and whether only
    /// arithmetic set it.
    pub fn undo(&mut self, mark: Mark) -> BTreeMap<String, (Values, bool)> {
        let mut undone = BTreeMap::new();
        for old in self.log.drain(mark.0..).rev() {
            let last = self.current.insert(old.name.clone(), old.before);
            let entry = undone.entry(old.name);
            let (_, by_arithmetic) = entry.or_insert((last.unwrap_or_else(word::unknown), true));
            *by_arithmetic &= old.by_arithmetic;
        }
        undone
    }

    /// Ends a branch that may not have run.
    pub fn merge(&mut self, mark: Mark) -> Result<(), Error> {
        for (name, (last, by_arithmetic)) in self.undo(mark) {
            let values = self.union(&self.get(&name), &last)?;
            self.write(&name, values, by_arithmetic);
        }
        Ok(())
    }

    /// Ends a stretch that may have stopped anywhere, or may run again. Each variable that it set
    /// may now be anything, or any number if only arithmetic set it.
    pub fn widen(&mut self, mark: Mark) -> Result<(), Error> {
        for (name, (last, by_arithmetic)) in self.undo(mark) {
            let more = if by_arithmetic {
                integer()
            } else {
                word::unknown()
            };
            let values = self.union(&self.union(&self.get(&name), &last)?, &more)?;
            self.write(&name, values, by_arithmetic);
        }
        Ok(())
    }

    /// Lets every variable be unknown as well, for a new shell that may or may not inherit it.
    pub fn make_all_uncertain(&mut self) -> Result<(), Error> {
        let names = self
            .current
            .keys()
            .filter(|name| ![FOLDER, "PWD"].contains(&name.as_str()));
        let names: Vec<String> = names.cloned().collect();
        let mut names = names.iter();
        names.try_for_each(|name| self.add(name, &word::unknown()))
    }
}
