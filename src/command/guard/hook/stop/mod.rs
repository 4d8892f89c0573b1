//! `check_on_stop`: running the gate when the agent wants to end its turn.

mod claim;
mod gate;
mod last;
mod tree;
mod verdict;

use std::mem::discriminant;
use std::path::Path;
use std::time::SystemTime;

pub use self::claim::Claim;
use self::last::Last;
use self::verdict::Verdict;
use super::fail_closed;
use crate::command::guard::model::Project;
use crate::command::guard::state::journal::{Entry, GateVerdict};

/// What came of the check at the end of a turn.
pub struct Checked {
    /// Why the agent must go on.
    pub send_back: Option<String>,
    /// For the person to read.
    pub notices: Vec<String>,
    /// For the journal.
    pub entry: Entry,
}

/// Checks `project` in the working tree where its root is `root`, unless that is as it was at
/// the last verdict.
///
/// The agent is sent back at most once in a turn. It is not sent back at all for a verdict that its
/// session has heard already, or every question to it would end in the same findings.
pub fn check(project: &Project, root: &Path, session: &str, was_sent_back: bool) -> Checked {
    let timeout = project.settings.stop_timeout;
    fail_closed::wait_for_gate(timeout.of_hook());
    let same_tree = Last::read(root).filter(|last| last.tree.is_current(root));
    let (mut last, reused) = match same_tree {
        Some(last) if last.verdict.is_reusable() => (last, true),
        earlier => {
            // Taken first, so that an edit during the check does not pass for checked.
            let tree = tree::Stamp::take(root, SystemTime::now());
            let verdict = gate::run(root, timeout.0);
            let heard =
                earlier.filter(|last| discriminant(&last.verdict) == discriminant(&verdict));
            let fresh = Last {
                tree,
                verdict,
                sessions: heard.map(|last| last.sessions).unwrap_or_default(),
            };
            (fresh, false)
        }
    };

    let is_news = last.note_session(session);
    let send_back = (is_news && !was_sent_back).then(|| last.verdict.for_agent());
    let send_back = send_back.flatten();
    let worktree = Some(root).filter(|root| *root != project.root);
    let told = send_back
        .is_none()
        .then(|| last.verdict.for_person(worktree));
    let mut notices = Vec::from_iter(told.flatten());
    notices.extend(last.write(root).err().map(|cause| cause.to_string()));
    Checked {
        entry: Entry::Stop {
            gate: match last.verdict {
                Verdict::Pass => GateVerdict::Pass,
                Verdict::Fail { .. } => GateVerdict::Fail,
                Verdict::Error { .. } | Verdict::Unfinished { .. } => GateVerdict::Error,
            },
            reused,
            sent_back: send_back.is_some(),
        },
        send_back,
        notices,
    }
}
