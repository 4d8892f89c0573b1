//! What the common commands of git, GitHub and each language's tools are to the workflow.

use super::activity::Activity;
use super::file_kind::FileKind;
use super::tool_command::ToolCommand;
use crate::command::guard::model::call::Call;
use crate::command::guard::model::invocation::{PROGRAM, literals, subcommand, texts};
use crate::command::guard::shell::Command;

/// Programs that run tests, lint or check types, whatever their operands.
const CHECKERS: [&str; 9] = [
    "pytest", "unittest", "mypy", "pyright", "flake8", "vitest", "jest", "mocha", "eslint",
];
/// The scripts and make targets that do the same, also with an ending such as `test:unit`.
const CHECK_SCRIPTS: [&str; 6] = [
    "test",
    "check",
    "lint",
    "typecheck",
    "type-check",
    "check-types",
];

/// Whether `command` leaves the working tree as it is, though it is not read-only shell: stepping
/// through the phases, following a pull request, starting a branch for one, and unstaging.
pub fn only_looks(command: &Command) -> bool {
    let own = (command.program() == Some(PROGRAM)).then(|| texts(command.arguments()));
    matches!(
        own.as_deref(),
        Some(
            [
                "guard",
                "phase" | "journal" | "report" | "bans" | "check",
                ..
            ] | [
                "explain" | "propose" | "diff" | "bisect" | "fold" | "list",
                ..
            ] | [.., "--help" | "-h"]
        )
    ) || subcommand(command, "git").is_some_and(|words| git_keeps_files(&words))
        || matches!(
            subcommand(command, "gh").as_deref(),
            Some([
                "pr" | "issue" | "run",
                "checks" | "view" | "list" | "status" | "diff" | "watch",
                ..
            ])
        )
}

/// Whether `command` is this program, and is told to write a file.
pub fn has_output_file(command: &Command) -> bool {
    let is_flag = |text: &str| {
        matches!(
            text.split('=').next(),
            Some("--emit" | "--flame" | "--html")
        )
    };
    command.program() == Some(PROGRAM) && texts(command.arguments()).into_iter().any(is_flag)
}

fn git_keeps_files(words: &[&str]) -> bool {
    let has_only = |flags: &[&str]| {
        let mut words = words.iter();
        words.all(|word| !word.starts_with('-') || flags.contains(word))
    };
    match words {
        ["fetch", ..] | ["switch", "-c", _] | ["checkout", "-b", _] => true,
        ["reset", ..] => has_only(&["--", "-q", "--soft", "--mixed"]),
        ["restore", "--staged", ..] => has_only(&["--", "-q", "--staged"]),
        _ => false,
    }
}

/// What a command of `git` or `gh` does, if it is one that the workflow knows.
pub fn version_control(call: &Call<'_>, command: &Command) -> Option<Activity<'static>> {
    if let Some(words) = subcommand(command, "gh") {
        return match words[..] {
            ["pr", "checkout", ..] => Some(Activity::Switch),
            ["pr", ..] => Some(Activity::Commit),
            _ => None,
        };
    }
    let words = subcommand(command, "git")?;
    let has = |prefixes: &[&str]| {
        let mut words = words.iter();
        words.any(|word| prefixes.iter().any(|prefix| word.starts_with(prefix)))
    };
    let mut operands = words
        .iter()
        .copied()
        .filter(|word| *word == "-" || !word.starts_with('-'));
    Some(match (operands.next()?, operands.next(), operands.next()) {
        ("add", ..) => Activity::Stage,
        ("commit" | "push" | "tag", ..) => Activity::Commit,
        ("switch" | "pull" | "merge" | "cherry-pick" | "revert" | "branch", ..) => Activity::Switch,
        ("checkout" | "restore", ..) if has(&["--ours", "--theirs"]) => {
            Activity::Write(FileKind::Resolution)
        }
        ("worktree", Some("add"), _) => Activity::Switch,
        ("rebase", ..) if !has(&["-x", "--exec"]) => Activity::Switch,
        ("checkout", ..) if has(&["-b", "-B"]) => Activity::Switch,
        // With a path, `git checkout` overwrites that file.
        ("checkout", Some(name), None)
            if literals(&command.words).is_some()
                && !words.contains(&"--")
                && !call
                    .targets
                    .iter()
                    .any(|target| target.word == name && target.exists) =>
        {
            Activity::Switch
        }
        ("stash", Some("pop" | "apply" | "branch"), _) => Activity::Unstash,
        ("stash", ..) => Activity::Stash,
        _ => return None,
    })
}

/// What a command of a language's tools does, if it is one that the workflow knows.
pub fn tooling(tool: &ToolCommand<'_>) -> Option<Activity<'static>> {
    if rewrites_files(tool) {
        return None;
    }
    let is_script =
        |name: &str, scripts: &[&str]| scripts.contains(&name.split(':').next().unwrap_or(name));
    Some(match tool.operands()[..] {
        [program, ..] | ["npm", "run", program, ..] if CHECKERS.contains(&program) => {
            Activity::Test
        }
        ["cargo", "test" | "nextest" | "clippy", ..]
        | ["go", "test" | "vet", ..]
        | ["ruff", "check", ..]
        | ["bun" | "deno", "test", ..]
        | ["tox"] => Activity::Test,
        ["node", ..] if tool.words.contains(&"--test") => Activity::Test,
        [PROGRAM, ..] if tool.words.get(1).is_none_or(|word| word.starts_with('-')) => {
            Activity::Test
        }
        ["npm", "run", name, ..] | ["make" | "just", name] if is_script(name, &CHECK_SCRIPTS) => {
            Activity::Test
        }
        ["npm", "run", name, ..] if is_script(name, &["build", "tsc"]) => Activity::Build,
        [
            "cargo",
            "build" | "check" | "doc" | "bench" | "fetch" | "clean",
            ..,
        ]
        | ["go", "build", ..]
        | ["go", "mod", "download"]
        | ["npm", "ci" | "install" | "i"]
        | ["tsc", ..]
        | ["uv", "sync" | "build", ..]
        | ["poetry", "install" | "build", ..]
        | ["pip" | "pip3", "install", ..]
        | ["make"]
        | ["make" | "just", "build" | "all"] => Activity::Build,
        ["cargo" | "uv" | "poetry", "add" | "remove", ..]
        | ["npm", "install" | "i" | "add" | "remove" | "uninstall", ..]
        | ["go", "get", ..]
        | ["go", "mod", "tidy"] => Activity::Write(FileKind::Manifest),
        _ => return None,
    })
}

/// Whether a checker is asked to change what it checks, as by `--fix`, `-u` or `lint:fix`.
pub fn rewrites_files(tool: &ToolCommand<'_>) -> bool {
    const FLAGS: [&str; 6] = [
        "--fix",
        "--write",
        "--update",
        "--snapshot-update",
        "--bless",
        "--add-noqa",
    ];
    const ENDINGS: [&str; 3] = [":fix", ":update", ":write"];

    tool.words.iter().any(|word| {
        *word == "-u"
            || FLAGS.iter().any(|flag| word.starts_with(flag))
            || ENDINGS.iter().any(|ending| word.ends_with(ending))
    })
}
