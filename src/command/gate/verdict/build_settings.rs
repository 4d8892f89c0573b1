//! The settings of a build that decide how fast its code is, and that no count shows.
//!
//! They belong to a baseline as a whole, so they have a line of reviews of their own. Accepting
//! new settings therefore touches no scenario, and merges with any branch that has changed counts.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::finding::{Detail, Finding, Kind};
use super::review_id::ReviewId;

/// Each setting that is not at Cargo's default, such as `release.opt-level`, with its value.
pub type BuildSettings = BTreeMap<String, String>;

/// The settings at two moments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildChange {
    /// `None` if no review had recorded any.
    pub before: Option<BuildSettings>,
    pub after: BuildSettings,
}

/// What a review did to the settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuildReview {
    pub before: Option<BuildSettings>,
    pub after: BuildSettings,
    pub supersedes: Vec<ReviewId>,
}

/// The latest reviews of the settings. There is at most one, unless a merge brought in another.
#[derive(Debug, Default)]
pub struct BuildHeads {
    heads: BTreeMap<ReviewId, BuildSettings>,
    superseded: HashSet<ReviewId>,
}

impl BuildChange {
    /// A finding for each setting that differs. Settings that were never recorded have none.
    pub fn findings(&self) -> Vec<Finding> {
        let Some(before) = &self.before else {
            return Vec::new();
        };
        let names: BTreeSet<&String> = before.keys().chain(self.after.keys()).collect();
        let finding = |name: &String| {
            let detail = Detail::Setting {
                setting: name.clone(),
                before: before.get(name).cloned(),
                after: self.after.get(name).cloned(),
            };
            Finding::of_baseline(Kind::BuildChanged, detail)
        };
        let differs = |name: &&String| before.get(*name) != self.after.get(*name);
        names.into_iter().filter(differs).map(finding).collect()
    }
}

impl BuildReview {
    pub fn change(&self) -> BuildChange {
        BuildChange {
            before: self.before.clone(),
            after: self.after.clone(),
        }
    }
}

impl BuildHeads {
    /// Adds a review. They may come in any order.
    pub fn add(&mut self, id: ReviewId, review: BuildReview) {
        self.superseded.extend(review.supersedes);
        self.heads.insert(id, review.after);
        self.heads.retain(|id, _| !self.superseded.contains(id));
    }

    /// The settings of the newest head.
    pub fn latest(&self) -> Option<&BuildSettings> {
        self.heads.values().next_back()
    }

    /// What a review must hold to accept `measured`, unless every head has those settings already.
    pub fn review_of(&self, measured: &BuildSettings) -> Option<BuildReview> {
        let before = self.heads.values().rfind(|head| *head != measured);
        (before.is_some() || self.heads.is_empty()).then(|| BuildReview {
            before: before.cloned(),
            after: measured.clone(),
            supersedes: self.heads.keys().cloned().collect(),
        })
    }
}
