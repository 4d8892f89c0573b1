//! `phase`: each phase of a task allows its own kind of work.

use super::case::{Case, Objection};
use super::sudo_chown;
use crate::guard::wording::code;
use crate::guard::workflow::{Deed, Kind, Phase, WorkItem, guide};

pub fn check(case: &Case<'_>) -> Option<Objection> {
    let Case {
        call, work, task, ..
    } = case;
    let phase = task.phase;
    if let Some(item) = work.items.iter().find(|item| !allows(phase, item.deed)) {
        // Whatever the phase, the answer to a wrong repair is the right one.
        let instead = sudo_chown::advice(call)
            .unwrap_or_else(|| guide::way_to(item.deed, task, call.project));
        return Some(Objection {
            why: format!("the `{phase}` phase does not allow {}", described(item)),
            instead,
        });
    }
    let record = code(
        &work
            .items
            .iter()
            .find(|item| item.deed == Deed::Record)?
            .word,
    );
    if task.unverified {
        Some(Objection {
            why: format!(
                "{record} must wait, because source may have changed since it was last verified"
            ),
            instead: guide::way_to(Deed::Record, task, call.project),
        })
    } else {
        let edit = work
            .items
            .iter()
            .find(|item| item.deed.may_edit_source(phase))?;
        Some(Objection {
            why: format!(
                "{record} shares a line with {}, which may change source",
                described(edit)
            ),
            instead: "run them one at a time, and verify in between".to_owned(),
        })
    }
}

fn allows(phase: Phase, deed: Deed<'_>) -> bool {
    match (phase, deed) {
        (_, Deed::Record | Deed::Write(Kind::Note)) | (Phase::Implementation, _) => true,
        // The first file ends its phase at once, so the next phase has room for a second thought.
        (Phase::Requirements | Phase::Plan, Deed::Write(kind)) => kind == Kind::Requirements,
        (Phase::TestSpec, Deed::Write(kind)) => !matches!(kind, Kind::Source | Kind::Scratch),
        (Phase::Verification, Deed::Write(kind)) => {
            matches!(kind, Kind::Requirements | Kind::Docs | Kind::Scratch)
        }
        (Phase::Verification, deed) => {
            matches!(deed, Deed::Check(_) | Deed::Trial(_) | Deed::Format)
        }
        (Phase::Maintenance, deed) => deed == Deed::Maintain,
        _ => false,
    }
}

fn described(item: &WorkItem<'_>) -> String {
    let word = code(&item.word);
    match item.deed {
        Deed::Write(Kind::Source) => format!("writing the source file {word}"),
        Deed::Write(Kind::Test | Kind::InlineTest) => format!("writing tests in {word}"),
        Deed::Write(_) => format!("writing {word}"),
        Deed::Tool => format!("the tool {word}"),
        _ => word,
    }
}
