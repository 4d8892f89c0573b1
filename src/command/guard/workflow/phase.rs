//! The eight phases of a task.

use std::fmt;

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
    clap::ValueEnum,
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
    /// The phases of a task, in order. Maintenance stands apart.
    const ORDER: [Self; 7] = [
        Self::Intake,
        Self::Requirements,
        Self::Plan,
        Self::TestSpec,
        Self::Implementation,
        Self::Verification,
        Self::Done,
    ];

    pub fn next(self) -> Option<Self> {
        Self::ORDER
            .windows(2)
            .find(|pair| pair[0] == self)
            .map(|pair| pair[1])
    }

    pub fn previous(self) -> Option<Self> {
        Self::ORDER
            .windows(2)
            .find(|pair| pair[1] == self)
            .map(|pair| pair[0])
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Intake => "intake",
            Self::Requirements => "requirements",
            Self::Plan => "plan",
            Self::TestSpec => "test-spec",
            Self::Implementation => "implementation",
            Self::Verification => "verification",
            Self::Done => "done",
            Self::Maintenance => "maintenance",
        })
    }
}
