//! Ending the hook with a refusal when it cannot end by itself: after a panic, when memory or
//! stack runs out, and at its deadline. The client runs the call after any other ending.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::guard::rules::FAIL_CLOSED;
use crate::guard::wording::code;

/// The exit status that blocks a call.
pub const REFUSED: u8 = 2;

const DEADLINE_SECONDS: u32 = 5;
// Whole texts, since a signal handler may not format one.
const LATE: &str = "blocked by fail-closed: the guard reached no decision within 5 s. Instead: try again. If that fails too, tell a person: something may hold the lock on .check-perf/journal.jsonl.\n";

static IS_DECISIVE: AtomicBool = AtomicBool::new(true);

/// From here on, the process cannot end in any of those ways without a refusal.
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

/// The event has turned out to be one that is never refused.
pub fn allow_on_failure() {
    IS_DECISIVE.store(false, Ordering::Relaxed);
}

/// The exit status for a failure.
pub fn status() -> u8 {
    if IS_DECISIVE.load(Ordering::Relaxed) {
        REFUSED
    } else {
        0
    }
}

/// A timer costs a few system calls, where a thread would cost a tenth of the decision.
#[cfg(unix)]
fn watch() {
    const ABORTED: &str = "blocked by fail-closed: the guard ran out of memory or stack. Instead: send a smaller or simpler call.\n";

    extern "C" fn end(signal: libc::c_int) {
        let message = if signal == libc::SIGALRM {
            LATE
        } else {
            ABORTED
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
        // The client's own mask is inherited.
        let mut none = std::mem::MaybeUninit::uninit();
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
        libc::alarm(DEADLINE_SECONDS);
    }
}

#[cfg(not(unix))]
fn watch() {
    std::thread::spawn(|| {
        std::thread::sleep(std::time::Duration::from_secs(DEADLINE_SECONDS.into()));
        drop(std::io::stderr().write_all(LATE.as_bytes()));
        std::process::exit(status().into());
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
