//! `check-perf guard check`.

use std::process::ExitCode;

use super::{client, context};
use crate::command::cli::output::{Error, print};
use crate::command::guard::clients::{self, Client};
use crate::command::guard::hook::Hook;
use crate::command::guard::model::event::Request;
use crate::command::guard::model::{Profile, Project, Settings};
use crate::command::guard::rules::Verdict;

const EXAMPLES: &str = "\
Examples:
  check-perf guard check 'git push --force'
  check-perf guard check --profile read-only 'git log | head'

Exit codes:
  0  the command would pass
  1  it would be refused
  2  the settings or the journal could not be read";

/// Show what the hook would say to a shell command. Nothing is run or recorded
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// The client whose hook is asked [default: the one that has the guard installed, else claude]
    #[arg(long, value_name = "NAME", value_parser = client::parser())]
    client: Option<&'static dyn Client>,
    /// The rules to apply [default: those that the installed hook applies]
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
    /// A line of shell, in quotes
    #[arg(value_name = "COMMAND")]
    line: String,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let root = context::journal_root()?;
    let client = match flags.client {
        Some(client) => client,
        None => {
            clients::installed_in(&root, clients::ALL)?.map_or(clients::DEFAULT, |file| file.client)
        }
    };
    let settings = Settings::load_despite_conflict(&root)?;
    let profile = match flags.profile {
        // Some clients also run the default client's hook.
        None => Some(context::hook_profile(
            &root,
            &settings,
            &[client, clients::DEFAULT],
        )?),
        given => given,
    };
    let clients = clients::facts(client, &root);
    let hook = Hook {
        project: Project::new(root, settings, profile, clients),
        session: None,
        folder: crate::command::cli::place::here()?,
    };
    let verdict = hook.predict(&Request::shell(flags.line))?;
    let passes = format!("allowed under the {} profile", hook.project.profile);
    print(&match &verdict {
        Verdict::Passed => format!("{passes}\n"),
        Verdict::Audited(refusal) => {
            format!("{passes}, because `audit` is on. It would otherwise be {refusal}\n")
        }
        Verdict::Refused(refusal) => format!("{refusal}\n"),
    })?;
    Ok(u8::from(verdict.into_refusal().is_some()).into())
}
