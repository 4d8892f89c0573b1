//! `ci-status`: checks that are pending are not mistaken for checks that failed.

use super::case::{Case, Objection};
use crate::guard::model::invocation::subcommand;
use crate::shell::Command;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    call.line.commands.iter().any(ignores_pending).then(|| Objection {
        why: "`gh pr checks` exits 8 while checks are pending, which looks like a failure".to_owned(),
        instead: "run `gh pr checks --watch` to wait for them, or `gh pr checks --json name,state` to see where they stand".to_owned(),
    })
}

fn ignores_pending(command: &Command) -> bool {
    let is_safe = |word: &&str| {
        matches!(
            *word,
            "--watch" | "--watch=true" | "--json" | "--web" | "-w" | "--help" | "-h"
        ) || word.starts_with("--json=")
    };
    let words = subcommand(command, "gh").unwrap_or_default();
    words.starts_with(&["pr", "checks"]) && !command.handled && !words.iter().any(is_safe)
}
