//! `check-perf guard probe`.

use std::ffi::OsString;
use std::process::ExitCode;

use crate::cli::Error;

/// Show what a client command really permits, without the guard and with it
#[derive(Debug, clap::Args)]
pub struct Flags {
    /// The client, or a script that calls `claude`, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn run(_flags: Flags) -> Result<ExitCode, Error> {
    Err("this command is not built yet".into())
}
