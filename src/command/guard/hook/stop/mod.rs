//! The end of a turn: running the gate, and telling the person of changes that the hook did not see.

mod claim;
mod gate;
mod saved;
mod tree;
mod turn;
mod verdict;
mod watched;

use std::mem::discriminant;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

pub use self::claim::Claim;
use self::saved::SESSIONS;
pub use self::turn::{Stage, Turn};
use self::verdict::Verdict;
use super::fail_closed;
use crate::command::guard::model::Project;
use crate::command::guard::state::journal::{Entry, GateVerdict};
use crate::command::guard::wording::list;

const LAST: &str = "verdict.json";
/// How many changed files are named.
const NAMED: usize = 20;

/// What came of the end of a turn.
#[derive(Default)]
pub struct Checked {
    /// Why the agent must go on.
    pub send_back: Option<String>,
    /// For the person to read.
    pub notices: Vec<String>,
    /// For the journal.
    pub entries: Vec<Entry>,
}

/// The last verdict, with what it was about. The file needs no version: a stamp covers this
/// program, so no other release reuses a verdict.
#[derive(Serialize, Deserialize)]
struct Last {
    tree: tree::Stamp,
    base: Option<String>,
    verdict: Verdict,
    /// The sessions that have ended a turn on this tree and verdict, newest first.
    sessions: Vec<String>,
}

/// Ends a turn of `session` in the working tree where the root of `project` is `root`.
pub fn check(project: &Project, root: &Path, session: &str, was_sent_back: bool) -> Checked {
    fail_closed::wait_for_gate(project.settings.stop_timeout.of_hook());
    let turn = Turn::of(project, session);
    let base = turn.base(root);
    let mut checked = Checked::default();
    // A script that switches the check off does not spare this turn.
    let has_passed = !(turn.checks || project.checks_on_stop())
        || checked.run_gate(project, root, base.clone(), session, was_sent_back);
    // A client shows the person nothing while the agent goes on.
    if checked.send_back.is_none() {
        let now = watched::trees(project, root);
        // Where the client has told of no prompt since the last stop, a person may have been at work.
        let mut files = match turn.stage == Stage::Stopped && !was_sent_back {
            true => Vec::new(),
            false => turn.changed(project, root, &now, base.as_deref()),
        };
        let more = files.split_off(files.len().min(NAMED)).len();
        if !files.is_empty() {
            checked.notices.push(format!(
                "These decide what the gate accepts, or whether it runs, and have changed during this turn: {}{}. Unless you changed them, look at the change before you commit or merge it.",
                list(&files),
                if more > 0 { format!(" and {more} more") } else { String::new() }
            ));
            checked.entries.push(Entry::Changed { files });
        }
        let ended = turn.end(project, root, now, has_passed);
        checked
            .notices
            .extend(ended.err().map(|cause| cause.to_string()));
    }
    checked
}

impl Checked {
    /// Runs the gate against `base`, unless all is as it was at the last verdict, and tells whether
    /// it passed.
    ///
    /// The agent is sent back at most once in a turn. It is not sent back at all for a verdict that
    /// its session has heard already, or every question to it would end in the same findings.
    fn run_gate(
        &mut self,
        project: &Project,
        root: &Path,
        base: Option<String>,
        session: &str,
        was_sent_back: bool,
    ) -> bool {
        let same_tree = saved::read::<Last>(root, LAST).filter(|last| last.tree.is_current(root));
        let (mut last, reused) = match same_tree {
            Some(last) if last.verdict.is_reusable() && last.base == base => (last, true),
            earlier => {
                // Taken first, so that an edit during the check does not pass for checked.
                let tree = tree::Stamp::take(root, SystemTime::now());
                let verdict = gate::run(root, base.as_deref(), project.settings.stop_timeout.0);
                let heard =
                    earlier.filter(|last| discriminant(&last.verdict) == discriminant(&verdict));
                let sessions = heard.map(|last| last.sessions).unwrap_or_default();
                (
                    Last {
                        tree,
                        base,
                        verdict,
                        sessions,
                    },
                    false,
                )
            }
        };

        if !last.sessions.iter().any(|known| known == session) {
            last.sessions.truncate(SESSIONS - 1);
            last.sessions.insert(0, session.to_owned());
            self.send_back = last.verdict.for_agent().filter(|_| !was_sent_back);
        }
        if self.send_back.is_none() {
            let worktree = Some(root).filter(|root| *root != project.root);
            self.notices.extend(last.verdict.for_person(worktree));
        }
        let written = saved::write(root, LAST, &last);
        self.notices
            .extend(written.err().map(|cause| cause.to_string()));
        self.entries.push(Entry::Stop {
            gate: match last.verdict {
                Verdict::Pass => GateVerdict::Pass,
                Verdict::Fail { .. } => GateVerdict::Fail,
                Verdict::Error { .. } | Verdict::Unfinished { .. } => GateVerdict::Error,
            },
            reused,
            sent_back: self.send_back.is_some(),
        });
        matches!(last.verdict, Verdict::Pass)
    }
}
