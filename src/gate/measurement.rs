//! A measurement: the counts of one run, from a suite or from a program in any language.

use serde::{Deserialize, Serialize};

use super::counters::{ByName, Scenarios};
use super::document::{self, Error};
use super::environment::{self, Environment};
use super::machine::Machine;
use super::marks::Marks;
use super::samples::Samples;

/// The versions of this format. The second adds `commit`, `machine` and `marks`.
pub type Version = document::Version<2>;

/// What follows a commit's id when the working tree had changes that were not in it.
pub const DIRTY: &str = "-dirty";

#[derive(Debug, Default)]
pub struct Measurement {
    pub environment: Environment,
    /// The commit that was checked out.
    pub commit: Option<String>,
    pub scenarios: Scenarios,
    pub marks: ByName<Marks>,
}

/// A measurement as it is written.
#[derive(Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `version` and `scenarios`"
)]
struct File<S> {
    version: Version,
    #[serde(default, skip_serializing_if = "Environment::is_unknown")]
    environment: Environment,
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    machine: Option<Machine>,
    scenarios: S,
    #[serde(skip_serializing_if = "Option::is_none")]
    marks: Option<ByName<Marks>>,
}

impl Measurement {
    pub fn new(environment: Environment, samples: &Samples) -> Self {
        Self {
            environment,
            commit: None,
            scenarios: samples.first().clone(),
            marks: samples.marks(),
        }
    }

    /// Reads a measurement. It must have a scenario or a failure, and each scenario a counter.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let invalid = |cause: &str| Err(Error::Invalid(cause.to_owned()));
        if text.trim().is_empty() {
            return invalid("it is empty, so nothing was measured");
        }
        let file: File<Scenarios> = Version::parse(text)?;
        let is_second = file.commit.is_some() || file.machine.is_some() || file.marks.is_some();
        if is_second && file.version == Version::FIRST {
            return invalid("`commit`, `machine` and `marks` need version 2");
        }
        let measurement = Self {
            environment: Environment {
                machine: file.machine,
                ..file.environment
            },
            commit: file.commit,
            scenarios: file.scenarios,
            marks: file.marks.unwrap_or_default(),
        };
        measurement.flaw().map_or(Ok(measurement), |f| invalid(&f))
    }

    /// What makes it no measurement, if anything.
    fn flaw(&self) -> Option<String> {
        if self.scenarios.is_empty() && self.marks.values().all(|marks| marks.failed.is_none()) {
            return Some("it has no scenarios, so nothing was measured".into());
        }
        let of_counts = self.scenarios.iter().find_map(|(name, counters)| {
            if counters.is_empty() {
                return Some(format!("scenario {name:?} has no counters"));
            }
            let mut names = [name].into_iter().chain(counters.keys());
            let name = names.find(|name| name.contains('\0'))?;
            Some(format!(
                "the name {name:?} holds a NUL, which no command line can carry"
            ))
        });
        of_counts.or_else(|| {
            let is_unfounded = |(name, marks): &(&String, &Marks)| {
                marks.unstable.as_ref().is_some_and(|unstable| {
                    unstable.values.is_empty() || !self.scenarios.contains_key(*name)
                })
            };
            let (name, _) = self.marks.iter().find(is_unfounded)?;
            Some(format!(
                "scenario {name:?} is marked unstable, and has no counts"
            ))
        })
    }

    /// The file's text, in the first version unless it has a commit or a mark to tell of.
    pub fn render(&self) -> Result<String, serde_json::Error> {
        let marks = (!self.marks.is_empty()).then(|| self.marks.clone());
        let is_second = self.commit.is_some() || marks.is_some();
        document::render(&File {
            version: if is_second {
                Version::NEWEST
            } else {
                Version::FIRST
            },
            environment: self.environment.clone(),
            commit: self.commit.clone(),
            machine: self.environment.machine.clone().filter(|_| is_second),
            scenarios: &self.scenarios,
            marks,
        })
    }

    /// Adds another part of the same measurement, which has none of this one's scenarios.
    pub fn join(mut self, part: Self) -> Self {
        self.environment = self.environment.join(&part.environment);
        self.commit = environment::both(&self.commit, &part.commit);
        self.scenarios.extend(part.scenarios.0);
        for (name, marks) in part.marks.0 {
            let own = self.marks.entry(name).or_default();
            // What the shard that ran a scenario says of it stands.
            if own.is_empty() || own.in_other_shard {
                *own = marks;
            } else if marks.failed.is_some() {
                own.failed = marks.failed;
            }
        }
        self
    }

    /// The ids of the commits that its parts are of.
    pub fn commits(&self) -> impl Iterator<Item = &str> {
        environment::parts(&self.commit).map(|commit| commit.trim_end_matches(DIRTY))
    }

    /// Its counts, or why a scenario that `is_wanted` has none.
    pub fn into_samples(mut self, is_wanted: impl Fn(&str) -> bool) -> Result<Samples, Gap> {
        self.scenarios.retain(|name, _| is_wanted(name));
        self.marks.retain(|name, _| is_wanted(name));
        let failures = self.marks.iter();
        if let Some((name, cause)) = { failures }.find_map(|(n, m)| Some((n, m.failed.as_ref()?))) {
            return Err(Gap::Failed {
                name: name.clone(),
                cause: cause.clone(),
            });
        }
        for (name, marks) in self.marks.iter_mut() {
            if std::mem::take(&mut marks.in_other_shard) && !self.scenarios.contains_key(name) {
                return Err(Gap::LostShard(name.clone()));
            }
        }
        for sweep in self.marks.values().flat_map(|marks| &marks.sweep) {
            let is_here = |name: &String| {
                let marked = self.marks.get(name).and_then(|marks| marks.sweep.as_ref());
                self.scenarios.contains_key(name) && marked == Some(sweep)
            };
            if let Some(name) = sweep.scenarios().find(|name| !is_here(name)) {
                let sweep = sweep.name.clone();
                return Err(Gap::PartOfSweep { sweep, name });
            }
        }
        Ok(Samples::of(self.scenarios, self.marks))
    }
}

/// A scenario that a measurement knows of, and has no counts for.
#[derive(Debug, thiserror::Error)]
pub enum Gap {
    #[error("scenario {name:?} failed when this measurement was taken: {cause}")]
    Failed { name: String, cause: String },
    #[error(
        "the new scenario {0:?} was left to a shard whose measurement is not here. Give --from every shard's file."
    )]
    LostShard(String),
    #[error(
        "the measurement has a part of sweep {sweep:?}, and not its scenario {name:?}, so its growth cannot be checked. Give --from every part, all from one run."
    )]
    PartOfSweep { sweep: String, name: String },
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_needs_a_scenario_and_each_scenario_a_counter() {
        let parse = |scenarios: &str| {
            Measurement::parse(&format!(r#"{{"version": 1, "scenarios": {scenarios}}}"#))
        };
        assert_eq!(parse(r#"{"a": {"n": 0}}"#).unwrap().scenarios["a"].len(), 1);
        for scenarios in ["{}", r#"{"a": {"n": 0}, "b": {}}"#] {
            assert!(
                matches!(parse(scenarios), Err(Error::Invalid(_))),
                "{scenarios}"
            );
        }
    }
}
