//! The return addresses on this thread's stack, from the unwinder that std already links.

/// 32-bit Arm's unwinder has another interface.
pub const SUPPORTED: bool = cfg!(any(windows, all(unix, not(target_arch = "arm"))));

/// Stacks that agree this far from the event count as one, which bounds the cost of an event.
const DEPTH: usize = 64;

/// Innermost first, and each address once: or else a recursive function with two calls of itself
/// would have a stack of its own for every allocation.
pub fn return_addresses() -> Vec<usize> {
    let mut walk = Walk {
        addresses: [0; DEPTH],
        length: 0,
    };
    fill(&mut walk);
    let mut distinct = Vec::with_capacity(walk.length + 1);
    for address in &walk.addresses[..walk.length] {
        if !distinct.contains(address) {
            distinct.push(*address);
        }
    }
    distinct
}

struct Walk {
    addresses: [usize; DEPTH],
    length: usize,
}

#[cfg(all(unix, not(target_arch = "arm")))]
fn fill(walk: &mut Walk) {
    use std::ffi::{c_int, c_void};

    const GO_ON: c_int = 0;
    const STOP: c_int = 5;

    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
            state: *mut c_void,
        ) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    }

    extern "C" fn visit(frame: *mut c_void, walk: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a live frame, and the `Walk` that it was lent below.
        let (address, walk) = unsafe { (_Unwind_GetIP(frame), &mut *walk.cast::<Walk>()) };
        walk.addresses[walk.length] = address;
        walk.length += 1;
        if walk.length < DEPTH { GO_ON } else { STOP }
    }

    // SAFETY: `visit` does not unwind, and `walk` outlives the call. The result tells only why the
    // walk ended.
    unsafe { _Unwind_Backtrace(visit, std::ptr::from_mut(walk).cast()) };
}

#[cfg(windows)]
fn fill(walk: &mut Walk) {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn RtlCaptureStackBackTrace(skip: u32, room: u32, into: *mut usize, hash: *mut u32) -> u16;
    }

    let into = walk.addresses.as_mut_ptr();
    // SAFETY: there is room for `DEPTH` addresses, and the hash is optional.
    walk.length =
        unsafe { RtlCaptureStackBackTrace(0, DEPTH as u32, into, std::ptr::null_mut()) }.into();
}

#[cfg(not(any(windows, all(unix, not(target_arch = "arm")))))]
fn fill(_: &mut Walk) {}
