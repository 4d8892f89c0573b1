//! The rules: pure functions from a [`Case`] to an objection. The first refusal wins.
//!
//! To add one, name it in [`Rule`], write a file with its `check`, and call that below.

mod banned_shell;
mod case;
mod ci_status;
mod conflict;
mod denied;
mod host_path;
mod human_only;
mod learned_ban;
mod phase;
mod protected_path;
mod read_only;
mod sudo_chown;
mod tests_first;

pub use case::{Case, FAIL_CLOSED, Objection, Refusal, Verdict};

use crate::command::guard::model::Rule;

/// Asks each rule that is in force, in order.
pub fn judge(case: &Case<'_>) -> Verdict {
    let project = case.call.project;
    if let Some(objection) = conflict::check(case.call) {
        return Verdict::Refused(Refusal {
            rule: FAIL_CLOSED,
            objection,
        });
    }
    for rule in Rule::ALL.into_iter().filter(|rule| project.applies(*rule)) {
        if let Some(objection) = check(rule, case) {
            let refusal = Refusal {
                rule: rule.name(),
                objection,
            };
            return if project.only_audits(rule) {
                Verdict::Audited(refusal)
            } else {
                Verdict::Refused(refusal)
            };
        }
    }
    Verdict::Passed
}

fn check(rule: Rule, case: &Case<'_>) -> Option<Objection> {
    match rule {
        Rule::BannedShell => banned_shell::check(case),
        Rule::CiStatus => ci_status::check(case),
        Rule::Denied => denied::check(case),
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
