//! The report for a pull request's comment or a job's summary, in GitHub's Markdown.

use super::text::{code, fenced, plain_lines};
use super::{Comparison, Outcome, Report, wording};
use crate::gate::finding::{Detail, Finding};

pub fn render(report: &Report) -> String {
    let (word, parts) = match &report.outcome {
        Outcome::Compared(comparison) => compared(comparison, report.partial),
        Outcome::Updated(update) => {
            let (word, sentence) = wording::update(update, report.partial, code);
            let diff = (!update.diff.is_empty()).then(|| fenced("diff", &update.diff));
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
        let rows: String = comparison.findings.iter().map(row).collect();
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
