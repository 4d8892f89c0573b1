//! `read-only`: allows only what is known to change nothing, and writes to the `writable` paths.

use super::case::{Case, Objection};
use crate::command::guard::model::event::Action;
use crate::command::guard::wording::code;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let writable = &call.project.settings.writable;
    let why = match &call.request.action {
        Action::Read(_) | Action::Search | Action::Plan | Action::Talk => return None,
        Action::Shell { .. } => call.fault.as_ref()?.to_string(),
        Action::Write(_) => {
            let is_writable = |path| {
                call.project
                    .relative(path)
                    .is_some_and(|rest| writable.matches(rest))
            };
            let target = call
                .targets
                .iter()
                .find(|target| !is_writable(&target.path))?;
            format!("{} is not writable", code(call.project.shown(&target.path)))
        }
        Action::Unknown { .. } => {
            format!(
                "the tool {} is not known to be read-only",
                code(&call.request.tool)
            )
        }
    };
    let findings = match writable.patterns().next() {
        Some(_) => format!("with a file tool in {writable}"),
        None => "in your answer".to_owned(),
    };
    Some(Objection {
        why,
        instead: format!(
            "use plain commands that only read, and describe any change that is needed {findings}"
        ),
    })
}
