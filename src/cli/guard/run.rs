//! `check-perf guard run`.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::cli::Error;

/// Run an agent unattended: the hook for this run alone, a sandbox, and a closing summary
#[derive(Debug, clap::Args)]
pub struct Flags {
    /// The client, or a script that calls `claude`, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(_flags: Flags) -> Result<ExitCode, Error> {
    Err("this command is not built yet".into())
}
