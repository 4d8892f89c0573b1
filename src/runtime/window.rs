//! The runtime's interface with the library, which opens and closes a window through it.
//!
//! Released libraries are compiled against this file. Add to it, and raise `source::INTERFACE`, but
//! change nothing that is there.

use std::sync::atomic::Ordering;

pub use super::counters::{Counts, Hidden};
pub use super::wrapped::{Departure, Watcher};
use super::{counters, threads, wrapped};

/// Libraries up to version 2 name this, for a request that no command makes of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn check_perf_observe(_: extern "C" fn(u64), _: u64) -> bool {
    false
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
///
/// One call opens the window, and the next closes it. The thread that opens it is left out, and its
/// stack is measured from where it counts again.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_all_counts() -> Counts {
    threads::cross_edge()
}

/// If stacks are being recorded, gives `amount` of a counter to the call that led to the present
/// hidden stretch. This and the rest came with version 3.
///
/// # Safety
/// The counter's name has `length` bytes, and is a constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn check_perf_trace(name: *const u8, length: usize, amount: u64) {
    // SAFETY: that is the caller's promise.
    counters::trace_event(unsafe { std::slice::from_raw_parts(name, length) }, amount);
}

/// The deepest that any thread's steps went in the window that has closed.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_stack_peak() -> usize {
    threads::peak_bytes()
}

/// Writes what C's allocator was asked in that window, in the order of the `native` family.
/// Returns whether this build counts that.
#[unsafe(no_mangle)]
pub extern "C" fn check_perf_native_heap(_counts: &mut [u64; 5]) -> bool {
    #[cfg(check_perf_native)]
    {
        *_counts = super::heap::C.take();
    }
    cfg!(check_perf_native)
}
