//! The rules, in order. The first refusal wins.
//!
//! To add one, write a file with a `RULE` and put it in [`CHAIN`].

mod banned_shell;
mod ci_status;
mod host_path;
mod human_only;
mod learned_ban;
mod phase;
mod protected_path;
mod read_only;
mod sudo_chown;
mod switches;
mod tests_first;

use std::fmt;

pub use switches::Switches;

use super::bans::Ban;
use super::call::Call;
use super::workflow::{Task, Work};
use super::{Profile, Project};

const CHAIN: [Rule; 10] = [
    protected_path::RULE,
    human_only::RULE,
    read_only::RULE,
    phase::RULE,
    banned_shell::RULE,
    sudo_chown::RULE,
    host_path::RULE,
    tests_first::RULE,
    ci_status::RULE,
    learned_ban::RULE,
];

pub struct Rule {
    name: &'static str,
    /// The profile that has it; `None` for all of them.
    profile: Option<Profile>,
    check: fn(&Case<'_>) -> Option<Objection>,
}

/// All that a rule may look at.
pub struct Case<'a> {
    pub call: &'a Call<'a>,
    /// These three are empty unless [`needs_state`] holds.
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

pub fn judge(case: &Case<'_>) -> Option<Refusal> {
    let mut rules = CHAIN.iter().filter(|rule| case.call.project.applies(rule));
    rules.find_map(|rule| {
        Some(Refusal {
            rule: rule.name,
            objection: (rule.check)(case)?,
        })
    })
}

/// Whether the phases hold the agent back, and are not only followed.
pub fn has_phases(project: &Project) -> bool {
    project.applies(&phase::RULE)
}

pub fn learns_bans(project: &Project) -> bool {
    project.applies(&learned_ban::RULE)
}

/// Whether a rule in force depends on the task's evidence.
pub fn follows_task(project: &Project) -> bool {
    has_phases(project) || project.applies(&tests_first::RULE)
}

/// Whether a rule in force depends on earlier calls.
pub fn needs_state(project: &Project) -> bool {
    follows_task(project) || learns_bans(project)
}

#[cfg(test)]
mod tests;
