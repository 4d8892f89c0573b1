//! The library's part in counting the `io` family.
//!
//! The command watches the scenario's system calls from outside, as a debugger would. The library
//! tells it where the window is by a system call that does nothing else, a *marker*, and the
//! command answers by writing the counts into this process.

#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

use std::ffi::{c_int, c_ulong};

use super::family::IO;
use super::misuse::Fault;
use super::protocol::{self, Collecting};
use super::totals::Totals;
use super::{settle, trace};

/// A marker is `prctl(PR_GET_DUMPABLE, MAGIC, request, &mut answer)`. The kernel ignores all but
/// the first argument.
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
}

#[cfg(target_os = "linux")]
fn mark(request: Request) -> Answer {
    unsafe extern "C" {
        fn prctl(option: c_int, ...) -> c_int;
    }
    let mut answer = Answer::default();
    // SAFETY: this option changes nothing. The command writes at most one `Answer`.
    unsafe { prctl(PR_GET_DUMPABLE, MAGIC, request as c_ulong, &raw mut answer) };
    answer
}

#[cfg(not(target_os = "linux"))]
fn mark(_: Request) -> Answer {
    Answer::default()
}

/// While this lives, the calling thread's I/O is not counted.
pub struct LeftOut(());

impl LeftOut {
    /// Costs nothing in a process that counts no I/O.
    pub fn new() -> Option<Self> {
        (protocol::collecting() == Some(Collecting::Io)).then(|| {
            mark(Request::LeaveOut);
            Self(())
        })
    }
}

impl Drop for LeftOut {
    fn drop(&mut self) {
        mark(Request::CountAgain);
    }
}

/// Opens the window, once the other threads are at rest.
pub fn open(traced: bool) -> Result<(), Fault> {
    if traced {
        record_stacks_on_signal();
    }
    settle::wait_for_other_threads();
    match mark(if traced {
        Request::OpenTraced
    } else {
        Request::Open
    }) {
        [.., 0] => Err(Fault::Uncollectable(
            "the command is not watching its system calls",
        )),
        _ => Ok(()),
    }
}

pub fn close() -> Totals {
    mark(Request::LeaveOut);
    settle::wait_for_other_threads();
    let [counts @ .., threads] = mark(Request::Close);
    Totals {
        counters: IO.names().zip(counts.map(u128::from)).collect(),
        small_bytes: None,
        threads: threads.saturating_sub(1) as usize,
        stacks: trace::finish(),
    }
}

/// The signal arrives as a system call returns, and so on the stack of the code that made it.
fn record_stacks_on_signal() {
    unsafe extern "C" {
        fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    }
    extern "C" fn handle(_: c_int) {
        let [counts @ .., _] = mark(Request::Take);
        trace::record(trace::Event::Io(counts), &|| {});
        mark(Request::CountAgain);
    }
    if cfg!(target_os = "linux") {
        // SAFETY: the handler allocates and locks, which is sound because the signal never
        // interrupts a thread at any other point than the end of an I/O call.
        unsafe { signal(SIGURG, handle) };
    }
}
