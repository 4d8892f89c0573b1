//! Profiles: the named sets of rules.

use std::fmt;

use clap::ValueEnum;

/// The profiles stand weakest first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ValueEnum, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Profile {
    /// The baseline and the guard are out of the agent's reach; all else passes
    #[default]
    Protect,
    /// As protect, and work goes through phases, tests first
    Workflow,
    /// Only reading, and writing to the `writable` paths
    ReadOnly,
}

impl Profile {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, false).ok()
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}
