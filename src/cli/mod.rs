//! The command line: flags, and one file for each command.

mod explain;
mod guard;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

/// Why a command could not do its job. It is printed, and the exit code is 2.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, Parser)]
#[command(name = "check-perf", version)]
struct Flags {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Explain(explain::Flags),
    Guard(guard::Flags),
}

pub fn main() -> ExitCode {
    let result = match Flags::parse().command {
        Command::Explain(flags) => explain::run(flags),
        Command::Guard(flags) => guard::run(flags),
    };
    result.unwrap_or_else(|error| {
        tell(&format!("error: {error}\n"));
        ExitCode::from(2)
    })
}

/// The root of the project that the current folder is in.
fn root() -> Result<PathBuf, Error> {
    let here = std::env::current_dir()
        .map_err(|cause| format!("cannot find the current folder: {cause}"))?;
    Ok(crate::layout::find_root(&here))
}

/// Writes a command's result to standard output, without colour unless that is a terminal.
/// A closed pipe is an error: a report that nobody received has not passed.
fn print(text: &str) -> Result<(), Error> {
    let mut output = anstream::stdout().lock();
    output
        .write_all(text.as_bytes())
        .and_then(|()| output.flush())
        .map_err(|cause: io::Error| format!("cannot write to standard output: {cause}").into())
}

/// Writes to standard error. Where that fails, there is no one left to tell.
fn tell(text: &str) {
    drop(anstream::stderr().write_all(text.as_bytes()));
}
