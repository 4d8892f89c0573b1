//! `check-perf guard hook`.

use std::io::{self, Write};
use std::process::ExitCode;

use super::client::ClientFlag;
use crate::command::guard::clients::Client;
use crate::command::guard::hook::{self, Response, fail_closed};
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
    client: ClientFlag,
    /// The rules to apply, unless `profile` in check-perf.toml is stricter [default: protect]
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
}

impl Flags {
    pub fn run(&self) -> ExitCode {
        run(self.client.get(), self.profile)
    }
}

fn run(client: &'static dyn Client, profile: Option<Profile>) -> ExitCode {
    fail_closed::arm();
    let Response {
        stdout,
        stderr,
        status,
    } = hook::respond(client, io::stdin().lock(), profile);
    crate::command::cli::output::tell(&stderr);
    let mut output = io::stdout().lock();
    match output
        .write_all(stdout.as_bytes())
        .and_then(|()| output.flush())
    {
        Ok(()) => status.into(),
        Err(_) => fail_closed::status().into(),
    }
}
