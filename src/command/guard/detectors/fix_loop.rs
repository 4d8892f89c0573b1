//! `fix-loop`: one file edited again and again, which is how guessing looks.
//!
//! Most runs of edits are ordinary work. So the agent hears only of attempts, which are edits with
//! a failed command between them. A person's report counts every edit.

use super::finding::{Facts, Finding, Severity};
use crate::command::base::display::counted;
use crate::command::guard::model::Settings;

/// The finding for the edit that begins a session's attempt number `attempt` at `file`. Only the
/// attempt that reaches a level has one, so each level is told once.
pub fn for_agent(settings: &Settings, session: &str, file: &str, attempt: u32) -> Option<Finding> {
    let levels = &settings.fix_loop;
    if ![levels.warn, levels.critical].contains(&attempt) {
        return None;
    }
    let circumstance = ", with a failed command before each new try";
    finding(settings, session, file, attempt, circumstance)
}

/// The finding for a session that made `edits` edits of `file` in all.
pub fn for_report(settings: &Settings, session: &str, file: &str, edits: u32) -> Option<Finding> {
    finding(settings, session, file, edits, " in one session")
}

fn finding(
    settings: &Settings,
    session: &str,
    file: &str,
    edits: u32,
    circumstance: &str,
) -> Option<Finding> {
    let (severity, advice) = if edits >= settings.fix_loop.critical {
        (
            Severity::Critical,
            "If these were attempts at one fix, stop editing. State the cause and the evidence for it, or ask the user.",
        )
    } else if edits >= settings.fix_loop.warn {
        (
            Severity::Warning,
            "If these were attempts at one fix, find the cause before you edit it again.",
        )
    } else {
        return None;
    };
    Some(Finding {
        detector: "fix-loop",
        severity,
        file: file.to_owned(),
        facts: Facts::Edits {
            session: session.to_owned(),
            edits,
        },
        message: format!(
            "was edited {}{circumstance}",
            counted(edits as usize, "time")
        ),
        advice,
    })
}
