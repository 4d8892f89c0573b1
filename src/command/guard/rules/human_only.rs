//! `human-only`: accepting counts, and steering the guard, are a person's decisions.

use super::case::{Case, Objection};
use crate::command::guard::model::call::Call;
use crate::command::guard::model::invocation::{
    ACCEPTING_COMMENT, PROGRAM, is_own_program, literals, own_arguments,
};
use crate::command::guard::shell::{Command, Word};
use crate::command::guard::wording::code;

const FLAGS: [&str; 3] = ["--retire", "--rename", "--update"];
/// The command that accepts a proposal.
const ACCEPT: &str = "accept";
/// Commands whose own arguments are never reserved: after one, `accept` is a name or a reason.
const HARMLESS: [&str; 9] = [
    "fold",
    "explain",
    "diff",
    "bisect",
    "log",
    "init",
    "completions",
    "propose",
    "help",
];
/// The subcommands of `guard` of which the same holds.
const HARMLESS_IN_GUARD: [&str; 3] = ["check", "journal", "report"];
/// The subcommands of `guard` that only a person may run. `hook` is one because an agent could
/// record false evidence with it, and `run` and `probe` because they start commands unchecked.
const COMMANDS: [&[&str]; 8] = [
    &["run"],
    &["probe"],
    &["install"],
    &["uninstall"],
    &["phase", "set"],
    &["bans", "add"],
    &["bans", "remove"],
    &["hook"],
];
/// Flags that take a value. The word after one is harmless even if the line does not show it.
const TAKES_VALUE: [&str; 9] = [
    "--without",
    "--only",
    "--shard",
    "--base",
    "--baseline",
    "--from",
    "--emit",
    "--format",
    "--note",
];

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let commands = &call.line.commands;
    let certain = commands
        .iter()
        .flat_map(|command| possible_arguments(call, command))
        .filter(|words| !asks_for_help(words))
        .find_map(reserved);
    let in_code = || {
        call.unfollowed_code()
            .into_iter()
            .find_map(reserved_in_code)
    };
    // GitHub cannot tell a person's comment from one that their agent posts with their login.
    let in_comment = || {
        call.sent
            .iter()
            .any(|text| is_accepting(text))
            .then(|| ACCEPT.to_owned())
    };
    if let Some(words) = certain.or_else(in_code).or_else(in_comment) {
        return Some(Objection {
            why: format!(
                "{} is for a person to run",
                code(format!("check-perf {words}"))
            ),
            instead: match words.as_str() {
                "--update" | ACCEPT => "run `check-perf` to see what changed. If it is intended, run `check-perf propose --reason \"…\"`, and ask the user to run `check-perf accept`",
                "--retire" | "--rename" => "run `check-perf`, tell the user what changed and why, and ask them to accept it",
                _ => "tell the user what you need and why, and ask them to run it in their own terminal",
            }
            .to_owned(),
        });
    }
    // Unknown arguments are refused only where the command names this program, because a bare
    // `cargo run` most often runs the project's own.
    let is_named =
        |command: &&Command| command.words.iter().any(|word| word.text.contains(PROGRAM));
    let word = commands
        .iter()
        .filter(is_named)
        .filter_map(own_arguments)
        .find_map(hidden_argument)?;
    Some(Objection {
        why: format!(
            "{} could be an argument that only a person may give `check-perf`",
            code(&word.text)
        ),
        instead: "write the arguments out".to_owned(),
    })
}

/// Whether `text` is a comment that accepts, or gives one as a `body`. To mention the
/// comment further on in a text, as a pull request's description may, accepts nothing.
fn is_accepting(text: &str) -> bool {
    text.match_indices(ACCEPTING_COMMENT).any(|(start, _)| {
        let before =
            text[..start].trim_end_matches(|c: char| c.is_whitespace() || "\"'\\:=".contains(c));
        matches!(before, "" | "-b") || before.ends_with("body")
    })
}

/// The lists of arguments that `command` may hand to this program.
fn possible_arguments<'a>(call: &Call<'_>, command: &'a Command) -> Option<&'a [Word]> {
    if command.program().is_none() {
        return Some(command.arguments());
    }
    own_arguments(command).or_else(|| {
        let words = call.handed_on(command).words;
        let start = words.iter().position(|word| is_own_program(&word.text))?;
        Some(&words[start + 1..])
    })
}

/// Whether the arguments only ask for help. After any other words, `--help` could be a flag's
/// value, or belong to the command that `guard run` starts.
fn asks_for_help(words: &[Word]) -> bool {
    let is_option = |flag| matches!(flag, "--client" | "--profile");
    let texts = literals(words);
    let mut rest = match texts.as_deref() {
        Some(["help", ..]) => return true,
        Some([rest @ .., "--help" | "-h"]) => rest,
        _ => return false,
    };
    loop {
        rest = match rest {
            [start @ .., flag, _] if is_option(*flag) => start,
            [start @ .., last]
                if last
                    .split_once('=')
                    .is_some_and(|(flag, _)| is_option(flag)) =>
            {
                start
            }
            _ => return reserved(words) == Some(rest.join(" ")),
        };
    }
}

/// The flag or command among `words` that only a person may use.
fn reserved(words: &[Word]) -> Option<String> {
    find(words, |word, name| {
        word.may_be(name)
            || word
                .text
                .split_once('=')
                .is_some_and(|(flag, _)| flag == name)
    })
    .or_else(|| may_accept(words).then(|| ACCEPT.to_owned()))
}

/// Whether the first word that is neither a flag nor a flag's value may be `accept`. A word that
/// is not certain may also come to nothing, so the search goes on past it.
fn may_accept(words: &[Word]) -> bool {
    let mut after_flag = false;
    for word in words {
        if std::mem::replace(&mut after_flag, TAKES_VALUE.contains(&word.text.as_str())) {
            continue;
        }
        match word.literal() {
            _ if word.may_be(ACCEPT) => return true,
            Some(text) if !text.is_empty() && !text.starts_with('-') => return false,
            _ => {}
        }
    }
    false
}

/// As [`reserved`], for code in a language that the guard cannot follow.
fn reserved_in_code(text: &str) -> Option<String> {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'`()[],;=".contains(letter));
    let rest: Vec<&str> = words
        .filter(|word| !word.is_empty())
        .skip_while(|word| !is_own_program(word))
        .skip(1)
        .collect();
    let accepts = rest.contains(&ACCEPT) && !HARMLESS.contains(&rest[0]);
    find(&rest, |word, name| *word == name).or_else(|| accepts.then(|| ACCEPT.to_owned()))
}

/// The first reserved flag or command among the program's arguments.
fn find<T>(words: &[T], is: impl Fn(&T, &str) -> bool) -> Option<String> {
    if let Some(flag) = FLAGS
        .iter()
        .find(|flag| words.iter().any(|word| is(word, flag)))
    {
        return Some((*flag).to_owned());
    }
    let names: Vec<&T> = words.iter().filter(|word| !is(word, "--")).collect();
    let guards = (0..names.len()).filter(|index| is(names[*index], "guard"));
    guards.into_iter().find_map(|index| {
        let rest = &names[index + 1..];
        let starts = |command: &[&str]| {
            rest.len() >= command.len()
                && rest.iter().zip(command).all(|(word, name)| is(word, name))
        };
        COMMANDS
            .iter()
            .find(|command| starts(command))
            .map(|command| format!("guard {}", command.join(" ")))
    })
}

/// An argument whose value the line does not show, where it could be a reserved one.
fn hidden_argument(words: &[Word]) -> Option<&Word> {
    let first = words.first()?.literal();
    let is_harmless = match (first, words.get(1).and_then(Word::literal)) {
        (Some("guard"), Some(command)) => HARMLESS_IN_GUARD.contains(&command),
        _ => first.is_some_and(|command| HARMLESS.contains(&command)),
    };
    if is_harmless {
        return None;
    }
    let mut after_flag = false;
    words.iter().find(|word| {
        let is_value =
            std::mem::replace(&mut after_flag, TAKES_VALUE.contains(&word.text.as_str()))
                || word
                    .text
                    .split_once('=')
                    .is_some_and(|(flag, _)| TAKES_VALUE.contains(&flag));
        word.literal().is_none() && !is_value
    })
}
