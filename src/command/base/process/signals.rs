//! The signals that ask a command to end.

use std::io;

use rustix::process::Signal;
use signal_hook::iterator::Signals;

pub const STOPPING: [Signal; 4] = [Signal::HUP, Signal::INT, Signal::QUIT, Signal::TERM];

/// Queues the [`STOPPING`] signals and `others`. One that was ignored, as by `nohup`, stays ignored.
pub fn queue(others: &[Signal]) -> io::Result<Signals> {
    let all = STOPPING.iter().chain(others).map(|signal| signal.as_raw());
    Signals::new(all.filter(|&signal| !is_ignored(signal)))
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
