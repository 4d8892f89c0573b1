//! Why a suite could not be built, listed or run.

use super::{ask, cargo, collectors};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Settings(#[from] crate::command::base::settings::Error),
    #[error(transparent)]
    Build(#[from] cargo::Error),
    #[error(transparent)]
    Collector(collectors::Error),
    #[error(
        "the suite {label} is built with a release of the check-perf library that cannot collect `{family}`. \
         Run `cargo update check-perf`, or take the family out of `collect` in check-perf.toml."
    )]
    OldLibrary { label: String, family: &'static str },
    #[error(
        "this check-perf command is too old to count steps with the project's check-perf library: run `cargo install check-perf`"
    )]
    NewerLibrary,
    #[error("the suite {label} failed: {cause}")]
    Suite { label: String, cause: ask::Error },
    #[error("scenario {name:?} failed: {cause}")]
    Scenario { name: String, cause: ask::Error },
    #[error(
        "the suite {0} has no scenarios, so nothing was measured. Add one with `Suite::scenario`."
    )]
    Empty(String),
    #[error(
        "scenario {name:?} is in both {first} and {second}. Names are unique across suites: rename one."
    )]
    Twice {
        name: String,
        first: String,
        second: String,
    },
    #[error("no suite has a scenario {0:?}")]
    Unknown(String),
    #[error(
        "the suite {label} reported scenario {name:?} in one run and not in another. Make it report the same scenarios every time."
    )]
    ScenarioSetChanged { label: String, name: String },
    #[error("scenario {0:?} comes from a `command` suite, which reports counts and no call sites")]
    Untraceable(String),
    #[error("a `command` suite has no window to time")]
    Untimeable,
    #[error("one side is built with a release of the check-perf library that cannot time a window")]
    TooOldToTime,
    #[error("its runs take too long for enough of them to be made")]
    TooLongToTime,
    #[error("a measurement file has no window to time")]
    NotBuilt,
}

impl Error {
    /// For `map_err`: the scenario called `name` failed.
    pub(super) fn of_scenario(name: &str) -> impl FnOnce(ask::Error) -> Self {
        |cause| Self::Scenario {
            name: name.to_owned(),
            cause,
        }
    }

    /// For `map_err`: the suite called `label` failed.
    pub(super) fn of_suite(label: &str) -> impl FnOnce(ask::Error) -> Self {
        |cause| Self::Suite {
            label: label.to_owned(),
            cause,
        }
    }
}
