//! `check-perf.toml`, the optional settings of gate and guard.
//!
//! This module knows the file's top-level keys, and refuses any other. What is inside a table is
//! left to the part that owns it, so that neither the gate nor the guard needs the other's types.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::layout;
use crate::store::text;

/// The top-level keys. A reader names the types of its own tables, and skips the rest.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings")]
#[serde(
    bound = "Suites: Default + Deserialize<'de>, Targets: Default + Deserialize<'de>, Guard: Default + Deserialize<'de>"
)]
pub struct Tables<Suites, Targets, Guard = IgnoredAny> {
    #[serde(rename = "suite")]
    pub suites: Suites,
    /// Seconds that one scenario may take.
    pub timeout: Option<NonZeroU64>,
    /// How many scenarios run at once.
    pub jobs: Option<NonZeroUsize>,
    /// The baseline for each target triple.
    pub targets: Targets,
    guard: Guard,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error("{}: {}\nCorrect the file, then run the command again.", path.display(), cause.to_string().trim_end())]
    Invalid {
        path: PathBuf,
        cause: Box<toml::de::Error>,
    },
}

/// A project's settings as text. A project without the file has empty ones.
pub struct File {
    path: PathBuf,
    text: String,
}

impl File {
    pub fn open(root: &Path) -> Result<Self, Error> {
        let path = root.join(layout::SETTINGS);
        let text = text::read_if_present(&path, text::SETTINGS_LIMIT)?.unwrap_or_default();
        Ok(Self { path, text })
    }

    /// Everything but `[guard]`.
    pub fn gate<Suites, Targets>(&self) -> Result<Tables<Suites, Targets>, Error>
    where
        Suites: Default + DeserializeOwned,
        Targets: Default + DeserializeOwned,
    {
        self.parse()
    }

    /// The `[guard]` table.
    pub fn guard<Guard: Default + DeserializeOwned>(&self) -> Result<Guard, Error> {
        self.parse()
            .map(|tables: Tables<IgnoredAny, IgnoredAny, Guard>| tables.guard)
    }

    fn parse<T: Default + DeserializeOwned>(&self) -> Result<T, Error> {
        // The hook reads the settings for every tool call, and most projects have none.
        if self.text.is_empty() {
            return Ok(T::default());
        }
        toml::from_str(&self.text).map_err(|cause| Error::Invalid {
            path: self.path.clone(),
            cause: Box::new(cause),
        })
    }
}
