//! The report for a pull request's comment or a job's summary, in GitHub's Markdown.

use super::outcome::{Comparison, Outcome, Report};
use super::wording;
use crate::display::{code, fenced, plain_lines};
use crate::gate::finding::{Detail, Finding};

pub fn render(report: &Report) -> String {
    let (word, parts) = match &report.outcome {
        Outcome::Compared(comparison) => compared(comparison, report.partial),
        Outcome::Updated(update) => {
            let (word, sentence) = wording::update(update, report.partial, code);
            let diff = (!update.diff.is_empty())
                .then(|| fenced("diff", &within_limit(update.diff.split_inclusive('\n'))));
            (
                word,
                diff.into_iter().chain([capitalised(&sentence)]).collect(),
            )
        }
        Outcome::Error(message) => (
            "could not check",
            vec![fenced("text", &plain_lines(message))],
        ),
    };
    format!("### check-perf: {word}\n\n{}", parts.join("\n"))
}

fn compared(comparison: &Comparison, partial: bool) -> (&'static str, Vec<String>) {
    let (word, sentence) = wording::verdict(comparison, partial);
    let mut parts: Vec<String> = comparison
        .drift
        .iter()
        .map(|drift| format!("> {}\n", wording::drift(drift, code)))
        .collect();
    parts.push(capitalised(
        &sentence.replace(&comparison.baseline, &code(&comparison.baseline)),
    ));
    if !comparison.findings.is_empty() {
        let rows = within_limit(comparison.findings.iter().map(row));
        parts.push(format!(
            "| Finding | Scenario | Counter | Detail |\n|---|---|---|---|\n{rows}"
        ));
    }
    for step in &comparison.next {
        parts.push(format!("{}\n", step.text));
        parts.extend((!step.block.is_empty()).then(|| fenced("", &step.block.join("\n"))));
    }
    (word, parts)
}

/// The lines that fit, and a count of the rest.
fn within_limit(mut lines: impl Iterator<Item = impl AsRef<str>>) -> String {
    /// GitHub refuses a comment of more than 65,536 characters.
    const BYTES: usize = 55_000;

    let mut text = String::new();
    while let Some(line) = lines.next() {
        if text.len() + line.as_ref().len() > BYTES {
            return text
                + &format!(
                    "\n{} more lines are left out. The `human` format has them all.\n",
                    lines.count() + 1
                );
        }
        text += line.as_ref();
    }
    text
}

fn row(finding: &Finding) -> String {
    let [scenario, counter] = [&finding.scenario, &finding.counter]
        .map(|name| name.as_deref().map(code).unwrap_or_default());
    let statement = match wording::statement(finding) {
        // This one holds a file's name.
        statement if matches!(finding.detail, Detail::Lost { .. }) => code(&statement),
        statement => statement,
    };
    format!(
        "| {} | {scenario} | {counter} | {statement} |\n",
        finding.kind.name()
    )
}

fn capitalised(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .chain(['\n'])
        .collect()
}
