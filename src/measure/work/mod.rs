//! The library's part in counting the `work` family.
//!
//! The command builds a suite a second time for it, with `--cfg check_perf_work`. Every block of
//! every crate then counts a step, this library's too, so this module also takes the library's own
//! steps out again. In any other build, all of it is a stand-in that does nothing.

#[cfg(not(check_perf_work))]
mod absent;
#[cfg(check_perf_work)]
mod allocator;
#[cfg(check_perf_work)]
pub(crate) mod counting;
#[cfg(check_perf_work)]
mod proof;
// A crate of its own in a real build. As a module, the formatter and the linter see it too.
#[cfg(all(check_perf_work, clippy))]
pub(crate) mod runtime;

#[cfg(not(check_perf_work))]
#[cfg_attr(not(target_os = "linux"), allow(unused_imports))]
pub(crate) use absent::{Window, aligned, calibrate, enclose, hide, leave_out, prove};
#[cfg(check_perf_work)]
pub(crate) use {
    allocator::calibrate,
    counting::{Window, aligned, enclose, hide, leave_out},
    proof::prove,
};
