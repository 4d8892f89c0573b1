//! What a call does to the task: when it is let through, and when it has ended.

use super::kind::Kind;
use super::phase::Phase;
use super::task::{Evidence, Task};
use super::work::{Deed, Work, WorkItem};
use crate::guard::model::call::Call;
use crate::guard::model::event::{Action, Other, Outcome};

pub fn begin(task: &mut Task, work: &Work<'_>) {
    for item in &work.items {
        match item.deed {
            Deed::Check(listed) => task.start_check(listed),
            Deed::Write(Kind::InlineTest) => drop(task.inline_tests.insert(item.word.clone())),
            _ => drop(task.inline_tests.remove(&item.word)),
        }
        unsettle(task, item);
    }
}

/// `is_written` tells whether a item's file now has content: to remove a test is not to write one.
pub fn end(
    task: &mut Task,
    call: &Call<'_>,
    work: &Work<'_>,
    outcome: Outcome,
    is_written: impl Fn(&WorkItem<'_>) -> bool,
) {
    let succeeded = outcome == Outcome::Succeeded;
    // A check that another agent began meanwhile did not see this edit. Within one line, `begin`
    // has put them in order.
    if !work
        .items
        .iter()
        .any(|item| matches!(item.deed, Deed::Check(_)))
    {
        work.items.iter().for_each(|item| unsettle(task, item));
    }
    for item in &work.items {
        match item.deed {
            Deed::Check(listed) => task.end_check(listed, succeeded, call.project.verify()),
            Deed::Write(Kind::Requirements) if succeeded && is_written(item) => {
                task.note(Evidence::Requirements)
            }
            Deed::Write(Kind::Test | Kind::InlineTest) if succeeded && is_written(item) => {
                task.note(Evidence::Test)
            }
            Deed::Write(_) if succeeded && item.deed.may_edit_source(task.phase) => {
                task.note(Evidence::Edit)
            }
            _ => {}
        }
    }
    let reads = || {
        call.line
            .commands
            .iter()
            .any(|command| !command.file_operands().is_empty())
    };
    match call.request.action {
        _ if !succeeded => {}
        Action::Read(_) | Action::Search => task.note(Evidence::Read),
        Action::Shell { .. } if reads() => task.note(Evidence::Read),
        Action::Other(Other::Plan) => task.note(Evidence::Plan),
        _ => {}
    }
}

/// Where only `tests-first` follows the task, nothing leads it through the phases. It is over
/// once its edits are verified or committed.
pub fn end_unphased(task: &mut Task, work: &Work<'_>, outcome: Outcome) {
    let is_recorded =
        outcome == Outcome::Succeeded && work.items.iter().any(|item| item.deed == Deed::Record);
    if task.has(Evidence::Edit) && (is_recorded || !task.unverified) {
        task.set(Phase::Done);
    }
}

fn unsettle(task: &mut Task, item: &WorkItem<'_>) {
    let only_checks_format = || {
        item.word
            .split(' ')
            .any(|word| matches!(word, "--check" | "--diff"))
    };
    match item.deed {
        deed if deed.may_edit_source(task.phase) => task.edit(),
        Deed::Write(Kind::Test | Kind::InlineTest | Kind::Manifest) => task.disturb(),
        Deed::Format if !only_checks_format() => task.disturb(),
        _ => {}
    }
}
