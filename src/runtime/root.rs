//! The root of the runtime's own crate.

mod benchmarks;
#[cfg(check_perf_native)]
mod c_heap;
mod channel;
mod children;
mod counters;
mod entry;
mod frame;
mod heap;
mod log;
mod mappings;
mod marker;
mod memory;
mod outside;
mod pipes;
mod rust_heap;
mod seeds;
mod session;
mod settle;
mod stack;
mod threads;
mod trace;
mod tree;
mod window;
mod wrapped;

pub use window::*;
