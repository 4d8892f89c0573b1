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
