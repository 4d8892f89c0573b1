//! Which of a call's commands a ban can be learned from, or be placed on.

use super::activity::Activity;
use super::phase::Phase;
use super::work::Work;
use crate::command::guard::model::Project;
use crate::command::guard::model::ban::canonical;
use crate::command::guard::model::call::Call;
use crate::command::guard::model::event::Request;
use crate::command::guard::model::invocation::literals;

/// How many commands of one line are learned from.
const COMMAND_LIMIT: usize = 16;

/// The commands that a ban could be on, each with whether the line's success proves its own.
/// Reads and `verify` commands are not among them, and `sudo make` is one command, not two.
pub fn candidates(work: &Work<'_>) -> Vec<(String, bool)> {
    let items = work.items.iter().filter(|item| {
        !matches!(
            item.activity,
            Activity::Verify(_) | Activity::UncountedVerify(..)
        )
    });
    let commands = items.filter_map(|item| item.command);
    commands
        .filter(|command| !command.wrappers.iter().any(|wrapper| wrapper == "sudo"))
        .filter_map(|command| Some((canonical(literals(&command.words)?)?, command.vouched)))
        .collect()
}

/// Why a ban on `command` would never hold, if it would not.
pub fn exemption(project: &Project, command: &str) -> Option<String> {
    let request = Request::shell(command.to_owned());
    let call = match Call::examine(project, &request, &project.root) {
        Ok(call) => call,
        Err(cause) => return Some(cause.to_string()),
    };
    let candidates = candidates(&Work::of(&call, Phase::Implementation, &|_, _| None));
    let is_bannable = candidates.iter().any(|(text, _)| text == command);
    (!is_bannable).then(|| "reads and `verify` commands never are".to_owned())
}

/// The commands of `work` that a ban can be learned from, and whether the call's outcome is that
/// of the only one. Tests fail in the ordinary course of work, so none is among them.
pub fn learnable(work: &Work<'_>) -> (Vec<String>, bool) {
    let mut candidates = candidates(work);
    let tests = work
        .items
        .iter()
        .filter(|item| item.activity == Activity::Test);
    let tests: Vec<String> = tests
        .filter_map(|item| canonical(literals(&item.command?.words)?))
        .collect();
    candidates.retain(|(text, _)| !tests.contains(text));
    let alone = matches!(candidates[..], [(_, true)]) && !work.has(Activity::is_check);
    let commands = candidates.into_iter().map(|(text, _)| text);
    (commands.take(COMMAND_LIMIT).collect(), alone)
}
