//! `ci-status`: the exit status of `gh pr checks` is not taken for more than it says.
//!
//! Without flags the command exits 8 while checks are pending, which looks like a failure. With
//! `--json` it exits 0 even when they have failed. Only `--watch` gives the checks' own result.

use super::case::{Case, Objection};
use crate::command::guard::model::invocation::subcommand;
use crate::command::guard::shell::Command;

const WATCH: &str =
    "run `gh pr checks --watch`, which waits for the checks and exits 0 only if they pass";

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    call.line.commands.iter().find_map(misread)
}

fn misread(command: &Command) -> Option<Objection> {
    let words = subcommand(command, "gh").filter(|words| words.starts_with(&["pr", "checks"]))?;
    let has = |flags: &[&str]| words.iter().any(|word| flags.contains(word));
    if has(&["--web", "-w", "--help", "-h"]) {
        return None;
    }
    if has(&["--json"]) || words.iter().any(|word| word.starts_with("--json=")) {
        return command.decides.then(|| Objection {
            why: "`gh pr checks --json` exits 0 even when checks have failed, and here its status decides what runs next".to_owned(),
            instead: format!("{WATCH}, or run it by itself and read its output"),
        });
    }
    let is_understood = has(&["--watch", "--watch=true"]) || command.handled;
    (!is_understood).then(|| Objection {
        why: "`gh pr checks` exits 8 while checks are pending, which looks like a failure"
            .to_owned(),
        instead: if command.decides {
            WATCH.to_owned()
        } else {
            format!("{WATCH}. To only see where they stand, read the output of `gh pr checks --json name,state`")
        },
    })
}
