//! The root of the runtime's own crate.

mod counters;
mod threads;
mod window;
mod wrapped;

pub use window::*;
