//! The guard: a hook that holds a coding agent to the project's rules.

pub mod clients;
pub mod detectors;
#[cfg(test)]
mod fixture;
pub mod hook;
pub mod model;
pub mod paths;
pub mod rules;
pub mod shell;
pub mod state;
pub mod unattended;
pub mod wording;
pub mod workflow;

pub use clients::{forbids_update, in_agent_shell};
pub use model::Settings;
