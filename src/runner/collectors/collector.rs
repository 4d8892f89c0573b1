//! What the runner gives a collector, and what it asks of one.

use std::fmt::Debug;
use std::time::Duration;

use crate::runner::ask;
use crate::runner::cargo::Executable;
use crate::runner::protocol::{Counted, Verb};

/// A suite for which collectors are being prepared.
pub struct Subject<'a> {
    /// The suite as cargo builds it, with no instrumentation.
    pub plain: &'a Executable,
}

/// Gets a collector ready for a suite.
pub type Prepare = fn(&Subject<'_>) -> Box<dyn Collector>;

/// One way to count the scenarios of one suite.
pub trait Collector: Debug + Sync {
    /// Runs `scenario` once, and returns this collector's counters.
    fn count(&self, verb: Verb, scenario: &str, timeout: Duration) -> Result<Counted, ask::Error>;
}
