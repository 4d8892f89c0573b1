//! The root of the runtime for timing.

mod channel;
mod log;
mod memory;
mod timed;
