//! `sudo-chown`: refuses `sudo chown`, and points to the project's own command for fixing owners.

use super::case::{Case, Objection};
use crate::command::guard::model::call::Call;
use crate::command::guard::wording::code;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    Some(Objection {
        instead: advice(call)?,
        why: "`sudo chown` hides why files have the wrong owner, and can reach files that it should not".to_owned(),
    })
}

/// What to do in place of the call, if it is a `sudo chown`.
pub fn advice(call: &Call<'_>) -> Option<String> {
    let as_root = |wrapper: &String| matches!(wrapper.as_str(), "sudo" | "doas");
    let mut commands = call.line.commands.iter();
    commands.find(|command| {
        command.program() == Some("chown") && command.wrappers.iter().any(as_root)
    })?;
    match &call.project.settings.ownership_fix {
        Some(fix) if call.text() == Some(&fix.text) => None,
        Some(fix) => Some(format!("use the project's own fix, {}", code(&fix.text))),
        None => Some("tell a person which files have the wrong owner. They can name a fix for it as `ownership_fix`".to_owned()),
    }
}
