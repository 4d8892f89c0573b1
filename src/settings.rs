//! `check-perf.toml`: optional, and strict about the keys that it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::gate::environment::Environment;
use crate::ledger::BaselineName;
use crate::runner::spec::{Plan, Spec};
use crate::store::text;
use crate::{guard, layout};

/// The settings of gate and guard.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(rename = "suite")]
    suites: Vec<Spec>,
    /// Seconds that one scenario may take.
    timeout: Option<NonZeroU64>,
    /// How many scenarios run at once.
    jobs: Option<NonZeroUsize>,
    /// The baseline for each target triple.
    targets: BTreeMap<String, BaselineName>,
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
    #[error(
        "this measurement mixes targets that `[targets]` in check-perf.toml holds to different baselines: {0}. Check each target by itself."
    )]
    MixedTargets(String),
}

impl Settings {
    /// What to run for `baseline`: the suites that name it; else those that name none; else every
    /// bench target called `counters`.
    pub fn plan(&self, baseline: Option<&BaselineName>) -> Plan {
        let naming = |name| {
            self.suites
                .iter()
                .filter(|suite| suite.baseline.as_ref() == name)
                .cloned()
                .collect::<Vec<_>>()
        };
        let suites = [naming(baseline), naming(None)]
            .into_iter()
            .find(|suites| !suites.is_empty());
        Plan {
            suites: suites.unwrap_or_else(|| vec![Spec::default()]),
            timeout: Duration::from_secs(self.timeout.map_or(60, NonZeroU64::get)),
            jobs: self.jobs,
        }
    }

    /// The baseline of a measurement's target. `None` is the default one.
    pub fn baseline_for(&self, environment: &Environment) -> Result<Option<&BaselineName>, Error> {
        let mut names: BTreeSet<_> = environment
            .targets()
            .map(|target| self.targets.get(target))
            .collect();
        if names.len() > 1 {
            return Err(Error::MixedTargets(
                environment.targets().collect::<Vec<_>>().join(", "),
            ));
        }
        Ok(names.pop_first().flatten())
    }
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
