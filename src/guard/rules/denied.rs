//! `denied`: the commands that the project lists under `deny` do not run.

use super::case::{Case, Objection};
use crate::display::plain;
use crate::guard::model::call::Call;
use crate::guard::model::denial::Denial;
use crate::guard::wording::code;
use crate::shell::{Command, Word};

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let denial = call.project.settings.deny.iter().find(|denial| {
        let mut commands = call.line.commands.iter();
        commands.any(|command| runs(call, command, denial))
            || call.foreign_code().iter().any(|text| names(text, denial))
    })?;
    Some(Objection {
        why: format!("this project denies {}", code(&denial.text)),
        instead: match &denial.why {
            Some(why) => plain(why.trim().trim_end_matches('.')).into_owned(),
            None => "do without it, or ask the user to run it".to_owned(),
        },
    })
}

/// Whether `command` is the denied one, or hands it to something that may run it.
fn runs(call: &Call<'_>, command: &Command, denial: &Denial) -> bool {
    let starts_at = |index: usize| {
        let (program, arguments) = (&command.words[index], &command.words[index + 1..]);
        // `"$(which terraform)"` has no known value, but its text gives it away.
        let is_computed = index == 0 && command.program().is_none();
        let is_program = program.known_values().any(|value| denial.is_program(value))
            || (is_computed && words(&program.text).any(|word| denial.is_program(word)));
        is_program && {
            let given: Vec<&str> = arguments.iter().flat_map(Word::known_values).collect();
            denial.has_arguments(&given)
        }
    };
    if starts_at(0) {
        return true;
    }
    // What a known wrapper runs is a command of the line in its own right. Any program that the
    // guard does not know may be a wrapper too, as `uv run` and `docker exec` are.
    if command.is_wrapper || command.program() == Some("git") || call.is_read_only(command) {
        return false;
    }
    let scripts = command.words.windows(2).filter(|pair| {
        command.program() == Some("ssh") || matches!(pair[0].text.as_str(), "-c" | "-lc")
    });
    let scripts = scripts.map(|pair| pair[1].text.as_str());
    // The first mention of the program has the most words after it, so it alone need be tried.
    let is_program = |word: &Word| word.known_values().any(|value| denial.is_program(value));
    let wrapped = command.arguments().iter().position(is_program);
    wrapped.is_some_and(|index| starts_at(index + 1))
        || scripts
            .chain(command.inline_code())
            .any(|text| names(text, denial))
}

/// Whether one statement of `code`, in a language that the guard cannot follow, names the program
/// and then its arguments.
fn names(code: &str, denial: &Denial) -> bool {
    code.split([';', '|', '&', '\n']).any(|statement| {
        let mut rest = words(statement);
        rest.any(|word| denial.is_program(word)) && denial.has_arguments(&rest.collect::<Vec<_>>())
    })
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|letter: char| letter.is_whitespace() || "\"'`()[]{},".contains(letter))
}
