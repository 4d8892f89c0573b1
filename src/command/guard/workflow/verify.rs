//! Telling whether a command is a `verify` command, and whether its success would prove anything.

use super::activity::{Activity, Shortfall};
use super::known_commands;
use super::tool_command::ToolCommand;
use crate::command::base::paths::normal;
use crate::command::guard::model::call::Call;
use crate::command::guard::model::invocation::PROGRAM;
use crate::command::guard::model::settings::ListedCommand;
use crate::command::guard::shell::{Command, FaultKind, Word};

/// Wrappers that change nothing about what their command checks.
const HARMLESS_WRAPPERS: [&str; 4] = ["timeout", "time", "nice", "env"];
/// Variables that only change what is printed, or keep a runner from waiting for input.
const HARMLESS_VARIABLES: [&str; 8] = [
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "CARGO_TERM_COLOR",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "PYTHONUNBUFFERED",
    "PYTHONDONTWRITEBYTECODE",
];

const CARGO: &str = "-q --quiet -v --verbose --color= --message-format= --locked --offline --frozen \
    -j= --jobs= --workspace --all --all-features --no-fail-fast --keep-going";
const SCRIPT: &str = "--run --ci --verbose --reporter= --runInBand --bail --coverage --no-color \
    --watch=false --watchAll=false --max-warnings=0";

/// The arguments that only quieten or tighten a tool: by the words that start it, those before a
/// `--` and those after one. A flag that ends in `=` takes any value.
///
/// `check-perf propose` measures as the gate does, and succeeds only if a person can accept all that
/// it finds. `--all-targets` is not among those of `cargo test`, where it leaves out the doc tests.
const HARMLESS_ARGUMENTS: [(&[&str], &str, &str); 11] = [
    (&["cargo"], CARGO, ""),
    (
        &["cargo", "test"],
        "",
        "-q --quiet --nocapture --no-capture --show-output --include-ignored --test-threads= --color=",
    ),
    (
        &["cargo", "clippy"],
        "--all-targets",
        "-D= --deny= -F= --forbid=",
    ),
    (&["cargo", "check"], "--all-targets", ""),
    (
        &["pytest"],
        "-q -v -x -s --quiet --verbose --exitfirst --maxfail= --tb= --no-header --color= -r= \
         --durations= --disable-warnings --strict-markers -Werror",
        "",
    ),
    (
        &["ruff", "check"],
        ". -q --quiet --output-format= --no-fix --no-cache",
        "",
    ),
    (
        &["go", "test"],
        "-v -race -cover -failfast -count=1 -shuffle=on -timeout= -json",
        "",
    ),
    (&["npm", "run"], SCRIPT, SCRIPT),
    (&["tsc"], "--noEmit --strict --pretty", ""),
    (&["make"], "-s --silent", ""),
    (&[PROGRAM], "--format= --base= --all propose --reason=", ""),
];

/// What `command` is to the first `verify` command that it runs, if it runs one.
pub fn classify<'a>(
    call: &Call<'a>,
    command: &Command,
    tool: &ToolCommand<'_>,
    background: bool,
) -> Option<Activity<'a>> {
    let find = |matches: fn(&ToolCommand<'_>, &ToolCommand<'_>) -> bool| {
        call.verify.iter().find(|listed| {
            let mut spellings = [&listed.words, &listed.script]
                .into_iter()
                .filter(|words| !words.is_empty());
            spellings.any(|words| matches(tool, &ToolCommand::of(words.iter().map(String::as_str))))
        })
    };
    if let Some(listed) = find(checks_as_much) {
        return Some(match shortfall(call, command, listed, background) {
            None => Activity::Verify(listed),
            Some(shortfall) => Activity::UncountedVerify(listed, shortfall),
        });
    }
    let listed = find(is_variant).filter(|_| !call.is_read_only(command))?;
    Some(Activity::UncountedVerify(listed, Shortfall::Arguments))
}

fn shortfall(
    call: &Call<'_>,
    command: &Command,
    listed: &ListedCommand,
    background: bool,
) -> Option<Shortfall> {
    let is_harmless = |name: &str| HARMLESS_VARIABLES.contains(&name.trim_end_matches('='));
    // A variable or a function can make a command mean something else.
    let is_redefined = call.line.faults.iter().any(|fault| match fault.kind {
        FaultKind::Variable => !is_harmless(&fault.word),
        kind => kind == FaultKind::Syntax,
    });
    let is_plain = command.assignments.iter().all(|name| is_harmless(name))
        && command
            .wrappers
            .iter()
            .all(|name| HARMLESS_WRAPPERS.contains(&name.as_str()));
    let is_at_root = matches!(&command.folders[..], [folder] if normal(folder) == call.tree);
    let is_as_listed = command
        .words
        .iter()
        .map(|word| &word.text)
        .eq(&listed.words);
    if !is_as_listed && command.words.iter().any(Word::may_split) {
        // The value of a flag could split into further arguments.
        Some(Shortfall::Arguments)
    } else if background || is_redefined || !is_plain || !is_at_root {
        Some(Shortfall::Setting)
    } else {
        (!command.vouched).then_some(Shortfall::HiddenStatus)
    }
}

/// Whether `typed` has the words of `listed` in order, and only harmless ones besides. It may add
/// a launcher, but may not drop or change the listed one.
fn checks_as_much(typed: &ToolCommand<'_>, listed: &ToolCommand<'_>) -> bool {
    if listed.launcher.is_some() && typed.launcher != listed.launcher {
        return false;
    }
    let (mut wanted, mut rest, mut is_after_dashes) = (&listed.words[..], &typed.words[..], false);
    while let [word, ..] = rest {
        let length = if wanted.first() == Some(word) {
            wanted = &wanted[1..];
            1
        } else if *word == "--" && wanted.is_empty() && !is_after_dashes {
            1
        } else if let Some(length) = harmless_argument(listed, rest, is_after_dashes) {
            length
        } else {
            return false;
        };
        is_after_dashes |= *word == "--";
        rest = &rest[length..];
    }
    wanted.is_empty()
}

/// How many of `words` make up a harmless argument of `tool`, if they start with one.
fn harmless_argument(
    tool: &ToolCommand<'_>,
    words: &[&str],
    is_after_dashes: bool,
) -> Option<usize> {
    let rows = HARMLESS_ARGUMENTS
        .iter()
        .filter(|(start, ..)| tool.words.starts_with(start));
    let known: Vec<&str> = rows
        .flat_map(|(_, before, after)| {
            if is_after_dashes { after } else { before }.split_whitespace()
        })
        .collect();
    let word = *words.first()?;
    let is_known = |letter: char| known.contains(&format!("-{letter}").as_str());
    let is_bundle = word.len() > 2
        && word
            .strip_prefix('-')
            .is_some_and(|letters| letters.chars().all(is_known));
    if known.contains(&word) || is_bundle {
        return Some(1);
    }
    let mut with_value = known.iter().filter_map(|flag| flag.strip_suffix('='));
    with_value.find_map(|flag| match word.strip_prefix(flag)? {
        "" => words
            .get(1)
            .filter(|value| !value.starts_with('-'))
            .map(|_| 2),
        // A short flag's value may follow it directly, as in `-Dwarnings`.
        value => (value.starts_with('=') || flag.len() == 2).then_some(1),
    })
}

/// Whether `typed` runs the same check as `listed` with other arguments, and changes no file.
fn is_variant(typed: &ToolCommand<'_>, listed: &ToolCommand<'_>) -> bool {
    if known_commands::tooling(typed) == Some(Activity::Test) {
        let name = listed
            .words
            .iter()
            .take_while(|word| !word.starts_with(['-', '.']));
        let name: Vec<&str> = name.copied().collect();
        return !name.is_empty() && typed.words.starts_with(&name);
    }
    // For these, a further word is another target or subcommand, and may do anything.
    let is_dispatcher = matches!(
        listed.words.first().copied(),
        Some("make" | "just" | PROGRAM)
    );
    typed.starts_with(listed) && !is_dispatcher && !known_commands::rewrites_files(typed)
}
