//! What one line of the journal holds. Later releases read this format; `docs/journal.md` gives it.

use std::collections::BTreeMap;

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};

use super::line::Linked;
use crate::command::guard::model::ban::{Ban, Banned};
use crate::command::guard::model::event::Outcome;
use crate::command::guard::workflow::{Phase, Task};

/// The format of the journal, and of the files derived from it.
pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// The checksum of the record before; `None` for the first.
    pub previous: Option<String>,
    pub time: DateTime<Utc>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The unattended run that it belongs to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<String>,
    /// The client's name for the call. Two hooks may record the same one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    #[serde(flatten)]
    pub entry: Entry,
    /// The whole task after this record, so that any intact record restores it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Task>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Entry {
    Start,
    Prompt,
    /// A decision.
    Call {
        tool: String,
        /// The path, or the outline of the command.
        subject: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        refusal: Option<Refused>,
        /// The refusal that it was spared by `audit`.
        #[serde(skip_serializing_if = "Option::is_none")]
        audited: Option<Refused>,
    },
    Outcome {
        tool: String,
        subject: String,
        outcome: Outcome,
        /// Whether the call was a shell command.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        shell: bool,
        /// Whether that command was provably read-only.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        read_only: bool,
        /// The files that it is known to have edited.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        edited: Vec<String>,
        /// The digests of its commands that a ban could be learned from. Release 0.1.1 and earlier
        /// wrote the commands themselves.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        commands: Vec<String>,
        /// For each of those that has an override, the digest of the command without it.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        unforced: BTreeMap<String, String>,
        /// Whether the outcome is that of its only such command.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        alone: bool,
    },
    Phase {
        from: Phase,
        to: Phase,
        by: Mover,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    Ban(Ban),
    Unban(Banned),
    /// Older records were dropped here.
    Trimmed {
        /// The checksum of the last of them, which the next record names.
        resumes: Option<String>,
    },
    /// The gate's verdict when the agent wanted to end its turn.
    Stop {
        gate: GateVerdict,
        /// Whether an earlier verdict stood, since nothing had changed.
        reused: bool,
        sent_back: bool,
    },
    /// Protected files, code owners or CI jobs differ from how they were when the turn began.
    Changed {
        files: Vec<String>,
    },
    /// State was found damaged, and rebuilt.
    Repair {
        why: String,
    },
    /// Written by a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub rule: String,
    pub why: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GateVerdict {
    Pass,
    Fail,
    /// The gate could not run.
    Error,
}

/// What changed the phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mover {
    Evidence,
    Prompt,
    Next,
    Back,
    Person,
}

impl GateVerdict {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Pass => "the gate passed",
            Self::Fail => "the gate was red",
            Self::Error => "the gate could not run",
        }
    }
}

impl Linked for Record {
    fn is_readable(&self) -> bool {
        self.version == VERSION
    }

    fn previous(&self) -> Option<&str> {
        self.previous.as_deref()
    }

    fn resumes(&self) -> Option<&str> {
        match &self.entry {
            Entry::Trimmed { resumes } => resumes.as_deref(),
            _ => None,
        }
    }
}

impl Record {
    /// A record of this moment, which belongs to no session yet.
    pub fn new(entry: Entry) -> Self {
        Self {
            version: VERSION,
            previous: None,
            time: Utc::now().trunc_subsecs(3),
            session: None,
            run: None,
            call: None,
            entry,
            task: None,
        }
    }

    /// Whether this record is about the same call as the one before, whose id is in `last`. Sets
    /// `last` to this record's id.
    ///
    /// An unattended run in a project that has the guard installed has two hooks, and both record
    /// each call.
    pub fn is_repeat(&self, last: &mut Option<String>) -> bool {
        let is_repeat = self.run.is_some() && self.call.is_some() && self.call == *last;
        last.clone_from(&self.call);
        is_repeat
    }
}
