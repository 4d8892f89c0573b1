//! The history for a terminal. It lists every change in full.

use anstyle::{AnsiColor, Style};

use crate::command::base::display::{plain, plain_lines};
use crate::command::gate::report::natural;
use crate::command::gate::report::wording::{difference, event, number, percent, remarks};
use crate::command::gate::verdict::delta::Delta;
use crate::command::gate::verdict::history::Record;

const HEADING: Style = AnsiColor::Yellow.on_default();
const REASON: Style = Style::new().bold();

pub fn render(baseline: &str, base: Option<&str>, records: &[Record]) -> String {
    match (records, base) {
        ([], Some(base)) => format!(
            "No change to {baseline} was accepted since {}.\n",
            plain(base)
        ),
        ([], None) => format!(
            "{baseline} has no reviews yet. `check-perf --update --reason \"...\"` writes the first.\n"
        ),
        _ => records.iter().rev().map(one).collect::<Vec<_>>().join("\n"),
    }
}

fn one(record: &Record) -> String {
    let mut text = format!(
        "{HEADING}{}  {}{HEADING:#}\nAccepted by {}\n",
        record.date.format("%Y-%m-%d %H:%M UTC"),
        record.id,
        plain(&record.accepted_by.to_string())
    );
    if let Some(proposer) = &record.proposed_by {
        text += &format!("Proposed by {}\n", plain(&proposer.to_string()));
    }
    if let Some(commit) = &record.commit {
        text += &format!("Commit {:.10}  {}\n", commit.hash, plain(&commit.subject));
    }
    // The bar keeps a reason's lines from passing for ours.
    for line in plain_lines(record.reason.as_str()).lines() {
        text += &format!("  | {REASON}{line}{REASON:#}\n");
    }
    text.extend(
        remarks(record)
            .iter()
            .map(|remark| format!("  {}\n", remark.plain())),
    );
    let mut changes: Vec<&Delta> = record.changes.iter().collect();
    changes.sort_by(|a, b| natural::order(&a.scenario, &b.scenario));
    for change in changes {
        text += &format!("  * {}\n", plain(&change.scenario));
        text.extend(lines(change).map(|line| format!("      - {}\n", plain(&line))));
    }
    text
}

/// What a change did to its scenario, one line for each thing.
fn lines(change: &Delta) -> impl Iterator<Item = String> {
    let moved = change.moved().filter(|_| change.after.is_some());
    let counts = moved.map(|(name, before, after)| {
        let (before, after) = (before.copied(), after.copied());
        let percent = before.zip(after).map_or(String::new(), |(from, to)| {
            format!(", {}", percent(from, to))
        });
        match change.before {
            None => format!("{name}: {} (new)", number(after)),
            Some(_) => format!(
                "{name}: {} -> {}{}{percent}",
                number(before),
                number(after),
                difference(before, after)
            ),
        }
    });
    event(change).into_iter().chain(counts)
}
