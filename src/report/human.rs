//! The report for a terminal. Colour is always written here, and stripped on the way out.

use anstyle::{AnsiColor, Style};

use super::advice::Advice;
use super::outcome::{Comparison, Outcome, Report};
use super::wording;
use crate::display::plain;
use crate::gate::finding::{Finding, Kind};

const GOOD: Style = AnsiColor::Green.on_default().bold();
const BAD: Style = AnsiColor::Red.on_default().bold();
const ODD: Style = AnsiColor::Yellow.on_default().bold();
/// Columns are padded to at most this width, so that one long name does not push every other line's numbers off the screen.
const WIDEST: usize = 40;

pub fn render(report: &Report) -> String {
    match &report.outcome {
        Outcome::Compared(comparison) => compared(comparison, report.partial),
        // The diff was shown before anything was written.
        Outcome::Updated(update) => {
            let (word, sentence) = wording::update(update, report.partial, wording::unquoted);
            format!("{GOOD}{word}{GOOD:#}: {sentence}\n")
        }
        // Errors go to standard error, in every format.
        Outcome::Error(_) => String::new(),
    }
}

fn compared(comparison: &Comparison, partial: bool) -> String {
    let drift = comparison.drift.iter().map(|drift| {
        format!(
            "{ODD}note{ODD:#}: {}\n",
            wording::drift(drift, wording::unquoted)
        )
    });
    let (word, sentence) = wording::verdict(comparison, partial);
    let style = if comparison.findings.is_empty() {
        GOOD
    } else {
        BAD
    };
    let parts = [
        drift.collect(),
        table(&comparison.findings),
        format!("{style}{word}{style:#}: {sentence}\n"),
        steps(&comparison.next),
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

fn table(findings: &[Finding]) -> String {
    fn cells(finding: &Finding) -> [std::borrow::Cow<'_, str>; 3] {
        [
            Some(finding.kind.name()),
            finding.scenario.as_deref(),
            finding.counter.as_deref(),
        ]
        .map(|cell| plain(cell.unwrap_or("")))
    }
    let widths = findings.iter().map(cells).fold([0; 3], |widths, cells| {
        std::array::from_fn(|column| widths[column].max(cells[column].chars().count().min(WIDEST)))
    });
    let row = |finding: &Finding| {
        let [kind, scenario, counter] = cells(finding);
        let style = if finding.kind == Kind::Regression {
            BAD
        } else {
            ODD
        };
        let names = [(scenario, widths[1]), (counter, widths[2])]
            .into_iter()
            .filter(|(_, width)| *width > 0 && finding.scenario.is_some());
        let names: String = names
            .map(|(name, width)| format!("{name:width$}  "))
            .collect();
        format!(
            "{style}{kind:0$}{style:#}  {names}{1}\n",
            widths[0],
            wording::statement(finding)
        )
    };
    findings.iter().map(row).collect()
}

/// The advice as plain text. Formats that have no markup for it use this too.
pub fn steps(steps: &[Advice]) -> String {
    let step = |step: &Advice| {
        format!("{}\n", step.text)
            + &step
                .block
                .iter()
                .map(|line| format!("  {line}\n"))
                .collect::<String>()
    };
    steps.iter().map(step).collect::<Vec<_>>().join("\n")
}
