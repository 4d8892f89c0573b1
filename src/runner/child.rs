//! Running one process to its end, within limits on time and output.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use super::interrupt::ProcessGroup;
use crate::store::text::DATA_LIMIT;

/// How often the limits are looked at. The end of the process is noticed at once.
const TICK: Duration = Duration::from_millis(20);
/// How much of standard error a failure shows.
const TAIL: u64 = 4096;

/// A process that has ended, with what it printed.
pub struct Ended {
    pub status: ExitStatus,
    /// Whether it had started processes that were still there. They have been killed.
    pub left_processes: bool,
    pub stdout: Vec<u8>,
    stderr: File,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("it timed out after {} s; if it needs longer, raise `timeout` in check-perf.toml", .0.as_secs())]
    TimedOut(Duration),
    #[error("it printed more than the limit of {} MiB", DATA_LIMIT.mebibytes)]
    Flooded,
}

pub fn run(command: &mut Command, timeout: Duration) -> Result<Ended, Error> {
    // Files and not pipes: nothing has to read while the process runs, and a stray grandchild
    // that holds one open cannot make us wait.
    let (mut stdout, stderr) = (capture()?, capture()?);
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let mut group = ProcessGroup::start(command)?;
    let waited = wait(&mut group, timeout, [&stdout, &stderr]);
    let left_processes = group.kill();
    group.child.wait()?;
    let status = waited?;

    let mut printed = Vec::new();
    stdout.rewind()?;
    stdout.read_to_end(&mut printed)?;
    Ok(Ended {
        status,
        left_processes,
        stdout: printed,
        stderr,
    })
}

/// A file for a child's output. It is in memory, since making two files on disk costs a good part of a quick scenario's whole time.
#[cfg(target_os = "linux")]
fn capture() -> io::Result<File> {
    Ok(rustix::fs::memfd_create("output", rustix::fs::MemfdFlags::CLOEXEC)?.into())
}

#[cfg(not(target_os = "linux"))]
fn capture() -> io::Result<File> {
    tempfile::tempfile()
}

fn wait(
    group: &mut ProcessGroup,
    timeout: Duration,
    [stdout, stderr]: [&File; 2],
) -> Result<ExitStatus, Error> {
    let start = Instant::now();
    loop {
        let status = group.child.wait_timeout(TICK)?;
        if stdout.metadata()?.len() + stderr.metadata()?.len() > DATA_LIMIT.bytes() {
            return Err(Error::Flooded);
        }
        match status {
            Some(status) => return Ok(status),
            None if start.elapsed() > timeout => return Err(Error::TimedOut(timeout)),
            None => {}
        }
    }
}

impl Ended {
    /// How the process ended, with its last words on standard error.
    pub fn account(&mut self) -> Result<String, Error> {
        let length = self.stderr.metadata()?.len();
        let mut tail = Vec::new();
        self.stderr
            .seek(SeekFrom::Start(length.saturating_sub(TAIL)))?;
        self.stderr.read_to_end(&mut tail)?;

        let mut account = match self.status.code() {
            Some(101) => "it panicked".to_owned(),
            Some(0) => "it exited 0 before it had reported anything".to_owned(),
            Some(code) => format!("it exited {code}"),
            None => format!(
                "it aborted or was killed, as when memory runs out ({})",
                self.status
            ),
        };
        for line in String::from_utf8_lossy(&tail).trim().lines() {
            account += "\n  | ";
            account += line;
        }
        Ok(account)
    }
}
