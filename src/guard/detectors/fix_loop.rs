//! `fix-loop`: one file edited again and again, which is how guessing looks.

use super::finding::{Facts, Finding, Severity};
use crate::display::counted;
use crate::guard::model::Settings;

pub fn find(settings: &Settings, session: &str, file: &str, edits: u32) -> Option<Finding> {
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
            "was edited {} in one session",
            counted(edits as usize, "time")
        ),
        advice,
    })
}
