//! `check-perf.toml`: optional, and strict about the keys that it holds.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::store::text;
use crate::{guard, layout};

/// The settings of gate and guard.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "suite")]
    pub suites: Vec<toml::Table>,
    /// Seconds that one scenario may take.
    pub timeout: Option<NonZeroU64>,
    /// The baseline for each target triple.
    pub targets: BTreeMap<String, String>,
    pub guard: guard::Settings,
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

/// The settings of the project at `root`, or the defaults where it has no file.
pub fn load(root: &Path) -> Result<Settings, Error> {
    let path = root.join(layout::SETTINGS);
    let Some(text) = text::read_if_present(&path, text::SETTINGS_LIMIT)? else {
        return Ok(Settings::default());
    };
    toml::from_str(&text).map_err(|cause| Error::Invalid {
        path,
        cause: Box::new(cause),
    })
}
