//! A measurement: the counts of one run, from a suite or from a program in any language.

use serde::{Deserialize, Serialize};

use super::counters::Scenarios;
use super::document::{self, Error};
use super::environment::Environment;

/// The versions of this format.
pub type Version = document::Version<1>;

#[derive(Debug, Serialize, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `version` and `scenarios`"
)]
pub struct Measurement {
    pub version: Version,
    #[serde(default, skip_serializing_if = "Environment::is_unknown")]
    pub environment: Environment,
    pub scenarios: Scenarios,
}

impl Measurement {
    /// Reads a measurement, which must have at least one scenario, each with at least one counter.
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Err(Error::Invalid(
                "it is empty, so nothing was measured".into(),
            ));
        }
        let measurement: Self = Version::parse(text)?;
        if measurement.scenarios.is_empty() {
            return Err(Error::Invalid(
                "it has no scenarios, so nothing was measured".into(),
            ));
        }
        match measurement
            .scenarios
            .iter()
            .find(|(_, counters)| counters.is_empty())
        {
            Some((name, _)) => Err(Error::Invalid(format!("scenario {name:?} has no counters"))),
            None => Ok(measurement),
        }
    }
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
