//! The report for a pull request's comment or a job's summary, in GitHub's Markdown.

use super::causes::Cause;
use super::digest::{Digest, Entry, Section};
use super::outcome::{Comparison, Note, Outcome, Report, Total, Update};
use super::phrase::Phrase;
use super::size;
use super::{reasons, time, wording};
use crate::command::base::display::{code, fenced, plain_lines};
use crate::command::gate::verdict::delta::Delta;
use crate::command::gate::verdict::finding::Finding;
use crate::command::gate::verdict::history::Record;

/// About how many rows of tables a digest may take.
const ROOM: usize = 40;
/// GitHub refuses a comment of more than 65,536 characters.
const BYTES: usize = 55_000;

pub fn render(report: &Report) -> String {
    let (word, parts) = match &report.outcome {
        Outcome::Compared(comparison) => compared(comparison, report),
        Outcome::Updated(update) => updated(update, report),
        Outcome::Error(message) => (
            "could not check",
            vec![fenced("text", &plain_lines(message))],
        ),
    };
    format!("### check-perf: {word}\n\n{}", parts.join("\n"))
}

/// The paragraphs and tables of changes that were accepted.
pub fn changes(changes: &[Delta], all: bool) -> Vec<String> {
    digest(&Digest::of_changes(changes, room(all)))
}

/// The limit on the length of a digest.
fn room(all: bool) -> Option<usize> {
    (!all).then_some(ROOM)
}

/// The paragraphs and tables of a digest.
fn digest(digest: &Digest) -> Vec<String> {
    let abridged = digest
        .is_abridged
        .then(|| format!("{}\n", wording::ABRIDGED));
    digest
        .sections
        .iter()
        .map(section)
        .chain(abridged)
        .collect()
}

/// The lines of a reason, as code on one line of Markdown.
pub fn reason<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let lines = lines.map(str::trim).filter(|line| !line.is_empty());
    lines.map(code).collect::<Vec<_>>().join("<br>")
}

fn compared(comparison: &Comparison, report: &Report) -> (&'static str, Vec<String>) {
    let (mut word, sentence) = wording::verdict(comparison, report.partial);
    let mut parts = Vec::from_iter(
        size::of_check(comparison).map(|own| headline(&own, comparison.total.as_ref())),
    );
    parts.extend(notes(&wording::notes(comparison)));
    parts.push(capitalised(&sentence));
    parts.extend(digest(&Digest::of_comparison(comparison, room(report.all))));
    for (title, part) in comparison.split.iter().flat_map(wording::parts) {
        parts.push(format!("#### {}\n", title.markdown()));
        parts.extend(changes(part, report.all));
    }
    let diff = wording::diff_lines(&comparison.suite_diff, report.all);
    if !diff.is_empty() {
        parts.extend([
            format!("#### {}\n", wording::SUITE_DIFF),
            fenced("diff", &diff.join("\n")),
        ]);
    }
    if let Some(explained) = &comparison.explained {
        parts.push(format!("#### {}\n", explained.title().markdown()));
        parts.extend(explained.causes.iter().map(cause));
    }
    let times = comparison.time.lines(report.all);
    if !times.is_empty() {
        parts.push(format!("#### {}\n", time::TITLE));
        parts.push(
            times
                .iter()
                .map(|line| format!("- {}\n", line.markdown()))
                .collect(),
        );
    }
    for step in &comparison.next {
        parts.push(format!("{}\n", step.text));
        parts.extend((!step.block.is_empty()).then(|| fenced("", &step.block.join("\n"))));
    }
    if let Some((title, accepted)) = wording::accepted(comparison) {
        let is_rebuilt = accepted.build.iter().any(|build| build.before.is_some());
        if comparison.findings.is_empty()
            && (is_rebuilt || accepted.has_new_suite() || !accepted.changes.is_empty())
        {
            word = "pass, with accepted changes";
        }
        parts.push(format!("#### {}\n", title.markdown()));
        parts.push(reviews(&accepted.reviews, report.all));
        parts.extend(changes(&accepted.changes, report.all));
    }
    (word, within_limit(parts, report.all))
}

/// The paragraph that gives the size of the `largest` change.
fn headline(largest: &Finding, total: Option<&Total>) -> String {
    let total = total.map_or(String::new(), |total| {
        format!(" {}", total.sentence(Some(largest)).markdown())
    });
    format!(
        "**{}**{} is the largest change.{total}\n",
        wording::percent_of(largest),
        size::place(largest).markdown()
    )
}

fn cause(cause: &Cause) -> String {
    let row = |(change, place, source): (String, Phrase, Option<String>)| {
        let source = source.as_deref().map(code).unwrap_or_default();
        format!("| {change} | {} | {source} |\n", place.markdown())
    };
    let rows = String::from_iter(cause.rows().into_iter().map(row));
    format!(
        "{}\n\n| Change | Line | Source |\n|--:|---|---|\n{rows}",
        cause.heading().markdown()
    )
}

/// A list of reviews, each with its reason.
fn reviews(records: &[Record], all: bool) -> String {
    let (briefs, rest) = reasons::briefs(records, all);
    let item = |brief: &reasons::Brief| {
        let reason = reason(brief.reason.iter().map(String::as_str));
        let lines = [&brief.about].into_iter().chain(&brief.remarks);
        lines.fold(reason, |item, line| item + "<br>" + &line.markdown())
    };
    (briefs.iter().map(item).chain(rest))
        .map(|item| format!("- {item}\n"))
        .collect()
}

fn updated(update: &Update, report: &Report) -> (&'static str, Vec<String>) {
    let (word, sentence) = wording::update(update, report.partial);
    let mut parts =
        Vec::from_iter(size::largest_of(&update.changes).map(|own| headline(&own, None)));
    parts.extend(notes(&update.notes));
    parts.push(capitalised(&sentence));
    parts.extend(changes(&update.changes, report.all));
    let build = update
        .build
        .iter()
        .flat_map(wording::build)
        .chain(wording::suite(&update.suite));
    parts.extend(build.map(|sentence| sentence.markdown() + "\n"));
    if !update.repairs.is_empty() {
        parts.push(format!("{}\n", wording::REPAIRS));
        parts.extend(changes(&update.repairs, report.all));
    }
    (word, within_limit(parts, report.all))
}

/// The parts that fit in a comment. A digest is short, but escaping can make its names long.
fn within_limit(mut parts: Vec<String>, all: bool) -> Vec<String> {
    let mut bytes = 0;
    let overflows = |part: &String| {
        bytes += part.len();
        bytes > BYTES
    };
    if !all && let Some(end) = parts.iter().position(overflows) {
        parts.truncate(end);
        parts.push(format!(
            "The rest is too long for a comment. {}\n",
            wording::ABRIDGED
        ));
    }
    parts
}

fn notes(notes: &[Note]) -> Vec<String> {
    let quote = |note: &Note| format!("> {}\n", note.text.markdown());
    notes.iter().map(quote).collect()
}

fn section(section: &Section) -> String {
    let names = |entry: &Entry| entry.scenarios.as_ref().map(Phrase::markdown);
    let mut text = format!("**{}**: {}\n", section.title, section.meaning.markdown());
    if section.entries.iter().all(|entry| entry.rows.is_empty()) {
        let items = section
            .entries
            .iter()
            .filter_map(names)
            .chain(section.rest.clone());
        text.extend(items.map(|item| format!("- {item}\n")));
        return text;
    }
    text += "\n| Scenario | Counter | Change | Counts |\n|---|---|--:|---|\n";
    for entry in &section.entries {
        let mut names = names(entry).unwrap_or_default();
        if entry.rows.is_empty() {
            text += &format!("| {names} | | | |\n");
        }
        for row in &entry.rows {
            text += &format!(
                "| {} | {} | {} | {} |\n",
                std::mem::take(&mut names),
                row.counter.as_deref().map(code).unwrap_or_default(),
                row.percent,
                row.detail.markdown()
            );
        }
    }
    text.extend(
        section
            .rest
            .iter()
            .map(|rest| format!("| {rest} | | | |\n")),
    );
    text
}

fn capitalised(sentence: &Phrase) -> String {
    let sentence = sentence.markdown();
    let mut letters = sentence.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .chain(['\n'])
        .collect()
}
