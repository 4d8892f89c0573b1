//! `check-perf guard`: its commands, one file each.

mod bans;
mod check;
mod client;
mod context;
mod hook;
mod install;
mod journal;
mod phase;
mod probe;
mod report;
mod run;

use std::process::ExitCode;

use super::output::Error;

const EXAMPLES: &str = "\
Examples:
  check-perf guard install                     keep agents off the baseline
  check-perf guard install --profile workflow  also lead them through phases, tests first
  check-perf guard install --client codex      the same for another client
  check-perf guard check 'git push --force'    try a command against the rules
  check-perf guard report                      see what was refused, and what was noticed
  check-perf guard run -- claude -p \"review\"   an unattended run that can only read";

/// Hold a coding agent to the project's rules
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Install(install::Flags),
    /// Take the hook out of the project's settings for a client
    Uninstall(client::ClientFlag),
    Check(check::Flags),
    Phase(phase::Flags),
    Report(report::Flags),
    Journal(journal::Flags),
    Bans(bans::Flags),
    Run(run::Flags),
    Probe(probe::Flags),
    Hook(hook::Flags),
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    match flags.command {
        Command::Install(flags) => install::run(&flags),
        Command::Uninstall(flag) => install::undo(flag.client),
        Command::Check(flags) => check::run(flags),
        Command::Phase(flags) => phase::run(flags),
        Command::Report(flags) => report::run(&flags),
        Command::Journal(flags) => journal::run(&flags),
        Command::Bans(flags) => bans::run(flags),
        Command::Run(flags) => run::run(flags),
        Command::Probe(flags) => probe::run(flags),
        Command::Hook(flags) => Ok(hook::run(&flags)),
    }
}
