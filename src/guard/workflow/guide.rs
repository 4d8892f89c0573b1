//! Telling the agent where its task stands, and what would move it on.

use super::phase::Phase;
use super::task::{Evidence, Task};
use super::work::Deed;
use crate::guard::model::Project;
use crate::guard::wording::{code, list};

const NEXT: &str = "check-perf guard phase next";
const BACK: &str = "`check-perf guard phase back`";

pub fn write_a_test(project: &Project) -> String {
    let tests = &project.settings.tests;
    format!("write a test (in {tests}, or an edit that only adds a `#[test]` to a Rust file)")
}

/// What the phase allows besides that which is always allowed.
pub fn allowed(phase: Phase, project: &Project) -> String {
    let settings = &project.settings;
    match phase {
        Phase::Intake | Phase::Done => "nothing more".to_owned(),
        Phase::Requirements | Phase::Plan => format!("writing {}", settings.requirements),
        Phase::TestSpec => "writing tests, manifests and docs".to_owned(),
        Phase::Implementation => "writing source and tests, and any command".to_owned(),
        Phase::Verification => format!("{}, formatters and writing docs", list(project.verify())),
        Phase::Maintenance => {
            format!(
                "the maintenance commands: {}",
                list(settings.maintenance.iter().chain(&settings.ownership_fix))
            )
        }
    }
}

/// What to do to reach the next phase.
pub fn next_step(task: &Task, project: &Project) -> String {
    let verify = project.verify();
    let as_listed = "exactly so, in the foreground, from the project's root and without a pipe";
    match task.phase {
        Phase::Intake => "read a file that bears on the task".to_owned(),
        Phase::Requirements => format!(
            "write down what the task must achieve, in a file in {}",
            project.settings.requirements
        ),
        Phase::Plan => format!(
            "record a plan, with your plan or task tool or with `{NEXT} --note \"the plan\"`"
        ),
        Phase::TestSpec => write_a_test(project),
        Phase::Implementation => {
            let first = list(verify.first());
            if task.has(Evidence::Edit) {
                format!("get {first} to pass, run {as_listed}")
            } else {
                format!(
                    "edit the source and get {first} to pass, run {as_listed}. If a script made the edit, or none is needed, then run `{NEXT}`"
                )
            }
        }
        Phase::Verification => format!(
            "get {} to pass, each run {as_listed}",
            list(task.pending(verify))
        ),
        Phase::Done => {
            "commit, and report to the user, whose next prompt starts a new task".to_owned()
        }
        Phase::Maintenance => {
            "ask a person to end maintenance with `check-perf guard phase set intake`".to_owned()
        }
    }
}

/// How to get to where `deed`, which the phase refuses, is allowed.
pub fn way_to(deed: Deed<'_>, task: &Task, project: &Project) -> String {
    let step = next_step(task, project);
    match (task.phase, deed) {
        (Phase::Maintenance, _) => format!("keep to {}, or {step}", allowed(task.phase, project)),
        (_, Deed::Maintain) => {
            "ask a person to allow it with `check-perf guard phase set maintenance`".to_owned()
        }
        (Phase::Implementation, _) => format!(
            "verify first: {step}. In all, {} must pass",
            list(project.verify())
        ),
        (Phase::Verification, Deed::Record) => format!("verify first: {step}"),
        (Phase::Verification, _) => format!("run {BACK} to return to editing, or {step}"),
        (Phase::Done, Deed::Record) => format!("run {BACK}, and verify again"),
        (Phase::Done, _) => {
            format!("{step}. To go on with this task, run {BACK}: once to verify, twice to edit")
        }
        (phase, _) => {
            let next = phase.next().unwrap_or(phase);
            format!(
                "{step}, which moves the task on to `{next}`. `check-perf guard phase` shows where it stands"
            )
        }
    }
}

/// For the agent, when the phase has changed or a session begins.
pub fn standing(task: &Task, project: &Project) -> String {
    format!(
        "The task is in the `{}` phase. Next, {}.",
        task.phase,
        next_step(task, project)
    )
}

/// For the agent, after a `verify` command that could not count.
pub fn uncounted(command: &str) -> String {
    format!(
        "That run does not count as verification. Only {} by itself does: in the foreground, from the project's root, and with nothing that hides its exit status.",
        code(command)
    )
}
