//! The history for release notes or a pull request, in GitHub's Markdown.

use crate::command::base::display::code;
use crate::command::gate::report::{markdown, reasons, wording};
use crate::command::gate::verdict::history::Record;

pub fn render(baseline: &str, base: Option<&str>, records: &[Record], all: bool) -> String {
    let since = base.map_or(String::new(), |base| format!(" since {}", code(base)));
    let mut parts = vec![format!(
        "### Accepted changes to {}{since}\n",
        code(baseline)
    )];
    parts.extend(records.is_empty().then(|| "None.\n".to_owned()));
    for record in records.iter().rev() {
        // GitHub makes a link of a bare hash.
        let commit = record
            .commit
            .iter()
            .map(|commit| format!(" Commit {}: {}.", commit.hash, code(&commit.subject)));
        parts.extend([
            format!("#### {}\n", record.date.format("%Y-%m-%d %H:%M UTC")),
            markdown::reason(record.reason.as_str().lines()) + "\n",
            format!(
                "Accepted by {}.{}\n",
                reasons::people(record).markdown(),
                commit.collect::<String>()
            ),
        ]);
        parts.extend((wording::remarks(record).iter()).map(|remark| remark.markdown() + "\n"));
        parts.extend(markdown::changes(&record.changes, all));
    }
    parts.join("\n")
}
