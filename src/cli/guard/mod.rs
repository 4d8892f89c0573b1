//! `check-perf guard`: its commands, one file each.

mod bans;
mod hook;
mod install;
mod journal;
mod phase;
mod probe;
mod report;
mod run;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub use hook::early;

use super::Error;
use crate::guard::recorder::Recorder;
use crate::guard::{Project, forbids_update};

const EXAMPLES: &str = "\
Examples:
  check-perf guard install                     keep agents off the baseline
  check-perf guard install --profile workflow  also lead them through phases, tests first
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
    /// Take the hook out of the project's .claude/settings.json
    Uninstall,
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
        Command::Uninstall => install::undo(),
        Command::Phase(flags) => phase::run(flags),
        Command::Report(flags) => report::run(&flags),
        Command::Journal(flags) => journal::run(&flags),
        Command::Bans(flags) => bans::run(flags),
        Command::Run(flags) => run::run(flags),
        Command::Probe(flags) => probe::run(flags),
        Command::Hook(flags) => Ok(hook::run(&flags)),
    }
}

fn root() -> Result<PathBuf, Error> {
    Ok(Project::find_root(&super::here()?)?)
}

fn journal_root() -> Result<PathBuf, Error> {
    Ok(Project::find_journal(&super::here()?)?)
}

fn project(root: PathBuf) -> Result<Project, Error> {
    let settings = crate::guard::Settings::load(&root)?;
    Ok(Project::new(root, settings, None))
}

/// The journal and its state, with a warning for any damage that had to be mended.
fn recorder(project: &Project) -> Result<Recorder, Error> {
    let mut recorder = Recorder::open(&project.root, None, None)?;
    recorder.load_state()?;
    recorder.repairs.iter().for_each(|repair| warn(repair));
    Ok(recorder)
}

fn warn(text: &str) {
    super::tell(&format!("warning: {text}.\n"));
}

/// Stops an agent that has reached a person's command in a way that the hook could not see.
fn require_person(root: &Path, command: &str) -> Result<(), Error> {
    match forbids_update(root) {
        None => Ok(()),
        Some(why) => Err(format!(
            "`guard {command}` is refused: {why}. Ask a person to run it in their own terminal."
        )
        .into()),
    }
}
