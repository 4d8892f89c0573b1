//! The root of the runtime's own crate.

mod counters;
mod frame;
#[cfg(check_perf_native)]
mod heap;
mod memory;
mod stack;
mod threads;
mod trace;
mod tree;
mod window;
mod wrapped;

pub use window::*;
