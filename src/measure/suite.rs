//! A list of scenarios, and the `main` that serves both the command and Cargo.

use std::ffi::OsString;
use std::fmt;
use std::process::ExitCode;

use super::catalogue::Catalogue;
use super::scenario::Scenario;
use super::{libtest, protocol, serve};

/// The scenarios of one bench target.
///
/// Each runs in a fresh process, so neither their order, nor a filter, nor a lazy static can change
/// a count. That also means that `main` runs again for each: keep costly set-up in the scenarios.
///
/// ```standalone_crate
/// use check_perf::{CountingAllocator, Suite};
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator = CountingAllocator::system();
///
/// fn main() -> std::process::ExitCode {
///     let mut suite = Suite::new();
///     for length in [10, 1_000] {
///         suite = suite.scenario(format!("repeat/{length}"), move |s| {
///             let text = s.measure(|| "ab".repeat(length));
///             assert_eq!(text.len(), 2 * length);
///         });
///     }
///     suite.run()
/// }
/// ```
#[derive(Default)]
#[must_use = "a suite does nothing until `run` is called"]
pub struct Suite<'a> {
    catalogue: Catalogue<'a>,
}

impl<'a> Suite<'a> {
    /// A suite with no scenarios yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a scenario. Its name is its key in the baseline, so no other may have it.
    pub fn scenario(
        mut self,
        name: impl Into<String>,
        body: impl FnOnce(&mut Scenario) + 'a,
    ) -> Self {
        self.catalogue.scenarios.push((name.into(), Box::new(body)));
        self
    }

    /// Does what the process's arguments ask: answers the `check-perf` command, prints the counters
    /// for `cargo bench`, or runs the scenarios as tests for `cargo test` and nextest.
    #[must_use = "return this from `main`, or a failure will look like success"]
    pub fn run(self) -> ExitCode {
        #[cfg(target_os = "linux")]
        super::seeds::link();
        let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
        match arguments.first() {
            Some(first) if protocol::is_request(first) => serve::answer(self.catalogue, &arguments),
            _ => libtest::main(&self.catalogue, &arguments),
        }
    }
}

impl fmt::Debug for Suite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.catalogue.scenarios.iter().map(|(name, _)| name);
        f.debug_list().entries(names).finish()
    }
}
