//! Recognising, among a line's commands, the programs that the rules have something to say about.

use crate::command::guard::shell::{Command, Word};

/// This program, as `PATH` knows it.
pub const PROGRAM: &str = "check-perf";

/// What starts a comment that accepts a pull request's change.
pub const ACCEPTING_COMMENT: &str = "/check-perf accept";

/// The name of the program that `path` starts, without its folder or `.exe`.
pub fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// Whether a word of shell names this program, by any path.
pub fn is_own_program(word: &str) -> bool {
    program_name(word).eq_ignore_ascii_case(PROGRAM)
}

/// The arguments that `command` certainly gives this program, by its name or through `cargo run`.
pub fn own_arguments(command: &Command) -> Option<&[Word]> {
    match command.program()? {
        "cargo" => cargo_run(command.arguments()),
        program => is_own_program(program).then(|| command.arguments()),
    }
}

/// The arguments that a `cargo run` passes on, unless it names another program than this one.
fn cargo_run(words: &[Word]) -> Option<&[Word]> {
    let end = words.iter().position(|word| word.text == "--");
    let (flags, _) = words.split_at(end.unwrap_or(words.len()));
    let is_run = flags
        .iter()
        .any(|word| matches!(word.text.as_str(), "run" | "r"));
    let names_another = flags.iter().enumerate().any(|(index, word)| {
        let next = || flags.get(index + 1).and_then(Word::literal);
        let (flag, value) = word
            .text
            .split_once('=')
            .map_or((&*word.text, next()), |(flag, value)| {
                (flag, word.literal().map(|_| value))
            });
        matches!(flag, "--bin" | "--example" | "-p" | "--package")
            && value.is_some_and(|name| !name.starts_with(PROGRAM))
    });
    // Without `--`, cargo passes on everything from the first operand.
    let first = flags
        .iter()
        .position(|word| matches!(word.text.as_str(), "guard" | "accept"))
        .or(end.map(|end| end + 1));
    Some(&words[first?..]).filter(|_| is_run && !names_another)
}

/// The words as text, for matching against a pattern.
pub fn texts(words: &[Word]) -> Vec<&str> {
    words.iter().map(|word| word.text.as_str()).collect()
}

/// The words as text, if none of them depends on something that the line does not show.
pub fn literals(words: &[Word]) -> Option<Vec<&str>> {
    words.iter().map(Word::literal).collect()
}

/// A call of `git` or `gh` from its subcommand on, without the options before that.
pub fn subcommand<'a>(command: &'a Command, program: &str) -> Option<Vec<&'a str>> {
    if command.program()? != program {
        return None;
    }
    let mut words = command.arguments().iter().map(|word| word.text.as_str());
    let mut rest = Vec::new();
    // `gh` also takes its options between its two levels of subcommand.
    while rest.len() < if program == "gh" { 2 } else { 1 } {
        match words.next()? {
            "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" | "-R" | "--repo" => {
                words.next();
            }
            option if option.starts_with('-') => {}
            name => rest.push(name),
        }
    }
    rest.extend(words);
    Some(rest)
}
