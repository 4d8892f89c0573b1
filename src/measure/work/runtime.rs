//! The runtime's interface, which the command supplies in the build that counts steps.

// The command of release 0.1.1 takes this file for the runtime itself, and compiles it alone.
#[cfg(not(check_perf_work))]
compile_error!(
    "this check-perf command is too old to count steps with the project's check-perf library: \
     run `cargo install check-perf`"
);

#[cfg(all(check_perf_work, not(clippy)))]
pub use check_perf_steps::*;

#[cfg(all(check_perf_work, clippy))]
pub use crate::runtime::window::*;

/// If the command has asked for stacks, gives `amount` of a counter to the call that led to the
/// hidden stretch that this thread is in.
#[cfg(check_perf_work)]
#[inline(always)]
pub fn trace(counter: &'static str, amount: u64) {
    // SAFETY: the name is a constant of that length.
    unsafe { check_perf_trace(counter.as_ptr(), counter.len(), amount) };
}
