//! Notices a `fork` inside the window. The child counts in its own copy of the tallies, so its
//! work would vanish from the result.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static FORKED: AtomicBool = AtomicBool::new(false);

/// Starts watching. Returns false if the system refuses.
#[cfg(unix)]
pub fn watch() -> bool {
    type Handler = Option<extern "C" fn()>;
    unsafe extern "C" {
        fn pthread_atfork(before: Handler, parent: Handler, child: Handler) -> std::ffi::c_int;
    }
    extern "C" fn note() {
        FORKED.store(true, Relaxed);
    }
    // SAFETY: the handler only stores to an atomic, which is safe at any point of a fork.
    unsafe { pthread_atfork(Some(note), None, None) == 0 }
}

#[cfg(not(unix))]
pub fn watch() -> bool {
    true
}

pub fn happened() -> bool {
    FORKED.load(Relaxed)
}
