//! `tests-first`: a task writes a test before it writes source.

use super::{Case, Objection, Rule};
use crate::guard::Profile;
use crate::guard::wording::code;
use crate::guard::workflow::{Deed, Evidence, Kind, guide};

pub const RULE: Rule = Rule {
    name: "tests-first",
    profile: Some(Profile::Workflow),
    check,
};

fn check(
    Case {
        call, work, task, ..
    }: &Case<'_>,
) -> Option<Objection> {
    let step = work
        .steps
        .iter()
        .find(|step| step.deed == Deed::Write(Kind::Source))?;
    (!task.has(Evidence::Test)).then(|| Objection {
        why: format!(
            "{} is source, and this task has written no test yet",
            code(&step.word)
        ),
        instead: format!("first {}", guide::write_a_test(call.project)),
    })
}
