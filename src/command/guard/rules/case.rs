//! What a rule is given, and what it gives back.

use std::fmt;

use crate::command::guard::model::ban::{Ban, Key};
use crate::command::guard::model::call::Call;
use crate::command::guard::model::settings::ListedCommand;
use crate::command::guard::workflow::{Task, Work};

/// Stands in the place of a rule's name when a call is refused because it could not be judged.
pub const FAIL_CLOSED: &str = "fail-closed";

/// All that a rule may look at.
pub struct Case<'a> {
    pub call: &'a Call<'a>,
    /// This and the fields below are empty unless a rule in force depends on earlier calls.
    pub work: &'a Work<'a>,
    pub task: &'a Task,
    pub bans: &'a [Ban],
    /// The key of the bans' digests.
    pub key: Option<&'a Key>,
    /// The `verify` commands, if a refusal of this call could name them.
    pub verify: &'a [ListedCommand],
}

/// What is wrong with a call, and what would move the agent on.
#[derive(Debug)]
pub struct Objection {
    pub why: String,
    pub instead: String,
}

/// What the rules make of a call.
#[derive(Debug)]
pub enum Verdict {
    Passed,
    /// It passes under `audit`, and would be refused without that.
    Audited(Refusal),
    Refused(Refusal),
}

impl Verdict {
    /// The refusal that stops the call, if there is one.
    pub fn into_refusal(self) -> Option<Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            Self::Passed | Self::Audited(_) => None,
        }
    }
}

/// An objection, with the name of the rule that made it.
#[derive(Debug)]
pub struct Refusal {
    pub rule: &'static str,
    pub objection: Objection,
}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Objection { why, instead } = &self.objection;
        write!(
            formatter,
            "blocked by {}: {why}. Instead: {instead}.",
            self.rule
        )
    }
}
