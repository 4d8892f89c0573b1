//! What became of scenarios between two moments, such as before and after an update.

use super::counters::{ByName, Count, Counters, Scenarios};
use super::finding::{Detail, Finding, Kind};
use super::review::Change;

/// One scenario's counts at two moments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Delta {
    /// Its name at the later moment.
    pub scenario: String,
    /// Its name at the earlier moment, if that was another.
    pub renamed_from: Option<String>,
    /// `None` for a new scenario.
    pub before: Option<Counters>,
    /// `None` for a scenario that is gone.
    pub after: Option<Counters>,
}

/// A scenario's old name and its new one.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Rename {
    pub old: String,
    pub new: String,
}

impl Delta {
    pub fn new(scenario: &str, before: Option<&Counters>, after: Option<&Counters>) -> Self {
        Self {
            scenario: scenario.to_owned(),
            renamed_from: None,
            before: before.cloned(),
            after: after.cloned(),
        }
    }

    /// The counters that differ, each with its value before and after.
    pub fn moved(&self) -> impl Iterator<Item = (&str, Option<&Count>, Option<&Count>)> {
        moved(self.before.as_ref(), self.after.as_ref())
    }

    /// The change as findings, so that it can be shown as they are. A new scenario has one for
    /// itself and one for each of its counts.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = findings(&self.scenario, self.before.as_ref(), self.after.as_ref());
        if self.before.is_none() {
            findings.extend(of_counters(&self.scenario, None, self.after.as_ref()));
        }
        findings
    }
}

/// What a review does.
pub fn of_review(changes: &ByName<Change>) -> Vec<Delta> {
    changes
        .iter()
        .map(|(name, change)| Delta::new(name, change.before.as_ref(), change.after.as_ref()))
        .collect()
}

/// The renames among `deltas`.
pub fn renames(deltas: &[Delta]) -> Vec<Rename> {
    let rename = |delta: &Delta| {
        Some(Rename {
            old: delta.renamed_from.clone()?,
            new: delta.scenario.clone(),
        })
    };
    deltas.iter().filter_map(rename).collect()
}

/// Every difference between two sets of counts, as if `before` were the baseline.
pub fn between(before: &Scenarios, after: &Scenarios) -> Vec<Finding> {
    before
        .beside(after)
        .flat_map(|(name, before, after)| findings(name, before, after))
        .collect()
}

fn findings(scenario: &str, before: Option<&Counters>, after: Option<&Counters>) -> Vec<Finding> {
    let whole = |kind| vec![Finding::of_scenario(kind, scenario, Detail::None {})];
    match (before, after) {
        (None, Some(_)) => whole(Kind::MissingKey),
        (Some(_), None) => whole(Kind::OrphanKey),
        _ => of_counters(scenario, before, after).collect(),
    }
}

fn of_counters<'a>(
    scenario: &'a str,
    before: Option<&'a Counters>,
    after: Option<&'a Counters>,
) -> impl Iterator<Item = Finding> {
    moved(before, after).map(move |(counter, before, after)| {
        Finding::of_scenario(
            Kind::of_difference(before, after),
            scenario,
            Detail::None {},
        )
        .of_counter(counter, before, after)
    })
}

/// The counters that differ between two sets, either of which may be absent.
pub fn moved<'a>(
    before: Option<&'a Counters>,
    after: Option<&'a Counters>,
) -> impl Iterator<Item = (&'a str, Option<&'a Count>, Option<&'a Count>)> {
    static NONE: Counters = Counters::new();
    (before.unwrap_or(&NONE))
        .beside(after.unwrap_or(&NONE))
        .filter(|(_, before, after)| before != after)
}
