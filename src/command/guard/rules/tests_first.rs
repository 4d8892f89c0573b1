//! `tests-first`: a task writes a test before it writes source.

use super::case::{Case, Objection};
use crate::command::guard::wording::code;
use crate::command::guard::workflow::{Activity, Evidence, FileKind, guide};

pub fn check(
    Case {
        call, work, task, ..
    }: &Case<'_>,
) -> Option<Objection> {
    let item = work
        .items
        .iter()
        .find(|item| item.activity == Activity::Write(FileKind::Source))?;
    (!task.has(Evidence::Test)).then(|| Objection {
        why: format!(
            "{} is source, and this task has written no test yet",
            code(&item.word)
        ),
        instead: format!(
            "first {}. {}",
            guide::write_a_test(call.project),
            guide::WITHOUT_TEST
        ),
    })
}
