//! The system call through which the library and the command that watches it talk.

use std::ffi::{c_int, c_ulong};

/// A marker is `prctl(PR_GET_DUMPABLE, MAGIC, request, &mut answer, detail)`. The kernel ignores
/// all but the first argument.
pub const PR_GET_DUMPABLE: c_int = 3;
pub const MAGIC: c_ulong = 0x6370_696f;
/// The signal that the command sends a thread after each counted call, when stacks are wanted.
pub const SIGURG: c_int = 23;

/// The counts in their family's order, and then how many threads took part, plus one. That last
/// word stays 0 if no command is watching.
pub type Answer = [u64; 7];

/// What a marker asks of the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Open = 1,
    /// Open, and signal each thread after each of its counted calls.
    OpenTraced = 2,
    /// Close, and answer with all that was counted.
    Close = 3,
    /// Stop counting this thread's calls. Such requests nest.
    LeaveOut = 4,
    CountAgain = 5,
    /// Leave this thread out, and answer with what it has counted since it last asked.
    Take = 6,
    /// Count no call of this thread's while the word at the address `detail` is not 0.
    HeedFlag = 7,
}

pub fn mark(request: Request) -> Answer {
    mark_with(request, 0)
}

#[cfg(target_os = "linux")]
pub fn mark_with(request: Request, detail: usize) -> Answer {
    unsafe extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
    }
    let mut answer = Answer::default();
    // SAFETY: this option changes nothing. The command writes at most one `Answer`.
    unsafe {
        prctl(
            PR_GET_DUMPABLE,
            MAGIC,
            request as c_ulong,
            &raw mut answer,
            detail,
        )
    };
    answer
}

#[cfg(not(target_os = "linux"))]
pub fn mark_with(_: Request, _: usize) -> Answer {
    Answer::default()
}
