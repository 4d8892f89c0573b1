//! What a measurement was built with. It explains findings, and never makes or excuses one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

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
        *self == Self::default()
    }

    /// The environment of two parts of one measurement, whatever their order.
    pub fn join(&self, other: &Self) -> Self {
        let both = |a: &Option<String>, b: &Option<String>| {
            let values: BTreeSet<&str> = parts(a).chain(parts(b)).collect();
            (!values.is_empty()).then(|| Vec::from_iter(values).join(AND))
        };
        Self {
            compiler: both(&self.compiler, &other.compiler),
            target: both(&self.target, &other.target),
            profile: both(&self.profile, &other.profile),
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

fn parts(field: &Option<String>) -> impl Iterator<Item = &str> {
    field.iter().flat_map(|values| values.split(AND))
}
