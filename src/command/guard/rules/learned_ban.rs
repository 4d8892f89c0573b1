//! `learned-ban`: refuses a command that failed or was forced in several sessions, or that a
//! person banned.

use super::case::{Case, Objection};
use crate::command::guard::model::ban::Pattern;
use crate::command::guard::wording::code;
use crate::command::guard::workflow::bannable;

pub fn check(
    Case {
        work, bans, key, ..
    }: &Case<'_>,
) -> Option<Objection> {
    let commands = bannable::candidates(work);
    let (ban, command) = commands.iter().find_map(|(command, _)| {
        let ban = bans.iter().find(|ban| ban.target.is(command, *key))?;
        Some((ban, command))
    })?;
    let advice = match ban.pattern {
        Pattern::Override => "mend what makes the command fail without the override",
        Pattern::Failing | Pattern::Person => "find another way",
    };
    Some(Objection {
        why: format!(
            "{} is banned until {}: {}",
            code(command),
            ban.until.date_naive(),
            ban.cause()
        ),
        instead: format!(
            "{advice}, or ask a person to lift the ban. `check-perf guard bans` shows its evidence"
        ),
    })
}
