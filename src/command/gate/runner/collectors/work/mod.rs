//! The collector of the families `work`, `stack` and `native`, which one run counts together.
//!
//! It runs a second build of the suite, the *counting build*, for which this very program is cargo's
//! wrapper around rustc. The wrapper has LLVM add a call to each basic block, and the library
//! reports what those counted.

pub mod build;
mod flags;
mod linker;
mod recorded;
mod std_code;
pub mod wrapper;

use std::time::Duration;

use serde::Deserialize;

use super::collector::{self, Collector, Kind, Subject};
use crate::command::gate::runner::cargo::Executable;
use crate::command::gate::runner::protocol::{Counted, Verb};
use crate::command::gate::runner::{ask, child};
use crate::command::gate::verdict::environment::Link;
use crate::measure::family::{Family, INSTRUMENTED, WORK};
use crate::runtime::tree;

pub const KIND: Kind = Kind {
    families: &INSTRUMENTED,
    exists_on: |target| target.contains("-linux-") && !target.contains("android"),
    prepare: |subject, families| prepare(subject, families).map_err(collector::Error::from),
};

/// How many times a scenario's `timeout` its run may take when nothing is optimised, and a trace
/// of that. The plain build has run it first, so it does end.
const SLOWDOWN: u32 = 10;
const SLOWDOWN_OF_TRACE: u32 = 50;

#[derive(Debug)]
struct Work {
    suites: Vec<Executable>,
    /// The words by which a request names the families.
    families: Vec<&'static str>,
    link: Link,
    timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(
        "the build that counts steps failed its self-check: the linker did not instrument std's precompiled code. \
         Use a toolchain from rustup, or take \"work\" out of `collect` in check-perf.toml."
    )]
    StdNotReached,
    #[error("the build that counts steps failed its self-check: {0}")]
    Proof(#[from] ask::Error),
}

/// The reply to `prove`.
#[derive(Deserialize)]
struct Proof {
    reaches_std: bool,
}

fn prepare(
    subject: &Subject<'_>,
    families: &[&'static Family],
) -> Result<Box<dyn Collector>, Error> {
    for suite in subject.counting {
        let run = |command: &mut _| child::run(command, subject.timeout);
        if !ask::ask::<Proof>(suite, &["prove"], run)?.reaches_std {
            return Err(Error::StdNotReached);
        }
    }
    Ok(Box::new(Work {
        suites: subject.counting.to_vec(),
        // Before version 3, a library reports nothing of `native` but its steps.
        families: match subject.listings.iter().all(|listed| listed.runtime >= 3) {
            true => families.iter().map(|family| family.name).collect(),
            false => vec![WORK.name],
        },
        link: subject.link,
        timeout: subject.timeout,
    }))
}

impl Collector for Work {
    /// A trace also has the stacks of the allocator's counters and of the named ones, though not their totals.
    fn count(&self, plain: &Executable, verb: Verb, scenario: &str) -> Result<Counted, ask::Error> {
        let suite = self.suites.iter().find(|suite| suite.is_same_target(plain));
        let mut suite = suite.ok_or(ask::Error::NoCounters)?.clone();
        suite.variation = plain.variation.clone();
        let (tree, slowdown) = match (verb, self.link) {
            (_, Link::Optimised) => (None, 1),
            (Verb::Run, _) => (None, SLOWDOWN),
            (Verb::Trace, _) => (Some(recorded::prepare()), SLOWDOWN_OF_TRACE),
        };
        let tree = tree.transpose().map_err(child::Error::Io)?;

        let words = [&[Verb::Run.word(), scenario], &self.families[..]].concat();
        let mut counted: Counted = ask::ask(&suite, &words, |command| {
            if let Some(file) = &tree {
                command.env(&*tree::VARIABLE.to_string_lossy(), file.path());
            }
            child::run(command, self.timeout.saturating_mul(slowdown)).map_err(
                |error| match error {
                    child::Error::TimedOut(after) => child::Error::TimedOutInstrumented(after),
                    other => other,
                },
            )
        })?;
        if let Some(file) = &tree {
            counted.stacks =
                recorded::read(file.as_file(), &suite.path).map_err(child::Error::Io)?;
        }
        Ok(counted)
    }
}
