//! The guard: a hook that holds a coding agent to the project's rules.
//!
//! Each module below uses only those that follow it:
//!
//! - [`hook`] takes one event and gives one answer.
//! - [`clients`] knows each agent client: its events, tools, answers and settings files.
//! - [`state`] keeps the journal, and what is worked out from it.
//! - [`rules`] refuse calls, and [`detectors`] notice trouble. Neither does any I/O.
//! - [`workflow`] moves a task through its phases.
//! - [`model`] has the data that all of those share: event, call, project and settings.
//! - [`paths`] resolves paths and matches patterns.
//! - [`wording`] quotes an agent's words in messages.

pub mod clients;
pub mod detectors;
#[cfg(test)]
mod fixture;
pub mod hook;
pub mod model;
pub mod paths;
pub mod rules;
pub mod state;
pub mod wording;
pub mod workflow;

pub use clients::{forbids_update, in_agent_shell};
pub use model::Settings;
