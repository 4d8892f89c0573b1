//! What is known of the machine that took a measurement. It explains a count that differs from
//! one machine to the next, and never makes or excuses a finding.
//!
//! It is committed in a review, so it holds no path and no variable's value.

use serde::{Deserialize, Serialize};

use super::counters::ByName;

/// Unknown fields are passed over, so that later releases can add some.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub cores: usize,
    /// The length of the root's path, in bytes.
    pub root_length: usize,
    /// The settings that gave rustc flags or overrode the profile, each with a checksum of its value.
    #[serde(default)]
    pub overrides: ByName<String>,
    /// For each scenario whose counts changed with the machine, what they changed with.
    #[serde(default)]
    pub depends_on: ByName<Vec<String>>,
}

/// One way in which this machine differs from the one on which counts were accepted.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Difference {
    Cores {
        accepted: usize,
        now: usize,
    },
    RootLength {
        accepted: usize,
        now: usize,
    },
    /// An override is set now, and was not.
    Set(String),
    /// An override was set, and is not now.
    Unset(String),
    /// An override has another value.
    Changed(String),
}

impl Machine {
    pub fn differences_from(&self, then: &Self) -> Vec<Difference> {
        let cores = (self.cores != then.cores).then_some(Difference::Cores {
            accepted: then.cores,
            now: self.cores,
        });
        let root = (self.root_length != then.root_length).then_some(Difference::RootLength {
            accepted: then.root_length,
            now: self.root_length,
        });
        let overrides = (then.overrides.beside(&self.overrides))
            .filter(|(_, then, now)| then != now)
            .map(|(name, then, now)| match (then, now) {
                (None, _) => Difference::Set(name.to_owned()),
                (_, None) => Difference::Unset(name.to_owned()),
                _ => Difference::Changed(name.to_owned()),
            });
        cores.into_iter().chain(root).chain(overrides).collect()
    }
}
