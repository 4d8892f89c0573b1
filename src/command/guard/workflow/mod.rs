//! The workflow: one task at a time in a working tree, moved through its phases by evidence.
//!
//! [`Work`] sorts a call into activities, the `phase` rule asks whether the task's phase allows
//! them, and [`progress`] applies them to the [`Task`]. [`guide`] words what the agent is told.

mod activity;
pub mod bannable;
pub mod code;
mod file_kind;
pub mod guide;
mod known_commands;
mod phase;
pub mod progress;
pub mod source_edit;
mod task;
mod tool_command;
mod verify;
mod work;

pub use activity::Activity;
pub use file_kind::FileKind;
pub use phase::Phase;
pub use task::{Evidence, Task};
pub use work::{Work, WorkItem};

#[cfg(test)]
mod tests;
