//! How long the gate may take at the end of a turn, and how long hook and client wait for it.

use std::time::Duration;

use serde::Deserialize;

/// The longest time-out that may be set, in seconds.
const LONGEST: u64 = 3600;
/// What each of hook and client allows beyond the time of what it waits for.
const MARGIN: Duration = Duration::from_secs(45);

/// The setting `stop_timeout`: the time that the gate gets.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "u64")]
pub struct StopTimeout(pub Duration);

impl StopTimeout {
    /// The time that the hook gets, which also looks at the tree and ends a late gate.
    pub fn of_hook(self) -> Duration {
        self.0 + MARGIN
    }

    /// The time that a client is told to wait for the hook. It suits every value of the setting,
    /// so that a change of it needs no new install.
    pub fn of_client() -> Duration {
        Self(Duration::from_secs(LONGEST)).of_hook() + MARGIN
    }
}

impl Default for StopTimeout {
    fn default() -> Self {
        Self(Duration::from_secs(300))
    }
}

impl TryFrom<u64> for StopTimeout {
    type Error = String;

    fn try_from(seconds: u64) -> Result<Self, String> {
        match seconds {
            1..=LONGEST => Ok(Self(Duration::from_secs(seconds))),
            _ => Err(format!("`stop_timeout` is in seconds, from 1 to {LONGEST}")),
        }
    }
}
