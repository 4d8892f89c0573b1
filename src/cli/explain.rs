//! `check-perf explain`.

use std::process::ExitCode;

use super::Error;

#[derive(Debug, clap::Args)]
pub struct Flags {}

pub fn run(_flags: Flags) -> Result<ExitCode, Error> {
    Err("this command is not built yet".into())
}
