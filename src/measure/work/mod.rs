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
#[cfg(any(check_perf_work, test))]
mod mappings;
#[cfg(check_perf_work)]
mod outside;
#[cfg(check_perf_work)]
mod proof;
#[cfg(check_perf_work)]
pub(crate) mod runtime;

#[cfg(not(check_perf_work))]
#[cfg_attr(not(target_os = "linux"), allow(unused_imports))]
pub(crate) use absent::{Window, aligned, calibrate, enclose, hide, leave_out, not_counted, prove};
#[cfg(check_perf_work)]
pub(crate) use {
    counting::{Window, aligned, calibrate, enclose, hide, leave_out},
    outside::not_counted,
    proof::prove,
};
