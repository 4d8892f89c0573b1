//! The workflow: one task at a time in a working tree, moved through its phases by evidence.

mod phase;
mod task;

pub use phase::Phase;
pub use task::{Evidence, Task};
