//! The report for programs. `schemas/report.schema.json` describes it.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::outcome::{Note, Outcome, Report, Sides, Verdict};
use super::proposal::Notice;
use super::rank::{self, Headline};
use crate::command::gate::verdict::build_settings::BuildChange;
use crate::command::gate::verdict::counters::{ByName, Count};
use crate::command::gate::verdict::delta::{Delta, Rename};
use crate::command::gate::verdict::document::{self, Version};
use crate::command::gate::verdict::environment::Drift;
use crate::command::gate::verdict::finding::Finding;
use crate::command::gate::verdict::history::{Commit, Record};
use crate::command::gate::verdict::retirement::Retirement;
use crate::command::gate::verdict::review::{Acceptor, Reason, ReviewId};

#[derive(Serialize)]
struct Json<'a> {
    version: Version<1>,
    verdict: Verdict,
    partial: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    compared: Option<Compared<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    environment_changes: &'a [Drift],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<JsonNote>,
    findings: &'a [Finding],
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<&'a Notice>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    possible_leaks: Vec<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    possible_renames: &'a [Rename],
    #[serde(skip_serializing_if = "Option::is_none")]
    accepted: Option<JsonAccepted<'a>>,
    /// The path of the review that an update wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<&'a str>,
    /// What that review accepts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    changes: Vec<JsonChange<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<&'a BuildChange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

/// The names of the two sides, where neither is a baseline.
#[derive(Serialize)]
struct Compared<'a> {
    before: &'a str,
    after: &'a str,
}

#[derive(Serialize)]
struct JsonNote {
    kind: &'static str,
    text: String,
}

#[derive(Serialize)]
struct JsonAccepted<'a> {
    base: &'a str,
    changes: Vec<JsonChange<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<&'a BuildChange>,
    /// Newest first.
    reviews: Vec<JsonReview<'a>>,
}

/// A review, as the report and the log show it.
#[derive(Serialize)]
pub struct JsonReview<'a> {
    id: &'a ReviewId,
    date: DateTime<Utc>,
    reason: &'a Reason,
    accepted_by: &'a Acceptor,
    #[serde(skip_serializing_if = "Option::is_none")]
    proposed_by: Option<&'a Acceptor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<&'a BuildChange>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    not_counted: &'a ByName<BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a Commit>,
    changes: Vec<JsonChange<'a>>,
}

/// What happened to one scenario.
#[derive(Serialize)]
struct JsonChange<'a> {
    scenario: &'a str,
    change: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_from: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    retirement: Option<&'a Retirement>,
    /// Only those that differ.
    counters: Vec<JsonCounter<'a>>,
}

#[derive(Serialize)]
struct JsonCounter<'a> {
    counter: &'a str,
    before: Option<&'a Count>,
    after: Option<&'a Count>,
}

pub fn render(report: &Report) -> Result<String, serde_json::Error> {
    let bare = Json {
        version: Version::NEWEST,
        verdict: report.verdict(),
        partial: report.partial,
        compared: None,
        environment_changes: &[],
        notes: Vec::new(),
        findings: &[],
        proposal: None,
        possible_leaks: Vec::new(),
        possible_renames: &[],
        accepted: None,
        review: None,
        changes: Vec::new(),
        build: None,
        error: None,
    };
    document::render(&match &report.outcome {
        Outcome::Compared(comparison) => Json {
            compared: match &comparison.sides {
                Sides::Between { before, after } => Some(Compared { before, after }),
                Sides::Gate | Sides::Accepted => None,
            },
            environment_changes: &comparison.drift,
            notes: notes(&comparison.notes),
            findings: &comparison.findings,
            proposal: comparison.proposal.as_ref(),
            possible_leaks: rank::groups(&comparison.findings, &[])
                .iter()
                .filter(|group| group.headline == Headline::Leak)
                .filter_map(|group| group.scenario)
                .collect(),
            possible_renames: &comparison.renames,
            accepted: comparison.accepted.as_ref().map(|accepted| JsonAccepted {
                base: &accepted.base,
                changes: accepted.changes.iter().map(JsonChange::from).collect(),
                build: accepted.build.as_ref(),
                reviews: accepted
                    .reviews
                    .iter()
                    .rev()
                    .map(JsonReview::from)
                    .collect(),
            }),
            ..bare
        },
        Outcome::Updated(update) => Json {
            notes: notes(&update.notes),
            build: update.build.as_ref(),
            review: update.review.as_deref(),
            changes: update.changes.iter().map(JsonChange::from).collect(),
            ..bare
        },
        Outcome::Error(message) => Json {
            error: Some(message),
            ..bare
        },
    })
}

fn notes(notes: &[Note]) -> Vec<JsonNote> {
    let note = |note: &Note| JsonNote {
        kind: note.kind,
        text: note.text.raw(),
    };
    notes.iter().map(note).collect()
}

impl<'a> From<&'a Record> for JsonReview<'a> {
    fn from(record: &'a Record) -> Self {
        Self {
            id: &record.id,
            date: record.date,
            reason: &record.reason,
            accepted_by: &record.accepted_by,
            proposed_by: record.proposed_by.as_ref(),
            build: record.build.as_ref(),
            not_counted: &record.not_counted,
            commit: record.commit.as_ref(),
            changes: record.changes.iter().map(JsonChange::from).collect(),
        }
    }
}

impl<'a> From<&'a Delta> for JsonChange<'a> {
    fn from(delta: &'a Delta) -> Self {
        let counter = |(counter, before, after)| JsonCounter {
            counter,
            before,
            after,
        };
        Self {
            scenario: &delta.scenario,
            change: match (&delta.before, &delta.after, &delta.renamed_from) {
                (_, None, _) => "retired",
                (_, _, Some(_)) => "renamed",
                (None, _, _) => "added",
                (before, after, _) if before == after => "kept",
                _ => "changed",
            },
            renamed_from: delta.renamed_from.as_deref(),
            retirement: delta.retirement.as_ref(),
            counters: delta.moved().map(counter).collect(),
        }
    }
}
