//! The collector that every suite has: the allocator's counters and the named ones, which the
//! library counts by itself in the suite's plain build.

use std::time::Duration;

use super::collector::{Collector, Subject};
use crate::runner::ask;
use crate::runner::cargo::Executable;
use crate::runner::protocol::{Counted, Verb};

#[derive(Debug)]
struct Alloc(Executable);

pub fn prepare(subject: &Subject<'_>) -> Box<dyn Collector> {
    Box::new(Alloc(subject.plain.clone()))
}

impl Collector for Alloc {
    fn count(&self, verb: Verb, scenario: &str, timeout: Duration) -> Result<Counted, ask::Error> {
        ask::count(&self.0, verb, scenario, timeout)
    }
}
