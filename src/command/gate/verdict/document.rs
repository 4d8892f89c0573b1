//! What the gate's JSON files share: a version, and the reasons why one cannot be read.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

use super::counters::DUPLICATE;
use crate::command::base::display;
use crate::command::base::store::conflict;

/// The `version` field of a format whose latest version is `LATEST`. Each format counts its own
/// versions, from 1, and reading a later one fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Version<const LATEST: u64>(u64);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it holds git's conflict markers, from line {line}")]
    Conflict { line: usize },
    #[error("it has format version {0}, which is later than this release of check-perf reads")]
    LaterVersion(u64),
    /// Git can merge two branches that each added one scenario, and keep both copies.
    #[error(transparent)]
    Duplicate(serde_json::Error),
    #[error("it is cut off: {0}")]
    CutOff(serde_json::Error),
    #[error(transparent)]
    Malformed(serde_json::Error),
    #[error("{0}")]
    Invalid(String),
}

impl<const LATEST: u64> Version<LATEST> {
    pub const NEWEST: Self = Self(LATEST);

    pub fn number(self) -> u64 {
        self.0
    }

    /// Reads a file of this format.
    pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
        serde_json::from_str(text).map_err(|cause| Self::diagnose(text, cause))
    }

    /// The most useful account of why `text` did not parse. The parser's own account names only
    /// the first thing that it did not expect.
    pub fn diagnose(text: &str, cause: serde_json::Error) -> Error {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u64>,
            /// Where a sealed file has its version.
            data: Option<Box<Versioned>>,
        }

        if let Some(index) = text.lines().position(conflict::is_marker) {
            return Error::Conflict { line: index + 1 };
        }
        if let Ok(file) = serde_json::from_str::<Versioned>(text)
            && let Some(version) = file.version.or(file.data.and_then(|data| data.version))
            && version > LATEST
        {
            return Error::LaterVersion(version);
        }
        match serde_json::from_str::<IgnoredAny>(text) {
            Err(end) if end.is_eof() => Error::CutOff(end),
            _ if cause.to_string().contains(DUPLICATE) => Error::Duplicate(cause),
            _ => Error::Malformed(cause),
        }
    }
}

/// Whether a person has written something, and not only spaces or a placeholder's dots.
pub fn has_text(text: &str) -> bool {
    text.chars().any(char::is_alphanumeric)
}

/// A file's text: one value a line, and a final line end. It is safe to print in a CI log.
pub fn render(value: &impl Serialize) -> Result<String, serde_json::Error> {
    Ok(display::json(&serde_json::to_string_pretty(value)?) + "\n")
}

impl<'de, const LATEST: u64> Deserialize<'de> for Version<LATEST> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match u64::deserialize(input)? {
            known if (1..=LATEST).contains(&known) => Ok(Self(known)),
            other => Err(serde::de::Error::custom(format!(
                "unknown version {other}, expected {LATEST}"
            ))),
        }
    }
}
