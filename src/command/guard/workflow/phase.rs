//! The eight phases of a task.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    Intake,
    Requirements,
    Plan,
    TestSpec,
    Implementation,
    Verification,
    Done,
    Maintenance,
}

impl Phase {
    /// The phase after this one in a task. Maintenance stands apart.
    pub fn next(self) -> Option<Self> {
        let later = Self::value_variants().iter().find(|phase| **phase > self);
        later.copied().filter(|phase| *phase != Self::Maintenance)
    }

    pub fn previous(self) -> Option<Self> {
        let mut phases = Self::value_variants().iter().copied();
        phases.find(|phase| phase.next() == Some(self))
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
