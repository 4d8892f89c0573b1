//! What became of scenarios between two moments, such as before and after an update.

use std::collections::BTreeMap;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::counters::{ByName, Count, Counters, Scenarios};
use super::finding::{Detail, Finding, Kind};
use super::retirement::Retirement;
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
    /// The entry that allowed it to go.
    pub retirement: Option<Retirement>,
}

/// A scenario's old name and its new one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rename {
    pub old: String,
    pub new: String,
}

impl Rename {
    pub fn new(old: &str, new: &str) -> Self {
        Self {
            old: old.to_owned(),
            new: new.to_owned(),
        }
    }
}

impl Delta {
    pub fn new(scenario: &str, before: Option<&Counters>, after: Option<&Counters>) -> Self {
        Self {
            scenario: scenario.to_owned(),
            renamed_from: None,
            before: before.cloned(),
            after: after.cloned(),
            retirement: None,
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

/// A delta as the JSON report and log spell it.
impl Serialize for Delta {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Moved<'a> {
            counter: &'a str,
            before: Option<&'a Count>,
            after: Option<&'a Count>,
        }
        let change = match (&self.before, &self.after, &self.renamed_from) {
            (_, None, _) => "retired",
            (_, _, Some(_)) => "renamed",
            (None, _, _) => "added",
            (before, after, _) if before == after => "kept",
            _ => "changed",
        };
        let counters = self.moved().map(|(counter, before, after)| Moved {
            counter,
            before,
            after,
        });
        let mut map = output.serialize_map(None)?;
        map.serialize_entry("scenario", &self.scenario)?;
        map.serialize_entry("change", change)?;
        if let Some(old) = &self.renamed_from {
            map.serialize_entry("renamed_from", old)?;
        }
        if let Some(entry) = &self.retirement {
            map.serialize_entry("retirement", entry)?;
        }
        map.serialize_entry("counters", &Vec::from_iter(counters))?;
        map.end()
    }
}

/// What a review does. A rename is one delta, though the review has a change for each name.
pub fn of_review(changes: ByName<Change>) -> Vec<Delta> {
    let (mut deltas, mut renames) = (BTreeMap::new(), Vec::new());
    for (scenario, change) in changes.0 {
        match change.renamed_to {
            Some(new) => renames.push((scenario, new, change.before)),
            None => {
                let delta = Delta {
                    scenario: scenario.clone(),
                    renamed_from: None,
                    before: change.before,
                    after: change.after,
                    retirement: change.retirement,
                };
                deltas.insert(scenario, delta);
            }
        }
    }
    for (old, new, counts) in renames {
        // A review that settles a merge may repeat a rename, and have no change for the new name.
        let unchanged = |new: &String| Delta::new(new, counts.as_ref(), counts.as_ref());
        deltas.entry(new).or_insert_with_key(unchanged).renamed_from = Some(old);
    }
    deltas.into_values().collect()
}

/// The renames among `deltas`.
pub fn renames(deltas: &[Delta]) -> Vec<Rename> {
    let rename = |delta: &Delta| Some(Rename::new(delta.renamed_from.as_ref()?, &delta.scenario));
    deltas.iter().filter_map(rename).collect()
}

/// Every difference between two sets of counts, as if `before` were the baseline.
pub fn between(before: &Scenarios, after: &Scenarios) -> Vec<Finding> {
    before
        .beside(after)
        .flat_map(|(name, before, after)| findings(name, before, after))
        .collect()
}

/// The differences between two sets of one scenario's counts.
pub fn findings(
    scenario: &str,
    before: Option<&Counters>,
    after: Option<&Counters>,
) -> Vec<Finding> {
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
