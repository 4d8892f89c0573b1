//! Runs the gate as a child process of this same executable, within a time-out.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::verdict::Verdict;
use crate::guard::model::file_tail;
use crate::store::text::DATA_LIMIT;

/// How much of the end of standard error is read, in bytes. A compiler's messages are there.
const TAIL: u64 = 3000;

/// The verdict of a check of the project at `root`.
pub fn run(root: &Path, timeout: Duration) -> Verdict {
    try_run(root, timeout).unwrap_or_else(|cause| Verdict::Unfinished {
        why: format!("it could not be started: {cause}"),
    })
}

fn try_run(root: &Path, timeout: Duration) -> io::Result<Verdict> {
    // Files and not pipes: nothing has to read while the gate runs.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["--format", "json"])
        .current_dir(root)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(target_os = "linux")]
    end_with_hook(&mut command);
    let mut gate = command.spawn()?;
    let Some(status) = gate.wait_timeout(timeout)? else {
        end(&mut gate)?;
        let why = format!(
            "it took longer than {} s. If it needs longer, raise `stop_timeout` under `[guard]` in check-perf.toml",
            timeout.as_secs()
        );
        return Ok(Verdict::Unfinished { why });
    };
    let report = file_tail::read(stdout, DATA_LIMIT.bytes())?;
    let said = file_tail::read(stderr, TAIL)?;
    Ok(Verdict::of(status.code(), &report, &said))
}

/// Has the gate asked to end if the client kills the hook. `KILL` would leave its scenarios running.
#[cfg(target_os = "linux")]
fn end_with_hook(gate: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, set_parent_process_death_signal};

    // SAFETY: the closure makes one system call, and neither allocates nor locks.
    unsafe { gate.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
}

/// Ends the gate and its build. It is asked first, since only it can end its scenarios, which
/// run in process groups of their own.
#[cfg(unix)]
fn end(gate: &mut Child) -> io::Result<()> {
    use rustix::io::Errno;
    use rustix::process::{Pid, Signal, kill_process_group};

    const GRACE: Duration = Duration::from_secs(2);

    for signal in [Signal::TERM, Signal::KILL] {
        match kill_process_group(Pid::from_child(gate), signal) {
            // macOS answers the second for a group that has ended and is not yet reaped.
            Ok(()) | Err(Errno::SRCH | Errno::PERM) => gate.wait_timeout(GRACE)?,
            Err(cause) => return Err(cause.into()),
        };
    }
    Ok(())
}

#[cfg(not(unix))]
fn end(gate: &mut Child) -> io::Result<()> {
    gate.kill()
}
