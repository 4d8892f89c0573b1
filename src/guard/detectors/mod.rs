//! Detectors: signs of trouble that are told to the agent and the person, and never block.

mod finding;
pub mod fix_loop;
pub mod memory_drift;

pub use finding::{Facts, Finding};

use crate::guard::model::{BudgetedFile, Settings};

/// An edit that has just been made, with all that a detector may look at.
pub struct Edited<'a> {
    pub file: &'a str,
    pub session: Option<&'a str>,
    /// How often the session has edited the file, this time included.
    pub edits: u32,
    pub budgeted: Option<BudgetedFile>,
}

pub fn after_edit(settings: &Settings, edited: &Edited<'_>) -> Vec<Finding> {
    let Edited {
        file,
        session,
        edits,
        budgeted,
    } = edited;
    let looping = session.and_then(|session| fix_loop::find(settings, session, file, *edits));
    let drifting = budgeted
        .iter()
        .flat_map(|budgeted| memory_drift::find(file, budgeted));
    looping.into_iter().chain(drifting).collect()
}
