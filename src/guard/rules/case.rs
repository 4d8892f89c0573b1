//! What a rule is given, and what it gives back.

use std::fmt;

use crate::guard::model::ban::Ban;
use crate::guard::model::call::Call;
use crate::guard::workflow::{Task, Work};

/// All that a rule may look at.
pub struct Case<'a> {
    pub call: &'a Call<'a>,
    /// These three are empty unless `Project::needs_state` holds.
    pub work: &'a Work<'a>,
    pub task: &'a Task,
    pub bans: &'a [Ban],
}

/// What is wrong with a call, and what would move the agent on.
#[derive(Debug)]
pub struct Objection {
    pub why: String,
    pub instead: String,
}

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
