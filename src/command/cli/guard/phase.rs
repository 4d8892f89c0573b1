//! `check-perf guard phase`.

use std::process::ExitCode;

use super::context;
use crate::command::cli::output::{Error, print, tell};
use crate::command::guard::state::journal::Mover;
use crate::command::guard::workflow::{Phase, Task, guide};

const EXAMPLES: &str = "\
Examples:
  check-perf guard phase                                      the phase, and what it waits for
  check-perf guard phase next --note \"parse, then validate\"   record a plan
  check-perf guard phase back                                 go back one phase
  check-perf guard phase set implementation                   as a person: skip ahead

Exit codes:
  0  shown, or moved
  1  the task cannot move that way yet
  2  could not be done";

/// Show or move the phase of the workflow
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(subcommand)]
    movement: Option<Move>,
}

#[derive(Debug, clap::Subcommand)]
enum Move {
    /// Move on, if the evidence is there
    Next {
        /// The plan, which is the evidence that the plan phase waits for
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
    },
    /// Go back one phase
    Back,
    /// Go to any phase. Only a person may
    Set { name: Phase },
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let project = context::project(context::journal_root()?)?;
    let mut recorder = context::recorder(&project)?;
    let obstacle = match flags.movement {
        Some(Move::Back) => "has no phase to go back to",
        Some(Move::Next {
            note: Some(ref note),
        }) if !note.trim().is_empty() => {
            "keeps your note as its plan. It cannot move on yet: see `Next`"
        }
        _ => "cannot move on yet: see `Next`",
    };
    let has_moved = match flags.movement {
        None => true,
        Some(Move::Next { note }) => {
            let note = note
                .as_deref()
                .map(str::trim)
                .filter(|note| !note.is_empty());
            recorder.move_task(Mover::Next, note, |task| {
                task.ask(project.verify(), note.is_some())
            })?
        }
        Some(Move::Back) => recorder.move_task(Mover::Back, None, Task::back)?,
        Some(Move::Set { name }) => {
            context::require_person(&project.root, "phase set")?;
            recorder.move_task(Mover::Person, None, |task| {
                task.set(name);
                true
            })?
        }
    };
    recorder.settle(&project)?;
    let task = recorder.task.clone();
    drop(recorder);

    let commits = if task.unverified {
        "Commits wait until the source is verified."
    } else {
        "Commits may be made."
    };
    print(&format!(
        "{}\nNext: {}.\nAllowed besides reading: {}. {commits}\n",
        task.phase,
        guide::next_step(&task, &project, project.verify()),
        guide::allowed(task.phase, &project),
    ))?;
    if !has_moved {
        tell(&format!(
            "The task stays in `{}`, and {obstacle}.\n",
            task.phase
        ));
    }
    Ok(u8::from(!has_moved).into())
}
