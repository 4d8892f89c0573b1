//! The report as GitHub Actions workflow commands, which become annotations.

use super::outcome::{Outcome, Report};
use super::{human, wording};
use crate::display::plain_lines;

pub fn render(report: &Report) -> String {
    match &report.outcome {
        Outcome::Compared(comparison) => {
            let drift = comparison.drift.iter().map(|drift| {
                annotation(
                    "warning",
                    None,
                    "environment",
                    &wording::drift(drift, wording::unquoted),
                )
            });
            let file = Some(&*comparison.baseline_in_repository);
            // GitHub shows ten errors of a step, so each scenario gets one for all of its findings.
            let findings = comparison
                .findings
                .chunk_by(|a, b| a.scenario == b.scenario)
                .map(|findings| {
                    let lines: Vec<String> = findings.iter().map(wording::line).collect();
                    annotation("error", file, findings[0].kind.name(), &lines.join("\n"))
                });
            let (word, sentence) = wording::verdict(comparison, report.partial);
            let next = (!comparison.next.is_empty()).then(|| {
                annotation(
                    "notice",
                    None,
                    "what to do",
                    &human::steps(&comparison.next),
                )
            });
            drift
                .chain(findings)
                .chain([format!("{word}: {sentence}\n")])
                .chain(next)
                .collect()
        }
        Outcome::Updated(update) => {
            let (word, sentence) = wording::update(update, report.partial, wording::unquoted);
            annotation("notice", None, word, &format!("{}{sentence}", update.diff))
        }
        Outcome::Error(message) => {
            annotation("error", None, "could not check", &plain_lines(message))
        }
    }
}

/// Users' text appears only inside a command, where the runner looks for no other command.
fn annotation(level: &str, file: Option<&str>, title: &str, message: &str) -> String {
    let data = |text: &str| {
        text.replace('%', "%25")
            .replace('\r', "%0D")
            .replace('\n', "%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = file
        .map(|file| format!("file={},", property(file)))
        .unwrap_or_default();
    format!(
        "::{level} {file}title={}::{}\n",
        property(&format!("check-perf {title}")),
        data(message.trim_end())
    )
}
