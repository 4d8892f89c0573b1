//! Telling the agent where its task stands, and what would move it on.

use super::activity::{Activity, Shortfall};
use super::file_kind::FileKind;
use super::phase::Phase;
use super::task::{Evidence, Task};
use super::work::Work;
use crate::command::guard::model::Project;
use crate::command::guard::model::event::Outcome;
use crate::command::guard::model::settings::ListedCommand;
use crate::command::guard::wording::{code, list};

const NEXT: &str = "check-perf guard phase next";
const BACK: &str = "`check-perf guard phase back`";
const HOW_TO_VERIFY: &str =
    "in the foreground from the project's root, with `set -o pipefail;` before any pipe";
const NO_VERIFY: &str = "ask a person to list the commands that test this project under `verify` in check-perf.toml, since none was found";

/// Whether advice on `task` can name the `verify` commands. If not, an empty list will do for them.
pub fn names_verify(task: &Task) -> bool {
    task.unverified || matches!(task.phase, Phase::Implementation | Phase::Verification)
}

pub fn write_a_test(project: &Project) -> String {
    let tests = &project.settings.tests;
    format!("write a test (in {tests}, or an edit that only adds a `#[test]` to a Rust file)")
}

/// The way past the phases, for a change that they do not suit.
pub const WITHOUT_TEST: &str =
    "If the change needs no test, ask the user to run `check-perf guard phase set implementation`";

/// What the phase allows besides reading.
pub fn allowed(phase: Phase, project: &Project) -> String {
    let settings = &project.settings;
    let usual = "running tests, builds and formatters, switching branches, resolving conflicts, and writing comments and files that are not code";
    match phase {
        Phase::Intake | Phase::Verification | Phase::Done => usual.to_owned(),
        Phase::Requirements | Phase::Plan => format!("{usual}, and also {}", settings.requirements),
        Phase::TestSpec => format!("{usual}, and also tests and manifests"),
        Phase::Implementation => "writing source and tests, and any command".to_owned(),
        Phase::Maintenance => format!(
            "running tests, and the maintenance commands: {}",
            list(settings.maintenance_commands())
        ),
    }
}

/// What to do to reach the next phase.
pub fn next_step(task: &Task, project: &Project, verify: &[ListedCommand]) -> String {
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
        Phase::Implementation => match verify.first().map(|first| code(&first.text)) {
            None => format!("edit the source, and {NO_VERIFY}"),
            Some(first) if task.has(Evidence::Edit) => {
                format!("get {first} to pass, run {HOW_TO_VERIFY}")
            }
            Some(first) => format!(
                "edit the source and get {first} to pass, run {HOW_TO_VERIFY}. If a script made the edit, or none is needed, then run `{NEXT}`"
            ),
        },
        Phase::Verification => finish_verifying(task, verify),
        Phase::Done if task.unverified => finish_verifying(task, verify),
        Phase::Done => {
            "commit, and report to the user, whose next prompt starts a new task".to_owned()
        }
        Phase::Maintenance => {
            "ask a person to end maintenance with `check-perf guard phase set intake`".to_owned()
        }
    }
}

fn finish_verifying(task: &Task, verify: &[ListedCommand]) -> String {
    match verify {
        [] => NO_VERIFY.to_owned(),
        verify => {
            let pending = list(task.pending(verify));
            let proposal = match task.pending(verify).any(ListedCommand::is_gate) {
                true => {
                    ". If the counts have changed as intended, `check-perf propose --reason \"…\"` counts in place of the gate"
                }
                false => "",
            };
            format!("get {pending} to pass, run {HOW_TO_VERIFY}{proposal}")
        }
    }
}

/// What to do so that `activity`, which is refused now, is allowed.
pub fn how_to_allow(
    activity: Activity<'_>,
    task: &Task,
    project: &Project,
    verify: &[ListedCommand],
) -> String {
    let step = next_step(task, project, verify);
    match (task.phase, activity) {
        (_, Activity::Commit) => format!("verify first: {}", finish_verifying(task, verify)),
        (Phase::Maintenance, _) => format!("keep to {}, or {step}", allowed(task.phase, project)),
        (_, Activity::Maintain) => {
            "ask a person to allow it with `check-perf guard phase set maintenance`".to_owned()
        }
        (Phase::Verification, _) => format!("run {BACK} to return to editing, or {step}"),
        (Phase::Done, _) => {
            format!("to edit again in this task, run {BACK} twice. Otherwise, {step}")
        }
        (phase, _) => {
            let next = phase.next().unwrap_or(phase);
            let more = match activity {
                Activity::Write(FileKind::Source) => WITHOUT_TEST,
                _ => "`check-perf guard phase` shows where it stands",
            };
            format!("{step}, which moves the task on to `{next}`. {more}")
        }
    }
}

/// Where the task stands, for when the phase has changed or a session begins.
pub fn status(task: &Task, project: &Project, verify: &[ListedCommand]) -> String {
    let (phase, step) = (task.phase, next_step(task, project, verify));
    if phase <= Phase::Requirements {
        format!(
            "The task is in the `{phase}` phase. Questions, docs, comments, other files that are not code, builds, test runs, switching branches and resolving conflicts need no further step. To change code, first {step}."
        )
    } else {
        format!("The task is in the `{phase}` phase. Next, {step}.")
    }
}

/// What the agent could not tell from the result of `work` itself: that the task has left the
/// phase `before`, or that a run did not count as verification.
pub fn after_call(
    project: &Project,
    task: &Task,
    verify: &[ListedCommand],
    before: Phase,
    work: &Work<'_>,
    outcome: Outcome,
) -> Option<String> {
    if task.phase != before {
        return Some(status(task, project, verify));
    }
    let is_verifying = matches!(task.phase, Phase::Implementation | Phase::Verification);
    // Before the first edit, tests are run to see them fail, and nothing depends on the result.
    let is_awaited = |listed| {
        (task.unverified || task.phase == Phase::Verification)
            && outcome != Outcome::Failed
            && !task.has_passed(listed)
    };
    work.items.iter().find_map(|item| match item.activity {
        Activity::Verify(listed) if task.has_passed(listed) => {
            is_verifying.then(|| status(task, project, verify))
        }
        Activity::Verify(listed) if is_awaited(listed) => Some(uncounted(listed, None)),
        Activity::UncountedVerify(listed, shortfall) if is_awaited(listed) => {
            Some(uncounted(listed, Some(shortfall)))
        }
        Activity::Write(FileKind::Data | FileKind::Resolution) if !is_verifying => Some(format!(
            "That needs no test. Before a commit, {}.",
            finish_verifying(task, verify)
        )),
        _ => None,
    })
}

/// Without a `shortfall`, the run was a proper one that did not finish, or that an edit overtook.
fn uncounted(listed: &ListedCommand, shortfall: Option<Shortfall>) -> String {
    let command = code(&listed.text);
    let piped = code(format!("set -o pipefail; {} 2>&1 | tail -30", listed.text));
    let why = match shortfall {
        Some(Shortfall::HiddenStatus) => "the line could succeed even if the command failed",
        Some(Shortfall::Arguments) => "with those arguments it may check less",
        Some(Shortfall::Setting) => {
            "it ran in another folder, in the background, or with a changed environment"
        }
        None => "it did not finish, or something changed while it ran",
    };
    format!(
        "That run does not count as verification, because {why}. From the project's root, run {command} by itself, or {piped}."
    )
}
