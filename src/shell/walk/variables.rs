//! The values that each variable may have at a point of the line.
//!
//! Branches share one table and a log of what they overwrote, so that a long line with many
//! variables costs no more than its length.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::super::Error;
use super::super::syntax::is_name;
use super::super::system::Survey;
use super::super::word::{self, UNKNOWN, Values};

/// The name under which the current folder is kept. No variable can have it.
pub const FOLDER: &str = ".";

/// Variables that bash sets or obeys, or that change what other programs load and run.
const SPECIAL: &str = "_ CDPATH COLUMNS DIRSTACK EDITOR ENV EUID FCEDIT FIGNORE FUNCNAME FUNCNEST \
    GROUPS HOME HOSTALIASES HOSTFILE HOSTNAME HOSTTYPE IFS INPUTRC LINENO LINES MACHTYPE MAPFILE \
    OLDPWD OSTYPE PIPESTATUS PPID PS0 PS1 PS2 PS3 PS4 PWD RANDOM REPLY SECONDS SHELL SHELLOPTS \
    SHLVL SRANDOM TIMEFORMAT TMOUT TMPDIR UID VISUAL POSIXLY_CORRECT EXECIGNORE GLOBIGNORE \
    MAGIC GZIP PATH MANPATH PYTHONPATH NODE_OPTIONS";
const FAMILIES: &str = "BASH COMP_ DYLD_ EPOCH GIT_ GH_ LD_ LESS HIST OPT PROMPT_ XDG_ CARGO RUST \
    RIPGREP_ TAR_ GAWK AWK";

pub fn is_special(name: &str) -> bool {
    SPECIAL.split(' ').any(|special| special == name)
        || FAMILIES.split(' ').any(|family| name.starts_with(family))
        || name.ends_with("PAGER")
}

/// Whether `name` only changes how a program formats what it prints.
pub fn is_cosmetic(name: &str) -> bool {
    let names = [
        "LANG", "LANGUAGE", "TZ", "NO_COLOR", "CLICOLOR", "COLUMNS", "LINES", "TERM",
    ];
    names.contains(&name) || name.starts_with("LC_")
}

/// Stands for any number that is not negative.
pub fn number() -> Values {
    Rc::new(["0".to_owned(), "1".to_owned()])
}

struct Overwritten {
    name: String,
    before: Values,
    /// Whether it was set by arithmetic alone, which gives a number each time round a loop.
    counted: bool,
}

/// The point at which a branch began.
#[derive(Clone, Copy)]
pub struct Mark(usize);

pub struct Variables<'a> {
    survey: &'a Survey<'a>,
    current: HashMap<String, Values>,
    log: Vec<Overwritten>,
}

impl<'a> Variables<'a> {
    pub fn new(survey: &'a Survey<'a>) -> Self {
        let folder: Values = Rc::new([survey.context.folder.to_string_lossy().into_owned()]);
        let current = [FOLDER, "PWD"].map(|name| (name.to_owned(), Rc::clone(&folder)));
        Self {
            survey,
            current: current.into(),
            log: Vec::new(),
        }
    }

    pub fn get(&self, name: &str) -> Values {
        if let Some(values) = self.current.get(name) {
            return Rc::clone(values);
        }
        if ["?", "#", "$", "RANDOM", "SECONDS", "LINENO", "PIPESTATUS"].contains(&name) {
            return number();
        }
        let inherited = is_name(name) && !is_special(name) || ["HOME", "TMPDIR"].contains(&name);
        let value = inherited.then(|| self.survey.context.system.variable(name));
        value
            .flatten()
            .map_or_else(word::unknown, |value| Rc::new([value]))
    }

    pub fn set(&mut self, name: &str, values: Values) {
        self.write(name, values, false);
    }

    pub fn set_by_arithmetic(&mut self, name: &str, values: Values) {
        self.write(name, values, true);
    }

    fn write(&mut self, name: &str, values: Values, counted: bool) {
        let (name, before) = (name.to_owned(), self.get(name));
        self.current.insert(name.clone(), values);
        self.log.push(Overwritten {
            name,
            before,
            counted,
        });
    }

    /// Lets `name` have these values as well.
    pub fn add(&mut self, name: &str, more: &[String]) -> Result<(), Error> {
        let values = self.union(&self.get(name), more)?;
        self.set(name, values);
        Ok(())
    }

    fn union(&self, left: &[String], right: &[String]) -> Result<Values, Error> {
        self.survey.spend_on(left)?;
        self.survey.spend_on(right)?;
        Ok(word::distinct(left.iter().chain(right).cloned()))
    }

    pub fn mark(&self) -> Mark {
        Mark(self.log.len())
    }

    /// Undoes all since `mark`, and gives what each variable had become.
    pub fn undo(&mut self, mark: Mark) -> BTreeMap<String, (Values, bool)> {
        let mut undone = BTreeMap::new();
        for old in self.log.drain(mark.0..).rev() {
            let last = self.current.insert(old.name.clone(), old.before);
            let entry = undone.entry(old.name);
            let (_, counted) = entry.or_insert((last.unwrap_or_else(word::unknown), true));
            *counted &= old.counted;
        }
        undone
    }

    /// Ends a branch that may not have run.
    pub fn merge(&mut self, mark: Mark) -> Result<(), Error> {
        for (name, (last, counted)) in self.undo(mark) {
            let values = self.union(&self.get(&name), &last)?;
            self.write(&name, values, counted);
        }
        Ok(())
    }

    /// Ends what may have stopped anywhere, or may run again: what it set may be anything.
    pub fn widen(&mut self, mark: Mark) -> Result<(), Error> {
        for (name, (last, counted)) in self.undo(mark) {
            let more = if counted { "-1".into() } else { UNKNOWN.into() };
            let values = self.union(&self.union(&self.get(&name), &last)?, &[more])?;
            self.write(&name, values, counted);
        }
        Ok(())
    }

    /// Starts another shell, which may or may not inherit each variable.
    pub fn doubt_all(&mut self) -> Result<(), Error> {
        let names = self
            .current
            .keys()
            .filter(|name| ![FOLDER, "PWD"].contains(&name.as_str()));
        let names: Vec<String> = names.cloned().collect();
        let mut names = names.iter();
        names.try_for_each(|name| self.add(name, &word::unknown()))
    }
}
