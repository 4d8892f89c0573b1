//! Why a suite could not be built, listed or run.

use super::{ask, cargo, collectors, rules};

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
    #[error(transparent)]
    Rules(#[from] rules::Error),
    #[error("cannot have cargo call this program in place of rustc: {0}")]
    Wrapper(std::io::Error),
    #[error(
        "a project's own benchmarks, tests and programs are counted only on Linux, and this build is for {0}. \
         Run check-perf in a Linux container, or write a suite of scenarios, which runs anywhere: `check-perf init --standalone`."
    )]
    NotOnLinux(String),
    #[error(
        "no package has a {kind} target that matches {name:?}, so nothing was measured. \
         Correct the name in check-perf.toml. In a project without benchmarks, `check-perf init` writes a first scenario."
    )]
    NoTarget { kind: &'static str, name: String },
    #[error(
        "{label} has no {kind} that is not ignored or skipped, so nothing was measured. Name another target in check-perf.toml, or turn on the `features` that it needs."
    )]
    NothingFound { label: String, kind: &'static str },
    #[error(
        "{pattern:?}, under `{key}` in check-perf.toml, matches nothing. Correct it, or remove it. `*` stands for any text."
    )]
    IdlePattern { key: &'static str, pattern: String },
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
