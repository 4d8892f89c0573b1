//! `check-perf guard hook`.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::guard::hook::{self, Answer, EVENT_LIMIT};
use crate::guard::rules::Refusal;
use crate::guard::{PROFILE_VARIABLE, Profile, RUN_VARIABLE, claude, last_resort};
use crate::store::text;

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
    last_resort::arm();
    let of_run = || Profile::named(&std::env::var(PROFILE_VARIABLE).ok()?);
    let profile = std::env::var_os(RUN_VARIABLE)
        .and_then(|_| of_run())
        .or(flags.profile);

    let parsed = text::read_stream(io::stdin().lock(), "the event", EVENT_LIMIT)
        .map_err(hook::Error::from)
        .and_then(|text| Ok(claude::parse(&text)?));
    let parsed = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return refuse(&Refusal::from(&error), &[]),
    };
    if !parsed.decisive {
        last_resort::relent();
    }
    let notices = match parsed
        .event
        .map_err(hook::Error::from)
        .and_then(|event| hook::answer(&event, profile))
    {
        Ok(Answer {
            refusal: None,
            notices,
        }) => notices,
        Ok(Answer {
            refusal: Some(refusal),
            notices,
        }) => return refuse(&refusal, &notices),
        Err(error) if parsed.decisive => return refuse(&Refusal::from(&error), &[]),
        Err(error) => vec![format!(
            "This event was not recorded: {}.",
            Refusal::from(&error).objection.why
        )],
    };
    if !notices.is_empty() {
        let text = format!("check-perf guard: {}", notices.join("\n"));
        let mut output = io::stdout().lock();
        if output
            .write_all(claude::notice(&parsed.name, &text).as_bytes())
            .and_then(|()| output.flush())
            .is_err()
        {
            return last_resort::status().into();
        }
    }
    ExitCode::SUCCESS
}

fn refuse(refusal: &Refusal, notices: &[String]) -> ExitCode {
    let notes: String = notices
        .iter()
        .map(|notice| format!("Note: {notice}.\n"))
        .collect();
    crate::cli::tell(&format!("{refusal}\n{notes}"));
    last_resort::REFUSED.into()
}
