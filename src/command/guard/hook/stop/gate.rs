//! Runs the gate as a child process of this same executable, within a time-out.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::verdict::Verdict;
use crate::command::base::process::supervisor::{Ending, Error, Kind, Supervisor};
use crate::command::base::store::text::DATA_LIMIT;
use crate::command::guard::model::file_tail;

/// How much of the end of standard error is read, in bytes. A compiler's messages are there.
const TAIL: u64 = 3000;

/// The verdict of a check of the project at `root`, against the commit `base`.
pub fn run(root: &Path, base: Option<&str>, timeout: Duration) -> Verdict {
    try_run(root, base, timeout).unwrap_or_else(|cause| Verdict::Unfinished {
        why: cause.to_string().trim_end_matches('.').to_owned(),
    })
}

fn try_run(root: &Path, base: Option<&str>, timeout: Duration) -> Result<Verdict, Error> {
    // Files and not pipes: nothing has to read while the gate runs.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["--format", "json"])
        .args(base.into_iter().flat_map(|base| ["--base", base]))
        .current_dir(root)
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let Ending { code, is_late, .. } =
        Supervisor::new()?.run(&mut command, Kind::Tidy, Some(timeout))?;
    if is_late {
        let why = format!(
            "it took longer than {} s. If it needs longer, raise `stop_timeout` under `[guard]` in check-perf.toml",
            timeout.as_secs()
        );
        return Ok(Verdict::Unfinished { why });
    }
    let report = file_tail::read(stdout, DATA_LIMIT.bytes())?;
    let said = file_tail::read(stderr, TAIL)?;
    Ok(Verdict::of(
        (code < 128).then_some(code.into()),
        &report,
        &said,
        base,
    ))
}
