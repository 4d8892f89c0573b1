//! `phase`: each phase of a task allows its own kind of work.

use super::case::{Case, Objection};
use super::sudo_chown;
use crate::command::guard::wording::code;
use crate::command::guard::workflow::{Activity, FileKind, WorkItem, guide, progress};

pub fn check(case: &Case<'_>) -> Option<Objection> {
    let Case {
        call, work, task, ..
    } = case;
    let find =
        |test: &dyn Fn(Activity<'_>) -> bool| work.items.iter().find(|item| test(item.activity));
    let phase = progress::phase_of(task, work);
    if let Some(item) = find(&|activity| !activity.is_allowed_in(phase)) {
        // `sudo chown` would be refused in the next phase too, so it gets that rule's advice now.
        let instead = sudo_chown::advice(call)
            .unwrap_or_else(|| guide::how_to_allow(item.activity, task, call.project, case.verify));
        return Some(Objection {
            why: format!("the `{phase}` phase does not allow {}", described(item)),
            instead,
        });
    }
    let commit = code(&find(&|activity| activity == Activity::Commit)?.word);
    if task.unverified {
        return Some(Objection {
            why: format!(
                "{commit} must wait, because source may have changed since it was last verified"
            ),
            instead: guide::how_to_allow(Activity::Commit, task, call.project, case.verify),
        });
    }
    let edit = find(&|activity| activity.may_edit_source(task))?;
    Some(Objection {
        why: format!(
            "{commit} shares a line with {}, which may change source",
            described(edit)
        ),
        instead: "run them one at a time, and verify in between".to_owned(),
    })
}

fn described(item: &WorkItem<'_>) -> String {
    let word = code(&item.word);
    match item.activity {
        _ if item.command.is_some() => word,
        Activity::Write(FileKind::Source) => format!("writing the source file {word}"),
        Activity::Write(FileKind::Test | FileKind::InlineTest) => {
            format!("writing tests in {word}")
        }
        Activity::Write(_) => format!("writing {word}"),
        Activity::Tool => format!("the tool {word}"),
        _ => word,
    }
}
