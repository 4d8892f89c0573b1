//! The workflow: one task at a time in a working tree, moved through its phases by evidence.

pub mod bannable;
pub mod guide;
mod inline_test;
mod kind;
mod phase;
pub mod progress;
mod task;
mod work;

pub use kind::Kind;
pub use phase::Phase;
pub use task::{Evidence, Task};
pub use work::{Deed, Work, WorkItem};

#[cfg(test)]
mod tests;
