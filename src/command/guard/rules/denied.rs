//! `denied`: the commands that the project lists under `deny` do not run.

use super::case::{Case, Objection};
use crate::command::base::display::plain;
use crate::command::guard::model::call::Call;
use crate::command::guard::model::denial::Denial;
use crate::command::guard::shell::{Command, Word};
use crate::command::guard::wording::code;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let denial = call.project.settings.deny.iter().find(|denial| {
        let mut commands = call.line.commands.iter();
        commands.any(|command| runs(call, command, denial))
            || call
                .unfollowed_code()
                .iter()
                .any(|text| names(text, denial))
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
    let is_program = |word: &Word| word.known_values().any(|value| denial.is_program(value));
    let has_arguments = |arguments: &[Word]| {
        let given: Vec<&str> = arguments.iter().flat_map(Word::known_values).collect();
        denial.has_arguments(&given)
    };
    let program = &command.words[0];
    // `"$(which terraform)"` has no known value, but its text gives it away.
    let is_computed =
        command.program().is_none() && words(&program.text).any(|word| denial.is_program(word));
    if (is_program(program) || is_computed) && has_arguments(command.arguments()) {
        return true;
    }
    // The first mention of the program has the most words after it, so it alone need be tried.
    let wrapped = call.handed_on(command).words;
    let start = wrapped.iter().position(is_program);
    start.is_some_and(|start| has_arguments(&wrapped[start + 1..]))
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
