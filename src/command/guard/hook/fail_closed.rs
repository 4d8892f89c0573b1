//! Ending the hook with a refusal when it cannot end by itself: after a panic, when memory or
//! stack runs out, and at its deadline. The client runs the call after any other ending.

use std::io::Write;
use std::sync::atomic::{AtomicU8, Ordering};
use std::time::Duration;

use crate::command::guard::rules::FAIL_CLOSED;
use crate::command::guard::wording::code;

/// The exit status that blocks a call.
pub const REFUSED: u8 = 2;

/// The exit status after which a client warns the person, and goes on.
const WARNED: u8 = 1;

const DEADLINE: Duration = Duration::from_secs(5);
/// The refusal at the deadline. It is a constant because a signal handler may not format text.
const LATE: &str = "blocked by fail-closed: the guard reached no decision within 5 s. Instead: try again. If that fails too, tell a person: something may hold the lock on .check-perf/journal.jsonl.\n";

const UNCHECKED: &str =
    "check-perf guard: The gate could not run, so the counts were not checked. Run `check-perf`.\n";

static STATUS: AtomicU8 = AtomicU8::new(REFUSED);

/// Installs the panic hook and starts the deadline. From here on, a panic, an abort or the
/// deadline ends the process with a refusal.
pub fn arm() {
    std::panic::set_hook(Box::new(|panic| {
        let message = format!(
            "blocked by {FAIL_CLOSED}: the guard has a fault: {}. Instead: try another way, and tell a person.\n",
            code(panic.to_string())
        );
        drop(std::io::stderr().write_all(message.as_bytes()));
        std::process::exit(status().into());
    }));
    watch();
}

/// Makes a failure exit 0 from here on. This is for events that are never refused.
pub fn allow_on_failure() {
    STATUS.store(0, Ordering::Relaxed);
}

/// The hook is about to run the gate. Its deadline moves to `limit` from now, and a failure
/// becomes a warning, since silence would pass for a green gate.
pub fn wait_for_gate(limit: Duration) {
    STATUS.store(WARNED, Ordering::Relaxed);
    set_deadline(limit);
}

/// The exit status for a failure.
pub fn status() -> u8 {
    STATUS.load(Ordering::Relaxed)
}

/// Sets the deadline and catches aborts, with signals: a thread would cost a tenth of the decision.
#[cfg(unix)]
fn watch() {
    const ABORTED: &str = "blocked by fail-closed: the guard ran out of memory or stack. Instead: send a smaller or simpler call.\n";

    extern "C" fn end(signal: libc::c_int) {
        let message = match signal {
            _ if status() == WARNED => UNCHECKED,
            libc::SIGALRM => LATE,
            _ => ABORTED,
        };
        // SAFETY: `write` and `_exit` may be called in a signal handler, and the text is static.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(status().into());
        }
    }

    let handler = end as extern "C" fn(libc::c_int) as libc::sighandler_t;
    // SAFETY: `end` is fit to be a handler, and the set is filled before it is read.
    unsafe {
        libc::signal(libc::SIGALRM, handler);
        libc::signal(libc::SIGABRT, handler);
        // Unblock every signal, since the client's mask is inherited.
        let mut none = std::mem::MaybeUninit::uninit();
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
    set_deadline(DEADLINE);
}

#[cfg(unix)]
fn set_deadline(limit: Duration) {
    // SAFETY: `alarm` takes any number, and replaces the earlier alarm.
    unsafe { libc::alarm(limit.as_secs().try_into().unwrap_or(u32::MAX)) };
}

#[cfg(not(unix))]
fn watch() {
    set_deadline(DEADLINE);
}

/// Each deadline has a thread, and the first one lapses once the hook waits for the gate.
#[cfg(not(unix))]
fn set_deadline(limit: Duration) {
    let is_for_gate = status() == WARNED;
    std::thread::spawn(move || {
        std::thread::sleep(limit);
        if is_for_gate == (status() == WARNED) {
            let message = if is_for_gate { UNCHECKED } else { LATE };
            drop(std::io::stderr().write_all(message.as_bytes()));
            std::process::exit(status().into());
        }
    });
}

#[cfg(all(test, unix))]
mod tests {
    use std::hint::black_box;

    use super::*;

    const FAULT: &str = "CHECK_PERF_TEST_FAULT";

    fn descend(depth: u64) -> u64 {
        if black_box(true) {
            black_box([depth; 512])[0] + descend(depth + 1)
        } else {
            0
        }
    }

    /// No input makes the real hook panic, so this test runs itself as the process that does.
    #[test]
    fn a_panic_and_an_abort_end_in_a_refusal() {
        if let Ok(fault) = std::env::var(FAULT) {
            arm();
            match fault.as_str() {
                "memory" => drop(black_box(Vec::<u8>::with_capacity(isize::MAX as usize))),
                "stack" => drop(black_box(descend(0))),
                "late panic" => allow_on_failure(),
                _ => {}
            }
            panic!("as planned");
        }
        let name = std::thread::current().name().unwrap().to_owned();
        for (fault, code, reason) in [
            ("panic", 2, "as planned"),
            ("memory", 2, "ran out of memory or stack"),
            ("stack", 2, "ran out of memory or stack"),
            ("late panic", 0, "as planned"),
        ] {
            let mut test = std::process::Command::new(std::env::current_exe().unwrap());
            let output = test
                .args(["--exact", &name])
                .env(FAULT, fault)
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(code), "{fault}: {said}");
            assert!(
                said.contains("blocked by fail-closed") && said.contains(reason),
                "{fault}: {said}"
            );
        }
    }
}
