//! Which of a call's commands a ban can be learned from, or be placed on.

use super::phase::Phase;
use super::work::{Deed, Work};
use crate::guard::model::Project;
use crate::guard::model::ban::spelt;
use crate::guard::model::call::Call;
use crate::guard::model::event::{Action, Request};
use crate::guard::model::invocation::literals;

/// How many commands of one line are learned from.
const MOST: usize = 16;

/// The commands that a ban could be on, each with whether the line's success proves its own.
/// Reads and verification are not among them, and what runs under `sudo` counts with it.
pub fn candidates(work: &Work<'_>) -> Vec<(String, bool)> {
    let items = work
        .items
        .iter()
        .filter(|item| !matches!(item.deed, Deed::Check(_) | Deed::Trial(_)));
    let commands = items.filter_map(|item| item.command);
    commands
        .filter(|command| !command.wrappers.iter().any(|wrapper| wrapper == "sudo"))
        .filter_map(|command| Some((spelt(literals(&command.words)?)?, command.vouched)))
        .collect()
}

/// Why a ban on `command` would never hold, if it would not.
pub fn exemption(project: &Project, command: &str) -> Option<String> {
    let action = Action::Shell {
        line: command.to_owned(),
        background: false,
    };
    let request = Request {
        id: None,
        tool: String::new(),
        action,
    };
    let call = match Call::examine(project, &request, &project.root) {
        Ok(call) => call,
        Err(cause) => return Some(cause.to_string()),
    };
    let candidates = candidates(&Work::of(&call, Phase::Implementation, |_| false));
    let is_bannable = candidates.iter().any(|(text, _)| text == command);
    (!is_bannable).then(|| "reads and `verify` commands never are".to_owned())
}

/// What an outcome's record keeps for learning: the commands, and whether it is that of the only one.
pub fn lesson(work: &Work<'_>) -> (Vec<String>, bool) {
    let candidates = candidates(work);
    let others = work
        .items
        .iter()
        .any(|item| matches!(item.deed, Deed::Check(_) | Deed::Trial(_)));
    let alone = matches!(candidates[..], [(_, true)]) && !others;
    (
        candidates
            .into_iter()
            .map(|(text, _)| text)
            .take(MOST)
            .collect(),
        alone,
    )
}
