//! A proposal: changed counts and the reason for them, kept until a person accepts them.
//!
//! A proposal accepts nothing by itself, and its counts are never copied into a baseline. They
//! only say which measurement the reason was given for.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::build_settings::BuildChange;
use super::counters::{ByName, Count, Counters};
use super::document::{self, Error};
use super::heads::{Heads, Standing};
use super::reconcile::Evidence;
use super::review::{Acceptor, Change, Reason};
use super::selection::Pattern;
use crate::command::base::display::quoted;

/// The versions of this format. The second adds `build`.
pub type Version = document::Version<2>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposal {
    pub version: Version,
    pub date: DateTime<Utc>,
    pub reason: Reason,
    pub proposed_by: Acceptor,
    /// The baseline's path from the root.
    pub baseline: String,
    /// The `--only` patterns that it was measured with.
    pub only: Vec<String>,
    /// The `--base` that it was measured with.
    pub base: Option<String>,
    /// How it changes the settings of the build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub build: Option<BuildChange>,
    /// The scenarios whose counts it changes.
    pub scenarios: ByName<Proposed>,
}

/// What a proposal would do to one scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Proposed {
    /// The counts last accepted. `None` for a new scenario.
    pub before: Option<Counters>,
    pub after: Counters,
}

/// One way in which accepting a measurement would not be what was proposed.
#[derive(Debug, PartialEq, Eq)]
pub struct Mismatch {
    /// `None` for the build's settings.
    pub scenario: Option<String>,
    cause: String,
}

impl Proposal {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let proposal: Self = Version::parse(text)?;
        if proposal.scenarios.is_empty() && proposal.build.is_none() {
            return Err(Error::Invalid("it proposes no change".into()));
        }
        Ok(proposal)
    }

    /// The scenarios of a proposal to write a review of `changes`.
    pub fn scenarios_of(changes: &ByName<Change>) -> ByName<Proposed> {
        let proposed = |change: &Change| {
            Some(Proposed {
                before: change.before.clone(),
                after: change.after.clone()?,
            })
        };
        changes
            .iter()
            .filter_map(|(name, change)| Some((name, proposed(change)?)))
            .collect()
    }

    pub fn patterns(&self) -> Vec<Pattern> {
        self.only.iter().cloned().map(Pattern::from).collect()
    }

    /// Whether any of its changes is still to be made: neither accepted nor superseded since.
    pub fn is_open(&self, heads: &Heads) -> bool {
        let is_due = |proposed: &BuildChange| {
            let due = heads.build.review_of(&proposed.after);
            due.is_some_and(|due| due.before == proposed.before)
        };
        self.build.iter().any(is_due)
            || self.scenarios.iter().any(|(name, proposed)| {
                heads.standing(name) != Standing::Accepted(&proposed.after)
                    && heads.last_accepted(name) == proposed.before.as_ref()
            })
    }

    /// Every way in which the selected scenarios differ from this proposal. If there is none, an
    /// update would write only changes that are in it.
    pub fn mismatches(&self, evidence: Evidence<'_>) -> Vec<Mismatch> {
        let is_as_proposed = match (evidence.build_change(), &self.build) {
            // The proposed settings may have been accepted meanwhile.
            (None, Some(proposed)) => evidence.build == Some(&proposed.after),
            (due, proposed) => due == *proposed,
        };
        let mut mismatches = Vec::from_iter((!is_as_proposed).then_some(Mismatch {
            scenario: None,
            cause: "the build's settings do not change as proposed".into(),
        }));
        for (name, proposed, measured) in self.scenarios.beside(evidence.samples.first()) {
            if evidence.selection.includes(name) {
                let causes = causes(name, proposed, measured, evidence.heads);
                mismatches.extend(causes.into_iter().map(|cause| Mismatch {
                    scenario: Some(name.to_owned()),
                    cause,
                }));
            }
        }
        mismatches
    }
}

/// Each way in which one scenario differs from the proposal, in words.
fn causes(
    name: &str,
    proposed: Option<&Proposed>,
    measured: Option<&Counters>,
    heads: &Heads,
) -> Vec<String> {
    let Some(measured) = measured else {
        return vec!["it was proposed, and is no longer measured".into()];
    };
    let is_accepted = heads.standing(name) == Standing::Accepted(measured);
    let number = |value: Option<&Count>| value.map_or("none".into(), Count::to_string);
    match proposed {
        Some(proposed) if proposed.after != *measured => (proposed.after.beside(measured))
            .filter(|(_, proposed, measured)| proposed != measured)
            .map(|(counter, proposed, measured)| {
                let (counter, proposed, now) =
                    (quoted(counter), number(proposed), number(measured));
                format!("{counter} was proposed as {proposed}, and is now {now}")
            })
            .collect(),
        _ if is_accepted => Vec::new(),
        None => vec!["it has changed, and is not in the proposal".into()],
        // The reason was given for another change.
        Some(proposed) if heads.last_accepted(name) != proposed.before.as_ref() => {
            vec!["other counts have been accepted since the proposal".into()]
        }
        Some(_) => Vec::new(),
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.scenario {
            Some(scenario) => write!(formatter, "{}: {}", quoted(scenario), self.cause),
            None => formatter.write_str(&self.cause),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::gate::verdict::counters::Scenarios;
    use crate::command::gate::verdict::examples::{World, disturb, random_scenarios};
    use crate::command::gate::verdict::review::Via;

    /// What accepting `measured` would do where `reviewed` stands.
    fn changes(reviewed: &Scenarios, measured: &Scenarios) -> ByName<Proposed> {
        let changed = measured
            .iter()
            .filter(|(name, after)| reviewed.get(*name) != Some(after));
        let proposed = |name: &str, after: &Counters| Proposed {
            before: reviewed.get(name).cloned(),
            after: after.clone(),
        };
        changed
            .map(|(name, after)| (name, proposed(name, after)))
            .collect()
    }

    #[test]
    fn a_measurement_matches_only_if_it_has_the_proposed_counts_and_changes_nothing_else() {
        let mut random = fastrand::Rng::with_seed(14);
        let mut seen = [0, 0];
        for _ in 0..2_000 {
            let then = random_scenarios(&mut random);
            let proposed = disturb(&then, &mut random);
            let proposal = Proposal {
                version: Version::NEWEST,
                date: DateTime::UNIX_EPOCH,
                reason: "why".to_owned().try_into().unwrap(),
                proposed_by: Acceptor {
                    identity: None,
                    via: Via::Agent,
                },
                baseline: String::new(),
                only: Vec::new(),
                base: None,
                build: None,
                scenarios: changes(&then, &proposed),
            };
            let [reviewed, measured] = [then, proposed].map(|same| match random.bool() {
                true => same,
                false => disturb(&same, &mut random),
            });

            let has_counts = (proposal.scenarios.iter())
                .all(|(name, proposed)| measured.get(name) == Some(&proposed.after));
            let changes_nothing_else = (changes(&reviewed, &measured).iter())
                .all(|(name, change)| proposal.scenarios.get(name) == Some(change));
            let world = World::new(reviewed.clone(), reviewed, measured);
            let mismatches = proposal.mismatches(world.evidence());
            assert_eq!(
                mismatches.is_empty(),
                has_counts && changes_nothing_else,
                "{proposal:?}\n{mismatches:?}"
            );
            seen[usize::from(mismatches.is_empty())] += 1;
        }
        assert!(seen.iter().all(|cases| *cases > 200), "{seen:?}");
    }
}
