//! The collector that every suite has: the allocator's counters and the named ones, which the
//! library counts by itself in the suite's plain build.

use std::time::Duration;

use super::collector::{Collector, Kind};
use crate::command::gate::runner::cargo::Executable;
use crate::command::gate::runner::protocol::{Counted, Verb};
use crate::command::gate::runner::{ask, child};
use crate::measure::family::ALLOC;

pub const KIND: Kind = Kind {
    families: &[&ALLOC],
    exists_on: |_| true,
    prepare: |subject, _| Ok(Box::new(Alloc(subject.timeout))),
};

#[derive(Debug)]
struct Alloc(Duration);

impl Collector for Alloc {
    fn count(&self, plain: &Executable, verb: Verb, scenario: &str) -> Result<Counted, ask::Error> {
        let run = |command: &mut _| child::run(command, self.0);
        let counted: Counted = ask::ask(plain, &[verb.word(), scenario], run)?;
        if counted.scenario != scenario {
            return Err(ask::Error::NoCounters);
        }
        Ok(counted)
    }
}
