//! `banned-shell`: files are read, searched and edited with the client's own tools.

use super::case::{Case, Objection};
use crate::command::guard::wording::code;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let tools = call.project.clients.tools?;
    let banned = &call.project.settings.banned_shell;
    call.line.commands.iter().find_map(|command| {
        let program = command
            .program()
            .filter(|program| banned.iter().any(|name| name == program))?;
        let file = *command.file_operands().first()?;
        let is_listed = call.project.settings.verify_named(call.text()?).is_some();
        (!is_listed).then(|| Objection {
            why: format!(
                "{} on files ({}) is switched off here",
                code(program),
                code(&file.text)
            ),
            instead: format!(
                "use {}. As a filter in a pipe, {} is fine",
                tools.in_place_of(program),
                code(program)
            ),
        })
    })
}
