//! Detectors: signs of trouble that are told to the agent and the person, and never block.

mod finding;
pub mod fix_loop;
pub mod memory_drift;

pub use finding::{Facts, Finding};
