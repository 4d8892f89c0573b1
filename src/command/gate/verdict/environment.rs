//! What a measurement was built with. Only `build` can make a finding; the rest explains them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::build_settings::BuildSettings;
use super::machine::Machine;

/// What joins the values of a field when suites were built differently.
const AND: &str = " + ";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compiler: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The project's own settings, or `None` where they are not known. Files hold this and the
    /// machine beside the environment.
    #[serde(skip)]
    pub build: Option<BuildSettings>,
    #[serde(skip)]
    pub machine: Option<Machine>,
}

/// One field that differs between an acceptance and now.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Drift {
    pub field: &'static str,
    pub accepted: String,
    pub measured: String,
}

impl Environment {
    pub fn is_unknown(&self) -> bool {
        self.compiler.is_none() && self.target.is_none() && self.profile.is_none()
    }

    /// The environment of two parts of one measurement, whatever their order, with the first one's machine.
    pub fn join(&self, other: &Self) -> Self {
        Self {
            compiler: both(&self.compiler, &other.compiler),
            target: both(&self.target, &other.target),
            profile: both(&self.profile, &other.profile),
            build: [self, other]
                .iter()
                .filter_map(|part| part.build.clone())
                .reduce(|all, more| all.into_iter().chain(more).collect()),
            machine: self.machine.clone().or_else(|| other.machine.clone()),
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        parts(&self.target)
    }

    /// The fields that are known both here and in `accepted`, and that differ.
    pub fn drift_from(&self, accepted: &Self) -> impl Iterator<Item = Drift> {
        [
            ("compiler", &accepted.compiler, &self.compiler),
            ("target", &accepted.target, &self.target),
            ("profile", &accepted.profile, &self.profile),
        ]
        .into_iter()
        .filter(|(_, accepted, measured)| accepted != measured)
        .filter_map(|(field, accepted, measured)| {
            Some(Drift {
                field,
                accepted: accepted.clone()?,
                measured: measured.clone()?,
            })
        })
    }
}

/// The values of one field in two parts of a measurement, as one value.
fn both(a: &Option<String>, b: &Option<String>) -> Option<String> {
    let values: BTreeSet<&str> = parts(a).chain(parts(b)).collect();
    (!values.is_empty()).then(|| Vec::from_iter(values).join(AND))
}

/// The values that [`both`] has joined.
fn parts(field: &Option<String>) -> impl Iterator<Item = &str> {
    field.iter().flat_map(|values| values.split(AND))
}
