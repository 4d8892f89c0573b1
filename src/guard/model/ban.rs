//! Learned bans: commands that failed, or were forced, in several sessions.

use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::settings::Settings;

/// A longer command is not learned from, in bytes.
const LONGEST: usize = 512;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ban {
    /// The program and its exact arguments, as [`canonical`] writes them.
    pub command: String,
    pub pattern: Pattern,
    pub until: DateTime<Utc>,
    /// One sighting for each session.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<Sighting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pattern {
    /// It forced a command that had failed, as with `--no-verify`.
    Override,
    /// It has failed each time.
    Failing,
    /// A person banned it.
    Person,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub session: String,
    pub time: DateTime<Utc>,
}

impl Ban {
    pub fn new(
        command: String,
        pattern: Pattern,
        evidence: Vec<Sighting>,
        now: DateTime<Utc>,
        settings: &Settings,
    ) -> Self {
        Self {
            command,
            pattern,
            until: now + span(settings),
            evidence,
        }
    }

    pub fn cause(&self) -> &'static str {
        match self.pattern {
            Pattern::Override => "several sessions used it to force a command that had failed",
            Pattern::Failing => "it has failed each time it ran, in several sessions",
            Pattern::Person => "a person banned it",
        }
    }
}

/// How long a ban lasts, and a sighting counts.
pub fn span(settings: &Settings) -> TimeDelta {
    TimeDelta::days(settings.bans.days.get().into())
}

/// Joins a command's words into one line that is the same however they were quoted or spaced.
/// `None` if that is empty or too long.
pub fn canonical<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<String> {
    shlex::try_join(words)
        .ok()
        .filter(|text| (1..=LONGEST).contains(&text.len()))
}
