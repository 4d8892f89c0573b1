//! `check-perf guard hook`.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::guard::clients;
use crate::guard::hook::{self, Response, fail_closed};
use crate::guard::model::Profile;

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
    /// The rules to apply [default: `profile` in check-perf.toml, else protect]
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
}

/// Runs the hook if it was called as `guard install` calls it. Building the whole command line's
/// parser would take longer than the decision; any other spelling goes through it.
pub fn early() -> Option<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let profile = match &arguments
        .iter()
        .map(|word| word.to_str())
        .collect::<Option<Vec<_>>>()?[..]
    {
        ["guard", "hook"] => None,
        ["guard", "hook", "--profile", name] => Some(Profile::named(name)?),
        _ => return None,
    };
    Some(run(&Flags { profile }))
}

pub fn run(flags: &Flags) -> ExitCode {
    fail_closed::arm();
    let Response {
        stdout,
        stderr,
        status,
    } = hook::respond(clients::DEFAULT, io::stdin().lock(), flags.profile);
    crate::cli::output::tell(&stderr);
    let mut output = io::stdout().lock();
    match output
        .write_all(stdout.as_bytes())
        .and_then(|()| output.flush())
    {
        Ok(()) => status.into(),
        Err(_) => fail_closed::status().into(),
    }
}
