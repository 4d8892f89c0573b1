//! The runtime's interface with the library, which opens and closes a window through it.
//!
//! Released libraries are compiled against this file. Add to it, and raise `source::INTERFACE`, but
//! change nothing that is there.

use std::sync::atomic::Ordering;

pub use super::counters::{Counts, Hidden, Observer};
pub use super::wrapped::{Departure, Watcher};
use super::{counters, threads, wrapped};

/// Has `observer` told of samples and bulk calls, on every thread. Returns whether this build can.
///
/// # Safety
/// It is called at most once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn check_perf_observe(observer: Observer, stride: u64) -> bool {
    // SAFETY: the caller's promise is the one that is needed.
    unsafe { counters::set_observer(observer, stride) };
    cfg!(check_perf_sampling)
}

/// Has `watcher` told of each [`Departure`], on every thread. It came with version 2.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_watch(watcher: Watcher) {
    wrapped::WATCHER.store(watcher as *mut (), Ordering::Release);
}

/// Begins a short stretch of the harness's own code, in which nothing on this thread counts.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_hide() -> Hidden {
    counters::hide()
}

/// Ends that stretch, and takes back the `entry` steps that led to its beginning.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_show(hidden: Hidden, entry: u64) {
    counters::show(hidden, entry);
}

/// As `check_perf_hide`, for a stretch that may last beyond the window: other threads that add up
/// the counts in the meantime find this one's as they were, less `entry` steps.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_leave_out(entry: u64) {
    threads::leave_out(entry);
}

/// Ends what `check_perf_leave_out` began.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_count_again() {
    threads::count_again();
}

/// What this thread has counted so far.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_own_counts() -> Counts {
    Counts::own()
}

/// Whether the process has started a thread.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_has_had_threads() -> bool {
    threads::HAS_HAD_THREADS.load(Ordering::Relaxed)
}

/// What all threads have counted so far. It is exact for those that are at rest or left out.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_all_counts() -> Counts {
    threads::all_counts()
}
