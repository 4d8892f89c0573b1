//! `check-perf guard hook`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::client::ClientFlag;
use crate::command::guard::hook::{self, fail_closed};
use crate::command::guard::model::Profile;

const EXAMPLE: &str = r#"Exit codes:
  0  no objection; the client's own permissions still apply
  2  refused, or could not be checked; standard error says why, and what to do instead

Example:
  echo '{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"rm -r baselines"}}' |
    check-perf guard hook"#;

/// Judge one event from standard input. The client calls this
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Flags {
    #[command(flatten)]
    agent: ClientFlag,
    /// The rules to apply, unless `profile` in check-perf.toml is stricter [default: protect]
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
}

pub fn run(flags: &Flags) -> ExitCode {
    fail_closed::arm();
    let response = hook::respond(flags.agent.client, io::stdin().lock(), flags.profile);
    crate::command::cli::output::tell(&response.stderr);
    let mut output = io::stdout().lock();
    match output
        .write_all(response.stdout.as_bytes())
        .and_then(|()| output.flush())
    {
        Ok(()) => response.status.into(),
        Err(_) => fail_closed::status().into(),
    }
}
