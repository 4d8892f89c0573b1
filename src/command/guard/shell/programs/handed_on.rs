//! Finds what a command may hand on to be run, where its program is not a known wrapper.
//!
//! Any program may be a wrapper, as `uv run`, `docker exec` and `git bisect run` are. The command
//! may run elsewhere or not at all, so it is only searched for names, and is not followed.

use super::interpreters;
use super::options::{self, Order, Parsed};
use super::readers::GREPS;
use super::wrappers::SHELLS;
use crate::command::guard::shell::command::{self, Command};
use crate::command::guard::shell::word::Word;

/// The flags that git takes before its subcommand, and that have a value.
const GIT_FLAGS: &str = "-C= -c= --git-dir= --work-tree= --namespace=";
/// The flags with which many programs take a line of shell.
const SCRIPT_FLAGS: [&str; 4] = ["-c", "-lc", "--run", "--command"];

/// What a command may have something else run.
#[derive(Default)]
pub struct HandedOn<'c> {
    /// The arguments among which another command may start.
    pub words: &'c [Word],
    /// Lines of shell.
    scripts: Vec<&'c str>,
    /// Code for an interpreter that is among the words.
    pub code: Vec<&'c str>,
}

impl Command {
    /// What it may hand on. A known wrapper hands on nothing, since what it runs is a command of
    /// the line in its own right.
    pub fn handed_on(&self) -> HandedOn<'_> {
        let (arguments, input) = (self.arguments(), self.input());
        match self.program().unwrap_or_default() {
            // To these, `-c` is a comment or a count.
            name if self.is_wrapper || name == "gh" || GREPS.contains(&name) => HandedOn::default(),
            "git" => by_git(arguments),
            "ssh" | "hyperfine" | "watchexec" | "concurrently" => {
                HandedOn::as_shell(arguments, input)
            }
            _ => HandedOn::among(arguments, input),
        }
    }
}

impl<'c> HandedOn<'c> {
    /// Each statement of its shell. Quotes are not heeded.
    pub fn statements(&self) -> impl Iterator<Item = &'c str> {
        self.scripts.iter().flat_map(|script| {
            let mut last = ' ';
            script.split(move |letter| {
                std::mem::replace(&mut last, letter) != '\\' && ";|&\n".contains(letter)
            })
        })
    }

    /// For a program that gives all of `words` to a shell.
    fn as_shell(words: &'c [Word], input: Option<&'c Word>) -> Self {
        Self {
            scripts: values(words.iter().chain(input)),
            ..Self::among(words, input)
        }
    }

    fn among(words: &'c [Word], input: Option<&'c Word>) -> Self {
        let mut scripts = flag_values(words, &SCRIPT_FLAGS);
        let is_shell = |word| command::program(word).is_some_and(|name| SHELLS.contains(&name));
        if let Some(shell) = words.iter().position(is_shell) {
            let gives_script = |word: &Word| {
                let letters = word.text.strip_prefix('-');
                letters.is_some_and(|letters| !letters.starts_with('-') && letters.contains('c'))
            };
            let given = words[shell..].iter().skip_while(|word| !gives_script(word));
            scripts.extend(values(given.chain(input)));
        }
        // In `docker run node node -e …`, only the second name is the interpreter.
        let mut starts = (0..words.len()).filter_map(|at| interpreters::find_code(&words[at..]));
        let inline = starts.find(|inline| inline.reads_code || !inline.code.is_empty());
        Self {
            words,
            scripts,
            code: inline.map_or(Vec::new(), |inline| inline.texts(input)),
        }
    }
}

/// The arguments of git as its own flags, its subcommand, and the arguments of that.
pub fn git_subcommand(arguments: &[Word]) -> Option<(Parsed<'_>, &Word, &[Word])> {
    let global = options::parse(arguments, GIT_FLAGS, Order::FlagsFirst);
    let (subcommand, rest) = arguments[arguments.len() - global.operands.len()..].split_first()?;
    Some((global, subcommand, rest))
}

/// Git runs a command for only a few of its subcommands. To the others, a program's name is a path.
fn by_git(arguments: &[Word]) -> HandedOn<'_> {
    let Some((_, subcommand, rest)) = git_subcommand(arguments) else {
        return HandedOn::default();
    };
    let has = |name| rest.iter().any(|word| word.may_be(name));
    match subcommand.text.as_str() {
        "bisect" if has("run") => HandedOn::among(rest, None),
        "submodule" if has("foreach") => HandedOn::as_shell(rest, None),
        "rebase" => HandedOn {
            scripts: flag_values(rest, &["-x", "-ix", "--exec"]),
            ..HandedOn::default()
        },
        _ => HandedOn::default(),
    }
}

/// The values of `flags`, whether they follow in the next word or after `=`.
fn flag_values<'c>(words: &'c [Word], flags: &[&str]) -> Vec<&'c str> {
    let pairs = words.windows(2);
    let pairs = pairs.filter(|pair| flags.contains(&pair[0].text.as_str()));
    let mut found = values(pairs.map(|pair| &pair[1]));
    for value in values(words) {
        let attached = value
            .split_once('=')
            .filter(|(flag, _)| flags.contains(flag));
        found.extend(attached.map(|(_, value)| value));
    }
    found
}

fn values<'c>(words: impl IntoIterator<Item = &'c Word>) -> Vec<&'c str> {
    let values = words.into_iter().flat_map(|word| word.values.iter());
    values.map(String::as_str).collect()
}
