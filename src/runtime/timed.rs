//! The runtime for timing: what a patched harness calls in the project's own optimised
//! build, where nothing is counted. `hooks/glue.rs` says what each function is for.
//!
//! It is linked after any whole-program optimisation, so it calls none of std's compiled code.

use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::channel::{entry, header, job};
use super::{log, memory};

/// A benchmark is repeated for this many nanoseconds, or this many times.
const ENOUGH: u64 = 10_000_000;
const MOST: u64 = 20_000;

/// A process times one benchmark, on one thread at a time.
static FIRST_START: AtomicU64 = AtomicU64::new(0);
static START: AtomicU64 = AtomicU64::new(0);
static ITERATIONS: AtomicU64 = AtomicU64::new(0);

fn now() -> u64 {
    const CLOCK_MONOTONIC: c_int = 1;
    unsafe extern "C" {
        fn clock_gettime(which: c_int, time: *mut std::ffi::c_void) -> c_int;
    }
    let mut time: [c_long; 2] = [0; 2];
    // SAFETY: there is room for the two numbers.
    unsafe { clock_gettime(CLOCK_MONOTONIC, time.as_mut_ptr().cast()) };
    (time[0] as u64)
        .wrapping_mul(1_000_000_000)
        .wrapping_add(time[1] as u64)
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub unsafe extern "C" fn check_perf_begin(name: *const u8, length: usize) -> bool {
    if !log::open(0) {
        memory::give_up("this program was built to be timed by check-perf\n");
    }
    // SAFETY: the glue passes a string.
    let name = unsafe { std::slice::from_raw_parts(name, length) };
    log::add(entry::MET, name);
    let is_wanted = log::warm_up_of(name).is_some();
    if is_wanted {
        log::add_words(entry::BEGUN, &[log::end_of_errors()]);
    }
    is_wanted
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_end(has_passed: bool) {
    log::add_words(
        entry::ENDED,
        &[u64::from(!has_passed) << 8, log::end_of_errors()],
    );
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_boundary() {}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_wants_tests() -> bool {
    log::open(0) && log::word(header::JOB).load(Relaxed) == job::TESTS
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_again(_: u64) -> bool {
    let done = ITERATIONS.fetch_add(1, Relaxed);
    if done == 0 {
        FIRST_START.store(now(), Relaxed);
        return true;
    }
    // A test need not pass twice.
    let is_test = log::word(header::JOB).load(Relaxed) == job::TESTS;
    let goes_on = !is_test && done < MOST && now().wrapping_sub(FIRST_START.load(Relaxed)) < ENOUGH;
    if !goes_on {
        ITERATIONS.store(0, Relaxed);
    }
    goes_on
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_open() {
    START.store(now(), Relaxed);
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_open_at_clock() {
    check_perf_open();
}

#[cfg_attr(not(clippy), unsafe(no_mangle))]
pub extern "C" fn check_perf_close() {
    // The second reading tells what a reading itself takes.
    let (end, later) = (now(), now());
    let taken = end.wrapping_sub(START.load(Relaxed));
    log::add_words(
        entry::TIMED,
        &[taken.saturating_sub(later.wrapping_sub(end))],
    );
}
