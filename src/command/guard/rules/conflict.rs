//! What passes while `check-perf.toml` has a merge conflict: reading, questions and aborting.

use super::case::Objection;
use crate::command::base::layout;
use crate::command::guard::model::call::Call;
use crate::command::guard::model::event::Action;
use crate::command::guard::model::invocation::subcommand;
use crate::command::guard::shell::Command;

pub fn check(call: &Call<'_>) -> Option<Objection> {
    let line = call.project.settings.conflict?;
    let passes = match &call.request.action {
        Action::Read(_) | Action::Search | Action::Plan | Action::Talk => true,
        Action::Shell { .. } => {
            let mut commands = call.line.commands.iter();
            call.line.faults.is_empty()
                && commands.all(|command| call.is_read_only(command) || aborts(command))
        }
        Action::Write(_) | Action::Unknown { .. } => false,
    };
    (!passes).then(|| Objection {
        why: format!(
            "{} has a merge conflict at line {line}, so the project's rules are not known",
            layout::SETTINGS
        ),
        instead: "ask a person to resolve it, or undo the merge with a command such as `git merge --abort` or `git rebase --abort`. Reading still passes".to_owned(),
    })
}

/// Whether `command` undoes an operation of git's that stopped at a conflict. After `git stash
/// pop`, that takes `git reset --merge`.
fn aborts(command: &Command) -> bool {
    let is_configured = command
        .arguments()
        .iter()
        .any(|word| word.text.starts_with("-c"));
    !is_configured
        && matches!(
            subcommand(command, "git").as_deref(),
            Some(
                [
                    "merge" | "rebase" | "cherry-pick" | "revert" | "am",
                    "--abort"
                ] | ["reset", "--merge"]
            )
        )
}
