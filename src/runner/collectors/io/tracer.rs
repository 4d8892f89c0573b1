//! Runs a process under `ptrace`, and hands each of its threads' system calls to a tally.
//!
//! The processes that it starts are not followed, and run at full speed.

use std::collections::HashMap;
use std::ffi::{c_int, c_long};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::tally::{Reaction, SystemCall, Tally};
use crate::measure::io::SIGURG;
use crate::runner::child::{self, Ended, Error, Limits};
use crate::runner::interrupt::ProcessGroup;

const TRACEME: c_long = 0;
const PEEKDATA: c_long = 2;
const POKEDATA: c_long = 5;
const SYSCALL: c_long = 24;
const SETOPTIONS: c_long = 0x4200;
const GET_SYSCALL_INFO: c_long = 0x420e;

/// The kernel's `ptrace_syscall_info`.
#[repr(C)]
#[derive(Default)]
struct CallInfo {
    /// 1 as a call begins, and 2 as it returns.
    stage: u8,
    architecture: u32,
    registers: [u64; 2],
    /// The call's number as it begins, and its result as it returns.
    first: i64,
    arguments: [u64; 6],
}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Ended, Error> {
    // SAFETY: between fork and exec, this makes one system call and allocates nothing.
    unsafe { command.pre_exec(|| ptrace(TRACEME, 0, 0, 0)) };
    child::supervise(command, timeout, wait).map_err(|error| match error {
        Error::Io(cause) => Error::Untraceable(cause),
        other => other,
    })
}

/// This thread is the tracer and must keep waiting, so another one looks at the limits.
fn wait(group: &mut ProcessGroup, limits: &Limits<'_>) -> Result<ExitStatus, Error> {
    let process = group.child.id() as i32;
    // SAFETY: the process has not been reaped, so the number is still its own.
    let kill = move || unsafe {
        libc::kill(process, libc::SIGKILL);
    };
    std::thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        let watchdog = scope.spawn(move || {
            while ended.recv_timeout(child::TICK) == Err(RecvTimeoutError::Timeout) {
                limits.check().inspect_err(|_| kill())?;
            }
            limits.check()
        });
        let mut tracer = Tracer::default();
        let mut failure = None;
        let status = loop {
            let (thread, status) = next_stop()?;
            if !libc::WIFSTOPPED(status) {
                tracer.calls.remove(&thread);
                if thread == process {
                    break ExitStatus::from_raw(status);
                }
            } else if let Err(error) = tracer.resume(process, thread, status)
                // A thread can be killed while it is stopped, as when another one exits.
                && error.raw_os_error() != Some(libc::ESRCH)
            {
                failure = Some(error);
                kill();
            }
        };
        drop(running);
        watchdog
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        failure.map_or(Ok(status), |error| Err(error.into()))
    })
}

#[derive(Default)]
struct Tracer {
    /// Each thread that has been seen, with the call that it is in.
    calls: HashMap<i32, Option<SystemCall>>,
    tally: Tally,
}

impl Tracer {
    /// Deals with the reason why `thread` has stopped, and lets it run to its next stop.
    fn resume(&mut self, process: i32, thread: i32, status: c_int) -> io::Result<()> {
        let mut signal = 0;
        match self.calls.get_mut(&thread) {
            // The first stop is the tracer's own doing: the program's start, or a new thread.
            None => {
                self.calls.insert(thread, None);
                let options = libc::PTRACE_O_TRACESYSGOOD
                    | libc::PTRACE_O_TRACECLONE
                    | libc::PTRACE_O_TRACEEXEC
                    | libc::PTRACE_O_EXITKILL;
                ptrace(SETOPTIONS, thread, 0, options as u64)?;
            }
            Some(call) if libc::WSTOPSIG(status) == libc::SIGTRAP | 0x80 => {
                let mut info = CallInfo::default();
                let address = (&raw mut info).expose_provenance() as u64;
                ptrace(
                    GET_SYSCALL_INFO,
                    thread,
                    size_of::<CallInfo>() as u64,
                    address,
                )?;
                if info.stage == 1 {
                    *call = Some(SystemCall {
                        number: info.first,
                        arguments: info.arguments,
                        result: 0,
                    });
                } else if let Some(mut call) = call.take() {
                    call.result = info.first;
                    let reaction = self
                        .tally
                        .note(thread, &call, |address| peek(thread, address))?;
                    react(process, thread, reaction)?;
                }
            }
            // An event of `ptrace`'s own, and not a signal for the program.
            Some(_) if status >> 16 != 0 => {}
            Some(_) => signal = libc::WSTOPSIG(status),
        }
        ptrace(SYSCALL, thread, 0, signal as u64)
    }
}

fn react(process: i32, thread: i32, reaction: Reaction) -> io::Result<()> {
    match reaction {
        Reaction::Nothing => Ok(()),
        Reaction::Answer(address, answer) => {
            let mut words = (address..).step_by(8).zip(answer);
            words.try_for_each(|(address, word)| ptrace(POKEDATA, thread, address, word))
        }
        Reaction::Signal => {
            // SAFETY: it takes no pointer.
            succeeded(unsafe { libc::syscall(libc::SYS_tgkill, process, thread, SIGURG) })
        }
    }
}

/// Waits for a thread that this one traces to stop or end.
fn next_stop() -> io::Result<(i32, c_int)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` is live. Other threads of ours have children of their own, which
        // `__WNOTHREAD` leaves to them.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
        match succeeded(thread.into()) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result.map(|()| (thread, status)),
        }
    }
}

fn peek(thread: i32, address: u64) -> io::Result<u64> {
    let mut word = 0_u64;
    ptrace(
        PEEKDATA,
        thread,
        address,
        (&raw mut word).expose_provenance() as u64,
    )?;
    Ok(word)
}

/// The system call itself, since C libraries differ in how they wrap it.
fn ptrace(request: c_long, thread: i32, address: u64, data: u64) -> io::Result<()> {
    // SAFETY: the two requests here that write to this process are given room for what they write.
    succeeded(unsafe {
        libc::syscall(
            libc::SYS_ptrace,
            request,
            c_long::from(thread),
            address,
            data,
        )
    })
}

fn succeeded(result: c_long) -> io::Result<()> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
