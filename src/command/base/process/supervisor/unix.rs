//! The supervisor on Unix, which passes signals on and ends what a command leaves behind.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::io::Errno;
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::iterator::Signals;

use super::terms::{Ending, Error, Kind};
use crate::command::base::process::signals::{self, STOPPING};

/// How long a command has to end after a signal that asks it to.
const GRACE: Duration = Duration::from_secs(10);
/// How long a tidy command has to end once it is past its limit.
const LATE_GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

/// Runs commands and ends what they leave behind. While one exists, signals are queued for it and
/// do not end this process, so that its owner can always clean up.
pub struct Supervisor {
    signals: Signals,
    /// Children from before `exec`, such as the `tee` of `> >(tee log)`. They are not ours to end.
    inherited: Vec<Pid>,
}

impl Supervisor {
    pub fn new() -> Result<Self, Error> {
        // An orphan comes to this process instead of init, even from a session of its own.
        #[cfg(target_os = "linux")]
        process::set_child_subreaper(Some(process::getpid())).map_err(io::Error::from)?;
        Ok(Self {
            signals: signals::queue(&[Signal::USR1, Signal::USR2])?,
            inherited: children(process::getpid()),
        })
    }

    /// Runs `command` to its end, or ends it at `limit`.
    pub fn run(
        &mut self,
        command: &mut Command,
        kind: Kind,
        limit: Option<Duration>,
    ) -> Result<Ending, Error> {
        if self.signals.pending().next().is_some() {
            return Err(Error::Interrupted);
        }
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe {
            command.pre_exec(move || {
                process::setsid()?;
                #[cfg(target_os = "linux")]
                process::set_parent_process_death_signal(Some(last_word(kind)))?;
                Ok(())
            });
        }
        let child = command.spawn().map_err(|cause| Error::Start {
            program: command.get_program().to_owned(),
            cause,
        })?;
        let leader = Pid::from_child(&child);
        let ending = self.wait(leader, kind, limit);
        if kind == Kind::Tidy {
            if !matches!(ending, Ok(Ending { is_late: false, .. })) {
                sent(process::kill_process_group(leader, Signal::KILL))?;
            }
            return Ok(ending?);
        }
        let strays = self.end_all(leader)?;
        Ok(Ending {
            // The sandbox's own first process may be the last to go.
            strays: if kind == Kind::Sandbox { 0 } else { strays },
            ..ending?
        })
    }

    fn wait(&mut self, leader: Pid, kind: Kind, limit: Option<Duration>) -> io::Result<Ending> {
        let limit = limit.map(|limit| Instant::now() + limit);
        let (mut deadline, mut stopped_by, mut is_late) = (None, None, false);
        loop {
            while let Some((pid, status)) = process::wait(WaitOptions::NOHANG)? {
                if pid == leader {
                    let signalled = status.terminating_signal().map(|signal| 128 + signal);
                    let code = status.exit_status().or(signalled);
                    return Ok(Ending {
                        code: code.map_or(u8::MAX, |code| code as u8),
                        is_late,
                        stopped_by,
                        strays: 0,
                    });
                }
            }
            for signal in self.signals.pending().filter_map(Signal::from_named_raw) {
                let groups = if kind == Kind::Sandbox {
                    children(leader)
                } else {
                    vec![leader]
                };
                for group in groups {
                    sent(process::kill_process_group(group, signal))?;
                }
                if STOPPING.contains(&signal) && stopped_by.is_none() {
                    stopped_by = Some(signal.as_raw());
                    deadline = Some(Instant::now() + GRACE);
                }
            }
            if !is_late && limit.is_some_and(|limit| Instant::now() >= limit) {
                sent(process::kill_process_group(leader, last_word(kind)))?;
                (deadline, is_late) = (Some(Instant::now() + LATE_GRACE), true);
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                sent(process::kill_process_group(leader, Signal::KILL))?;
            }
            thread::sleep(POLL);
        }
    }

    /// Kills every process that the command left behind, and returns how many. The children of each
    /// become ours when it dies, so this repeats until there are none.
    fn end_all(&self, leader: Pid) -> io::Result<usize> {
        let (mut spared, mut ended) = (self.inherited.clone(), 0);
        loop {
            let mut strays = children(process::getpid());
            strays.retain(|pid| !spared.contains(pid));
            if strays.is_empty() {
                // Without /proc no child is found, and only the process group can be killed.
                sent(process::kill_process_group(leader, Signal::KILL))?;
                return Ok(ended);
            }
            for stray in strays {
                if !sent(process::kill_process(stray, Signal::KILL))? {
                    spared.push(stray);
                } else if let Some((_, status)) =
                    process::waitpid(Some(stray), WaitOptions::empty())?
                {
                    ended += usize::from(status.signaled());
                }
            }
        }
    }
}

/// The signal that ends a command at its limit, or when this process is killed.
fn last_word(kind: Kind) -> Signal {
    match kind {
        Kind::Tidy => Signal::TERM,
        Kind::Foreign | Kind::Sandbox => Signal::KILL,
    }
}

/// Whether a signal was sent. Its target may be gone, or another user's.
fn sent(result: rustix::io::Result<()>) -> io::Result<bool> {
    match result {
        Ok(()) => Ok(true),
        Err(Errno::SRCH | Errno::PERM) => Ok(false),
        Err(cause) => Err(cause.into()),
    }
}

/// The children that /proc shows. A process that ends meanwhile is left out.
fn children(parent: Pid) -> Vec<Pid> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let child = |entry: fs::DirEntry| {
        let own = pid(entry.file_name().to_str()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        // The state and the parent follow the program's name, which may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        let field = stat.rsplit_once(')')?.1.split_whitespace().nth(1)?;
        (pid(field)? == parent).then_some(own)
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(child).collect()
}
