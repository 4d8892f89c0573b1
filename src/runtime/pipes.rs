//! Makes a pipe to a child process give the same pieces in every run.
//!
//! The scheduler would decide how much a child has written when its parent reads, and how much it
//! has read when its parent writes. So inside a window, the parent first lets its children come to rest.

use std::ffi::{c_int, c_short, c_ulong};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::children::HAS_CHILDREN;
use super::counters::{self, unseen};
use super::settle;
use super::wrapped::{Any, wrap};

/// C's `struct pollfd`.
#[repr(C)]
struct Awaited(c_int, c_short, c_short);

unsafe extern "C" {
    fn fcntl(file: c_int, command: c_int, ...) -> c_int;
    fn __errno_location() -> *mut c_int;
}

/// Set once a child has never come to rest, so that it is not waited for at each call.
static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

/// Runs `wait`, and then lets the children come to rest if it says so.
#[inline(always)]
fn before_call(wait: impl FnOnce() -> bool) {
    let is_wanted = HAS_CHILDREN.load(Relaxed) && !HAS_GIVEN_UP.load(Relaxed);
    if is_wanted && counters::is_open() && counters::is_counting() {
        // SAFETY: it is this thread's `errno`, which a call that succeeds must leave as it is.
        unseen(|| unsafe {
            let error = *__errno_location();
            if wait() && !settle::wait_for_children() {
                HAS_GIVEN_UP.store(true, Relaxed);
            }
            *__errno_location() = error;
        });
    }
}

fn is_pipe(file: c_int) -> bool {
    const F_GETPIPE_SZ: c_int = 1032;
    // SAFETY: this takes no pointer.
    unsafe { fcntl(file, F_GETPIPE_SZ) > 0 }
}

wrap! {
    fn __wrap_poll / __real_poll(all: Any, count: c_ulong, timeout: c_int) -> c_int {
        let mut left = timeout;
        before_call(|| {
            let ready = __real_poll(all, count, timeout);
            left = if ready == 0 { 0 } else { timeout };
            ready > 0
        });
        __real_poll(all, count, left)
    }
    fn __wrap_read / __real_read(file: c_int, into: Any, length: usize) -> isize {
        const F_GETFL: c_int = 3;
        const O_NONBLOCK: c_int = 0o4000;
        const POLLIN: c_short = 1;
        before_call(|| {
            if is_pipe(file) && length > 0 && fcntl(file, F_GETFL) & O_NONBLOCK == 0 {
                __real_poll(std::ptr::from_mut(&mut Awaited(file, POLLIN, 0)).cast(), 1, -1);
            }
            is_pipe(file)
        });
        __real_read(file, into, length)
    }
    fn __wrap_write / __real_write(file: c_int, from: Any, length: usize) -> isize {
        before_call(|| is_pipe(file));
        __real_write(file, from, length)
    }
}
