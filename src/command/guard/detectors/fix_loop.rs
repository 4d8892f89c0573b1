//! `fix-loop`: one file edited again and again, which is how guessing looks.
//!
//! Most runs of edits are ordinary work. So only attempts count, which are edits with a failed
//! command between them, and only those since the user's last prompt.

use super::finding::{Facts, Finding, Severity};
use crate::command::base::display::counted;
use crate::command::guard::model::Settings;

/// The finding for the edit that begins a session's attempt number `attempt` at `file`. Only the
/// attempt that reaches a level has one, so each level is told once.
pub fn for_agent(settings: &Settings, session: &str, file: &str, attempt: u32) -> Option<Finding> {
    let levels = &settings.fix_loop;
    finding(settings, session, file, attempt)
        .filter(|_| [levels.warn, levels.critical].contains(&attempt))
}

/// The finding for a session that has made `edits` attempts at `file`.
pub fn finding(settings: &Settings, session: &str, file: &str, edits: u32) -> Option<Finding> {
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
            "was edited {}, with a failed command before each new try",
            counted(edits as usize, "time")
        ),
        advice,
    })
}
