//! A list of scenarios, and the `main` that serves both the command and Cargo.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::process::ExitCode;

use super::misuse::Misuse;
use super::scenario::{Outcome, Scenario};
use super::window::Mode;
use super::{libtest, protocol, self_check};

type Body<'a> = Box<dyn FnOnce(&mut Scenario) + 'a>;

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
    scenarios: Vec<(String, Body<'a>)>,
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
        self.scenarios.push((name.into(), Box::new(body)));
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
            Some(first) if protocol::is_request(first) => protocol::answer(self, &arguments),
            _ => libtest::main(&self, &arguments),
        }
    }

    /// The scenarios' names in the order given, once they and the allocator are known to be sound.
    pub(super) fn names(&self) -> Result<Vec<&str>, Misuse> {
        self_check::prove_allocator()?;
        let names: Vec<&str> = self.scenarios.iter().map(|(name, _)| &**name).collect();
        let mut seen = BTreeSet::new();
        for &name in &names {
            if name.is_empty() {
                return Err(Misuse::EmptyName);
            } else if name.contains('\0') {
                return Err(Misuse::NulInName(name.to_owned()));
            } else if !seen.insert(name) {
                return Err(Misuse::DuplicateName(name.to_owned()));
            }
        }
        Ok(names)
    }

    /// Runs one scenario in this process.
    pub(super) fn measure(mut self, name: &str, mode: Mode) -> Result<Outcome, Misuse> {
        self_check::prove_allocator()?;
        let mut places = (0..self.scenarios.len()).filter(|&i| self.scenarios[i].0 == name);
        let (scenario, body) = match (places.next(), places.next()) {
            (Some(place), None) => self.scenarios.swap_remove(place),
            (Some(_), Some(_)) => return Err(Misuse::DuplicateName(name.to_owned())),
            (None, _) => return Err(Misuse::UnknownScenario(name.to_owned())),
        };
        Scenario::run(mode, body).map_err(|fault| Misuse::In { scenario, fault })
    }
}

impl fmt::Debug for Suite<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.scenarios.iter().map(|(name, _)| name);
        f.debug_list().entries(names).finish()
    }
}
