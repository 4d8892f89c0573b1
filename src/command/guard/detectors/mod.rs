//! Detectors: signs of trouble that are told to the agent and the person, and never block.

mod finding;
pub mod fix_loop;
pub mod memory_drift;

pub use finding::{Facts, Finding};

use crate::command::guard::model::{BudgetedFile, Settings};

/// An edit that has just been made, with all that a detector may look at.
pub struct Edited<'a> {
    pub file: &'a str,
    pub session: Option<&'a str>,
    /// The number of the session's attempt at the file, if this edit began a new one.
    pub new_attempt: Option<u32>,
    pub budgeted: Option<BudgetedFile>,
}

/// The findings that the agent is told of after an edit.
pub fn after_edit(settings: &Settings, edited: &Edited<'_>) -> Vec<Finding> {
    let Edited {
        file,
        session,
        new_attempt,
        budgeted,
    } = edited;
    let looping = session
        .zip(*new_attempt)
        .and_then(|(session, attempt)| fix_loop::for_agent(settings, session, file, attempt));
    let drifting = budgeted
        .iter()
        .flat_map(|budgeted| memory_drift::find(file, budgeted));
    looping.into_iter().chain(drifting).collect()
}
