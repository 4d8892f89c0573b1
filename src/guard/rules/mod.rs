//! The rules: pure functions from a [`Case`] to an objection. The first refusal wins.
//!
//! To add one, name it in [`Rule`], write a file with its `check`, and call that below.

mod banned_shell;
mod case;
mod ci_status;
mod host_path;
mod human_only;
mod learned_ban;
mod phase;
mod protected_path;
mod read_only;
mod sudo_chown;
mod tests_first;

pub use case::{Case, Objection, Refusal};

use crate::guard::model::Rule;

/// Asks each rule that is in force, in order.
pub fn judge(case: &Case<'_>) -> Option<Refusal> {
    let mut rules = Rule::ALL
        .into_iter()
        .filter(|rule| case.call.project.applies(*rule));
    rules.find_map(|rule| {
        Some(Refusal {
            rule: rule.name(),
            objection: check(rule, case)?,
        })
    })
}

fn check(rule: Rule, case: &Case<'_>) -> Option<Objection> {
    match rule {
        Rule::BannedShell => banned_shell::check(case),
        Rule::CiStatus => ci_status::check(case),
        Rule::HostPath => host_path::check(case),
        Rule::HumanOnly => human_only::check(case),
        Rule::LearnedBan => learned_ban::check(case),
        Rule::Phase => phase::check(case),
        Rule::ProtectedPath => protected_path::check(case),
        Rule::ReadOnly => read_only::check(case),
        Rule::SudoChown => sudo_chown::check(case),
        Rule::TestsFirst => tests_first::check(case),
    }
}

#[cfg(test)]
mod tests;
