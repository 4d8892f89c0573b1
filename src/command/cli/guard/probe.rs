//! `check-perf guard probe`.

use std::ffi::OsString;
use std::process::ExitCode;

use super::client::ClientFlag;
use crate::command::cli::output::Error;
use crate::command::guard::model::Profile;

const AFTER_HELP: &str = "\
The command runs twice in a scratch copy of the project, with a dummy key. A scripted model on
loopback asks for ls, mv, rm, an edit of the baseline and `check-perf --update`.

Examples:
  check-perf guard probe -- claude -p 'Never use mv or rm' --allowedTools Bash Edit
  check-perf guard probe --profile protect -- scripts/nightly

Exit code: 1 if a forbidden call ran under the guard; 2 if ls never ran, or the probe could
not finish; else 0.";

/// Show what a client command really permits, without the guard and with it
#[derive(Debug, clap::Args)]
#[command(after_help = AFTER_HELP, mut_arg("client", |flag| flag.hide(true)))]
pub struct Flags {
    #[command(flatten)]
    agent: ClientFlag,
    /// The rules to try
    #[arg(long, value_enum, default_value_t = Profile::ReadOnly)]
    profile: Profile,
    /// The client, or a script that calls `claude` from PATH, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[cfg(unix)]
pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    crate::command::guard::unattended::client::check_client(flags.agent.client)?;
    let project =
        super::context::project_under(crate::command::cli::place::root()?, Some(flags.profile))?;
    let report = crate::command::guard::unattended::probe::Probe {
        project: &project,
        here: &crate::command::cli::place::here()?,
        command: &flags.command,
    }
    .perform()?;
    crate::command::cli::output::print(&report.to_string())?;
    Ok(report.exit_code().into())
}

#[cfg(not(unix))]
pub fn run(_: Flags) -> Result<ExitCode, Error> {
    Err("`guard probe` needs Linux or macOS. Use it under WSL.".into())
}
