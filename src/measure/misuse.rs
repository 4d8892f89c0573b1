//! Each way in which a suite can fail to give a result, with what to do about it.

use std::fmt;

use super::family::ALLOC;

#[derive(Debug, PartialEq)]
pub enum Misuse {
    BadRequest,
    NoAllocator,
    Miscounted { entry_point: &'static str },
    EmptyName,
    NulInName(String),
    DuplicateName(String),
    UnknownScenario(String),
    CannotTrace,
    In { scenario: String, fault: Fault },
}

/// What one scenario did wrong.
#[derive(Debug, PartialEq)]
pub enum Fault {
    NeverMeasured,
    MeasuredTwice,
    Unfinished,
    Forked,
    ForkUnwatched,
    NoCounters,
    IgnoredUnknown(String),
    IgnoredUnverified { counter: String, cause: String },
    Overflow(&'static str),
}

impl std::error::Error for Misuse {}

impl fmt::Display for Misuse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadRequest => f.write_str(
                "the suite does not know this request: it answers `--check-perf=1` followed by \
                 `list`, `run NAME` or `trace NAME`",
            ),
            Self::NoAllocator => f.write_str(
                "the counting allocator is not installed, so every count would be zero. Add this to \
                 the suite: #[global_allocator] static ALLOCATOR: check_perf::CountingAllocator = \
                 check_perf::CountingAllocator::system();",
            ),
            Self::Miscounted { entry_point } => write!(
                f,
                "a call of the global allocator's `{entry_point}` was not counted as exactly that. \
                 Use one CountingAllocator, as the outermost: `CountingAllocator::new(other)`"
            ),
            Self::EmptyName => f.write_str("a scenario has an empty name. Give it one"),
            Self::NulInName(name) => write!(
                f,
                "the name of scenario {name:?} holds a NUL, which no command line can carry. \
                 Rename it"
            ),
            Self::DuplicateName(name) => {
                write!(f, "duplicate scenario name {name:?}. Rename one of them")
            }
            Self::UnknownScenario(name) => write!(f, "the suite has no scenario {name:?}"),
            Self::CannotTrace => f.write_str("stacks cannot be traced on this target"),
            Self::In { scenario, fault } => write!(f, "scenario {scenario:?} {fault}"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NeverMeasured => {
                f.write_str("never called `measure`. Wrap its work in `s.measure(|| ...)`")
            }
            Self::MeasuredTwice => f.write_str(
                "called `measure` twice or more. Give each window a scenario of its own",
            ),
            Self::Unfinished => f.write_str(
                "caught a panic from `measure`, so its window never closed. Catch the panic inside \
                 the measured closure",
            ),
            Self::Forked => f.write_str(
                "forked, and what another process does cannot be counted. Use a thread, or start \
                 the process in the set-up",
            ),
            Self::ForkUnwatched => f.write_str("could not be watched for forks: out of memory"),
            Self::NoCounters => f.write_str(
                "has no counters left, so it could never fail. Ignore fewer, or add a `count!`",
            ),
            Self::IgnoredUnknown(counter) => write!(
                f,
                "ignores {counter:?}, but no `count!` in the program has that name, and the \
                 allocator's counters are {}. Correct or remove the `ignore`",
                Vec::from_iter(ALLOC.names()).join(", ")
            ),
            Self::IgnoredUnverified { counter, cause } => write!(
                f,
                "ignores {counter:?}, which it did not touch, and the executable could not be read \
                 to check the name: {cause}"
            ),
            Self::Overflow(counter) => write!(
                f,
                "counted more {counter:?} than 64 bits hold. Count in larger units, or ignore it"
            ),
        }
    }
}
