//! The phase machine: a task's evidence, and the moves that it permits. No I/O.
//!
//! What restricts the agent is noted when a call is let through, and what frees it only when the
//! call has succeeded. So an event that never arrives can hold a task back, but never loosen it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::file_kind::FileKind;
use super::phase::Phase;
use crate::command::guard::model::settings::ListedCommand;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Task {
    pub phase: Phase,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    evidence: BTreeSet<Evidence>,
    /// Whether source may have changed since every `verify` command last passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unverified: bool,
    /// Whether a check has failed, or may have, since source last changed. An edit can then take
    /// the task back to `implementation`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed_since_edit: bool,
    /// Whether unverified edits were stashed. They need verifying when they come back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_stashed_edits: bool,
    /// The latest run of each `verify` command, by its text, unless that failed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    checks: BTreeMap<String, Check>,
    /// The files whose latest edit was less than their kind says, such as one of comments alone.
    /// That is worked out from the file before the edit, so it has to be kept.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edits: BTreeMap<String, FileKind>,
    /// Whether the counts of this code were proposed. A red gate then waits only for a person.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_proposed: bool,
}

/// Something that the guard has seen done in this task, and that a phase waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Read,
    Requirements,
    Plan,
    Test,
    Edit,
}

impl Evidence {
    /// The phase that waits for it.
    fn phase(self) -> Phase {
        match self {
            Self::Read => Phase::Intake,
            Self::Requirements => Phase::Requirements,
            Self::Plan => Phase::Plan,
            Self::Test => Phase::TestSpec,
            Self::Edit => Phase::Implementation,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Check {
    Running,
    /// Something was edited while it ran, so its result is about other code.
    Overtaken,
    Passed,
}

impl Task {
    /// The task to go on with when the journal has lost it: the first phase, with commits held back.
    pub fn after_loss() -> Self {
        Self {
            unverified: true,
            ..Self::default()
        }
    }

    pub fn has(&self, evidence: Evidence) -> bool {
        self.evidence.contains(&evidence)
    }

    pub fn note(&mut self, evidence: Evidence) {
        self.evidence.insert(evidence);
    }

    /// Forgets the checks that have passed, and those that are running, because what they check
    /// is changing.
    pub fn discard_passes(&mut self) {
        self.has_proposed = false;
        self.checks.retain(|_, check| *check != Check::Passed);
        self.checks
            .values_mut()
            .for_each(|check| *check = Check::Overtaken);
    }

    /// Notes that source changes, or may. Commits then wait for verification.
    pub fn note_source_change(&mut self) {
        self.discard_passes();
        self.unverified = true;
        self.failed_since_edit = false;
    }

    pub fn start_check(&mut self, command: &ListedCommand) {
        self.checks.insert(command.text.clone(), Check::Running);
    }

    pub fn end_check(&mut self, command: &ListedCommand, passed: bool, verify: &[ListedCommand]) {
        match self.checks.get(&command.text) {
            Some(Check::Overtaken) => None,
            _ if passed => self.checks.insert(command.text.clone(), Check::Passed),
            _ => self.checks.remove(&command.text),
        };
        if self.pending(verify).next().is_none() {
            self.unverified = false;
            self.edits.retain(|_, kind| *kind != FileKind::Resolution);
        }
    }

    /// Whether an edit of `file` belongs to the resolving of a conflict: the file had one, or a
    /// check has failed on the merged code. That lasts until the merge is verified.
    pub fn is_resolving(&self, file: &str) -> bool {
        let mut resolved = (self.edits.iter()).filter(|(_, kind)| **kind == FileKind::Resolution);
        resolved.any(|(own, _)| own == file || self.failed_since_edit)
    }

    pub fn has_passed(&self, command: &ListedCommand) -> bool {
        self.checks.get(&command.text) == Some(&Check::Passed)
            || self.has_proposed && command.is_gate()
    }

    /// The `verify` commands that have not passed since the last edit.
    pub fn pending<'a>(
        &'a self,
        verify: &'a [ListedCommand],
    ) -> impl Iterator<Item = &'a ListedCommand> {
        verify.iter().filter(|command| !self.has_passed(command))
    }

    /// Moves on one phase, if the evidence is there. When the agent has `asked`, implementation
    /// needs no edit that the guard saw: a script may have made it, or the task needed none.
    ///
    /// `verify` gives the project's `verify` commands, and is called only once a check has run.
    pub fn advance<'a>(
        &mut self,
        verify: impl FnOnce() -> &'a [ListedCommand],
        asked: bool,
    ) -> bool {
        let is_ready = match self.phase {
            Phase::Intake => self.has(Evidence::Read),
            Phase::Requirements => self.has(Evidence::Requirements),
            Phase::Plan => self.has(Evidence::Plan),
            Phase::TestSpec => self.has(Evidence::Test),
            Phase::Implementation | Phase::Verification if self.checks.is_empty() => false,
            Phase::Implementation => {
                (asked || self.has(Evidence::Edit))
                    && verify().first().is_some_and(|first| self.has_passed(first))
            }
            Phase::Verification => {
                let verify = verify();
                !verify.is_empty() && self.pending(verify).next().is_none()
            }
            Phase::Done | Phase::Maintenance => false,
        };
        let Some(next) = self.phase.next().filter(|_| is_ready) else {
            return false;
        };
        self.phase = next;
        self.unverified &= next != Phase::Done;
        self.failed_since_edit &= next != Phase::Done;
        true
    }

    /// Moves on if it can, as `guard phase next` asks. A note counts as the task's plan.
    pub fn ask(&mut self, verify: &[ListedCommand], has_note: bool) -> bool {
        if has_note {
            self.note(Evidence::Plan);
        }
        self.advance(|| verify, true)
    }

    /// Steps back one phase, where there is one.
    pub fn back(&mut self) -> bool {
        self.phase
            .previous()
            .map(|previous| self.enter(previous))
            .is_some()
    }

    /// Goes to any phase. Going past `test-spec` waives the test, and going to `done` also lets
    /// unverified edits be committed.
    pub fn set(&mut self, phase: Phase) {
        self.enter(phase);
        if (Phase::Implementation..=Phase::Done).contains(&phase) {
            self.note(Evidence::Test);
        }
        self.unverified &= phase != Phase::Done;
    }

    /// The user's prompt starts a new task once this one is done.
    pub fn prompt(&mut self) -> bool {
        let is_done = self.phase == Phase::Done;
        self.edits.retain(|_, kind| *kind == FileKind::Resolution);
        if is_done {
            self.enter(Phase::Intake);
        }
        is_done
    }

    /// Enters `phase` without the evidence that would end it at once. Edits that await
    /// verification go on waiting.
    fn enter(&mut self, phase: Phase) {
        let keeps_edit = self.unverified || phase >= Phase::Implementation;
        self.evidence.retain(|evidence| match evidence {
            Evidence::Edit => keeps_edit,
            other => other.phase() < phase,
        });
        self.discard_passes();
        let unverified = self.unverified;
        self.edits
            .retain(|_, kind| unverified && *kind == FileKind::Resolution);
        self.failed_since_edit = false;
        self.phase = phase;
    }
}
