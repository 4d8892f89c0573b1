//! What a call does to the task: when it is let through, and when it has ended.

use super::activity::Activity;
use super::file_kind::FileKind::{self, Comments, Data, InlineTest, Resolution};
use super::phase::Phase;
use super::task::{Evidence, Task};
use super::work::{Work, WorkItem};
use crate::command::guard::model::call::Call;
use crate::command::guard::model::event::{Action, Outcome};

/// The phase in which `work` takes place. That is the task's own, unless the work takes the task
/// back: an edit after a failed verification, or formatting once the task is done.
pub fn phase_of(task: &Task, work: &Work<'_>) -> Phase {
    let is_edit = |activity: Activity<'_>| {
        !activity.is_allowed_in(task.phase)
            && !matches!(activity, Activity::Format | Activity::Maintain)
    };
    match task.phase {
        Phase::Verification | Phase::Done if task.failed_since_edit && work.has(is_edit) => {
            Phase::Implementation
        }
        Phase::Done if work.has(|activity| activity == Activity::Format) && !work.has(is_edit) => {
            Phase::Verification
        }
        phase => phase,
    }
}

/// Takes the task back to the phase of `work`, and tells whether that is a move.
pub fn return_for(task: &mut Task, work: &Work<'_>) -> bool {
    let phase = phase_of(task, work);
    let is_move = phase != task.phase;
    if is_move {
        task.set(phase);
        task.note_source_change();
    }
    is_move
}

/// Notes all that restricts the agent, as soon as `work` is let through.
pub fn begin(task: &mut Task, work: &Work<'_>) {
    for item in &work.items {
        match item.activity {
            Activity::Verify(listed) => task.start_check(listed),
            Activity::Stash => task.has_stashed_edits |= task.unverified,
            Activity::Write(kind @ (InlineTest | Comments | Data | Resolution)) => {
                // The words of a command could hold a secret.
                let file = item.path.map_or("", |_| &item.word);
                task.edits.insert(file.to_owned(), kind);
            }
            _ => drop(task.edits.remove(&item.word)),
        }
        note_change(task, item.activity);
    }
}

/// Notes the evidence that `work` gave. `is_written` tells whether an item's file was given content,
/// since an empty file is no test.
pub fn end(
    task: &mut Task,
    call: &Call<'_>,
    work: &Work<'_>,
    outcome: Outcome,
    is_written: impl Fn(&WorkItem<'_>) -> bool,
) {
    let (succeeded, failed) = (outcome == Outcome::Succeeded, outcome == Outcome::Failed);
    // A check that another agent began meanwhile did not see this edit. A check on the same line
    // needs no such care, because `begin` has put the two in order.
    if !work.has(|activity| matches!(activity, Activity::Verify(_))) {
        work.items
            .iter()
            .for_each(|item| note_change(task, item.activity));
    }
    for item in &work.items {
        match item.activity {
            Activity::Verify(listed) => {
                task.end_check(listed, succeeded, call.verify);
                let proposes = item
                    .command
                    .is_some_and(|own| own.words.iter().any(|word| word.text == "propose"));
                task.has_proposed |= proposes && listed.is_gate() && task.has_passed(listed);
                task.failed_since_edit |= !succeeded;
            }
            // The agent may have seen a failure that the line's status hid from the guard.
            Activity::UncountedVerify(listed, _) => {
                task.failed_since_edit |= failed || !task.has_passed(listed);
            }
            Activity::Test | Activity::Build => task.failed_since_edit |= failed,
            Activity::Unstash => task.has_stashed_edits &= !succeeded,
            Activity::Write(FileKind::Requirements) if succeeded && is_written(item) => {
                task.note(Evidence::Requirements)
            }
            Activity::Write(FileKind::Test) if item.word.ends_with(".md") => {}
            Activity::Write(FileKind::Test | InlineTest) if succeeded && is_written(item) => {
                task.note(Evidence::Test)
            }
            // Before `implementation`, these are no part of the task.
            Activity::Write(Data | Resolution) if task.phase < Phase::Implementation => {}
            Activity::Write(_) if succeeded && item.activity.may_edit_source(task) => {
                task.note(Evidence::Edit)
            }
            _ => {}
        }
    }
    let reads = || {
        call.line
            .commands
            .iter()
            .any(|command| call.is_read_only(command) && !command.file_operands().is_empty())
    };
    match call.request.action {
        _ if !succeeded => {}
        Action::Read(_) | Action::Search => task.note(Evidence::Read),
        Action::Shell { .. } if reads() => task.note(Evidence::Read),
        Action::Plan => task.note(Evidence::Plan),
        _ => {}
    }
}

/// Ends a task that nothing leads through the phases, once its edits are verified or committed.
/// That is the case where the `phase` rule is off, or only audited.
pub fn end_unphased(task: &mut Task, work: &Work<'_>, outcome: Outcome) {
    let is_committed =
        outcome == Outcome::Succeeded && work.has(|activity| activity == Activity::Commit);
    if task.has(Evidence::Edit) && (is_committed || !task.unverified) {
        task.set(Phase::Done);
    }
}

/// Takes back the passes that `activity` makes stale.
fn note_change(task: &mut Task, activity: Activity<'_>) {
    match activity {
        _ if activity.may_edit_source(task) => task.note_source_change(),
        Activity::Write(FileKind::Test | InlineTest | FileKind::Manifest)
        | Activity::Format
        | Activity::Switch
        | Activity::Stash
        | Activity::Unstash => task.discard_passes(),
        _ => {}
    }
}
