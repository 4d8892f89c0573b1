//! What the gate's JSON files share: a version, and the reasons why one cannot be read.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The version of the formats that this release writes, and the latest that it reads.
const CURRENT: u64 = 1;

/// The `version` field. Reading any other version than the current one fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it holds git's conflict markers, from line {line}")]
    Conflict { line: usize },
    #[error("it has format version {0}, and this release of check-perf reads version {CURRENT}")]
    LaterVersion(u64),
    #[error("it is cut off: {0}")]
    CutOff(serde_json::Error),
    #[error(transparent)]
    Malformed(serde_json::Error),
    #[error("{0}")]
    Invalid(String),
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_json::from_str(text).map_err(|cause| diagnose(text, cause))
}

/// The most useful account of why `text` did not parse. The parser's own is only of the first
/// thing that it met.
pub fn diagnose(text: &str, cause: serde_json::Error) -> Error {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<u64>,
        /// Where a sealed file has its version.
        data: Option<Box<Versioned>>,
    }

    let marker = |line: &str| {
        ["<<<<<<<", "=======", ">>>>>>>"]
            .iter()
            .any(|mark| line.starts_with(mark))
    };
    if let Some(index) = text.lines().position(marker) {
        return Error::Conflict { line: index + 1 };
    }
    if let Ok(file) = serde_json::from_str::<Versioned>(text)
        && let Some(version) = file.version.or(file.data.and_then(|data| data.version))
        && version > CURRENT
    {
        return Error::LaterVersion(version);
    }
    match serde_json::from_str::<IgnoredAny>(text) {
        Err(end) if end.is_eof() => Error::CutOff(end),
        _ => Error::Malformed(cause),
    }
}

/// A file's text: one value a line, and a final line end.
pub fn render(value: &impl Serialize) -> Result<String, serde_json::Error> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_u64(CURRENT)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match u64::deserialize(input)? {
            CURRENT => Ok(Self),
            other => Err(serde::de::Error::custom(format!(
                "unknown version {other}, expected {CURRENT}"
            ))),
        }
    }
}
