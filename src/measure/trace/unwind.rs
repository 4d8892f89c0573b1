//! The frames on this thread's stack, from the unwinder that std already links.

/// 32-bit Arm's unwinder has another interface.
pub const SUPPORTED: bool = cfg!(any(windows, all(unix, not(target_arch = "arm"))));

/// Stacks that agree this far from the event count as one, which bounds the cost of an event.
const DEPTH: usize = 68;

/// One call in progress.
#[derive(Clone, Copy)]
pub struct Caller {
    pub return_address: usize,
    /// Whether the call comes from a walk of the stack by someone else.
    pub is_unwinder: bool,
}

/// At most [`DEPTH`] callers, innermost first.
#[cfg(all(unix, not(target_arch = "arm")))]
pub fn callers() -> Vec<Caller> {
    use std::ffi::{c_int, c_void};

    const GO_ON: c_int = 0;
    const STOP: c_int = 5;

    unsafe extern "C" {
        fn _Unwind_Backtrace(
            visit: extern "C" fn(*mut c_void, *mut c_void) -> c_int,
            state: *mut c_void,
        ) -> c_int;
        fn _Unwind_GetIP(frame: *mut c_void) -> usize;
        fn _Unwind_GetRegionStart(frame: *mut c_void) -> usize;
    }

    extern "C" fn visit(frame: *mut c_void, callers: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a live frame, and the vector that it was lent below.
        let (caller, callers) = unsafe {
            let function = _Unwind_GetRegionStart(frame);
            let caller = Caller {
                return_address: _Unwind_GetIP(frame),
                is_unwinder: function == (_Unwind_Backtrace as *const ()).addr(),
            };
            (caller, &mut *callers.cast::<Vec<Caller>>())
        };
        callers.extend((caller.return_address != 0).then_some(caller));
        if callers.len() < DEPTH { GO_ON } else { STOP }
    }

    let mut callers: Vec<Caller> = Vec::with_capacity(DEPTH);
    // SAFETY: `visit` does not unwind, and `callers` outlives the call. The result tells only why
    // the walk ended.
    unsafe { _Unwind_Backtrace(visit, (&raw mut callers).cast()) };
    callers
}

#[cfg(windows)]
pub fn callers() -> Vec<Caller> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn RtlCaptureStackBackTrace(skip: u32, room: u32, into: *mut usize, hash: *mut u32) -> u16;
    }

    let (mut addresses, no_hash) = ([0; DEPTH], std::ptr::null_mut());
    // SAFETY: there is room for `DEPTH` addresses, and the hash is optional.
    let found =
        unsafe { RtlCaptureStackBackTrace(0, DEPTH as u32, addresses.as_mut_ptr(), no_hash) };
    let caller = |return_address| Caller {
        return_address,
        is_unwinder: false,
    };
    addresses
        .into_iter()
        .take(found.into())
        .map(caller)
        .collect()
}

#[cfg(not(any(windows, all(unix, not(target_arch = "arm")))))]
pub fn callers() -> Vec<Caller> {
    Vec::new()
}
