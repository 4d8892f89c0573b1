//! `learned-ban`: what went wrong in several sessions is not tried again.

use super::{Case, Objection, Rule};
use crate::guard::Profile;
use crate::guard::bans::{self, Pattern};
use crate::guard::wording::code;

pub const RULE: Rule = Rule {
    name: "learned-ban",
    profile: Some(Profile::Workflow),
    check,
};

fn check(Case { work, bans, .. }: &Case<'_>) -> Option<Objection> {
    let commands = bans::candidates(work);
    let ban = bans
        .iter()
        .find(|ban| commands.iter().any(|(text, _)| *text == ban.command))?;
    let advice = match ban.pattern {
        Pattern::Override => "mend what makes the command fail without the override",
        Pattern::Failing | Pattern::Person => "find another way",
    };
    Some(Objection {
        why: format!(
            "{} is banned until {}: {}",
            code(&ban.command),
            ban.until.date_naive(),
            ban.cause()
        ),
        instead: format!(
            "{advice}, or ask a person to lift the ban. `check-perf guard bans` shows its evidence"
        ),
    })
}
