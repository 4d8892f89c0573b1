//! One scenario's life: set-up, one window, and the counters that are left to report.

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::{fmt, mem, process};

use super::misuse::Fault;
use super::recording::Mode;
use super::window::{self, Totals};
use super::{fork, site, trace};

/// What a scenario's body is given: the means to [`measure`](Self::measure) once.
///
/// ```standalone_crate
/// use check_perf::{CountingAllocator, Scenario, Suite};
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator = CountingAllocator::system();
///
/// fn sort(s: &mut Scenario) {
///     let mut numbers: Vec<u32> = (0..1_000).rev().collect();
///     s.measure(|| numbers.sort());
///     assert!(numbers.is_sorted());
/// }
///
/// fn main() -> std::process::ExitCode {
///     Suite::new().scenario("sort/reversed", sort).run()
/// }
/// ```
pub struct Scenario {
    progress: Progress,
    ignored: BTreeSet<String>,
}

/// How far a scenario has come.
enum Progress {
    SetUp(Mode),
    Measuring,
    Measured(Totals),
    Failed(Fault),
}

/// What a scenario reports.
pub(super) struct Outcome {
    pub counters: BTreeMap<&'static str, u64>,
    pub threads: usize,
    pub stacks: trace::Stacks,
}

impl Scenario {
    /// Runs `work` as the window, in which every thread's allocations and `count!`s are counted.
    /// A scenario calls this exactly once.
    ///
    /// The result passes through [`black_box`], so the optimiser cannot drop the work that makes
    /// it, and is returned, so freeing it is not counted.
    ///
    /// On Linux the window opens and closes only when the other threads are asleep or gone, so a
    /// worker's last frees fall inside it every time.
    pub fn measure<T>(&mut self, work: impl FnOnce() -> T) -> T {
        if !self.open() {
            return work();
        }
        let result = black_box(black_box(work)());
        self.close();
        result
    }

    /// Leaves one counter out of this scenario. It is the only way out of exactness.
    ///
    /// A name that is neither the allocator's nor that of a `count!` in the program is an error.
    ///
    /// ```standalone_crate
    /// # #[global_allocator]
    /// # static ALLOCATOR: check_perf::CountingAllocator = check_perf::CountingAllocator::system();
    /// # fn main() -> std::process::ExitCode {
    /// check_perf::Suite::new()
    ///     .scenario("two-threads", |s| {
    ///         s.ignore("alloc.peak_bytes");
    ///         s.measure(|| std::thread::scope(|scope| drop(scope.spawn(|| vec![0_u8; 64]))));
    ///     })
    ///     .run()
    /// # }
    /// ```
    pub fn ignore(&mut self, counter: &str) -> &mut Self {
        self.ignored.insert(counter.to_owned());
        self
    }

    fn open(&mut self) -> bool {
        match mem::replace(&mut self.progress, Progress::Measuring) {
            Progress::SetUp(mode) if fork::watch() => {
                window::open(mode);
                return true;
            }
            Progress::SetUp(_) => self.progress = Progress::Failed(Fault::ForkUnwatched),
            _ => self.progress = Progress::Failed(Fault::MeasuredTwice),
        }
        false
    }

    fn close(&mut self) {
        let totals = window::close();
        self.progress = match fork::happened() {
            true => Progress::Failed(Fault::Forked),
            false => Progress::Measured(totals),
        };
    }

    pub(super) fn run(mode: Mode, body: impl FnOnce(&mut Self)) -> Result<Outcome, Fault> {
        let mut scenario = Self {
            progress: Progress::SetUp(mode),
            ignored: BTreeSet::new(),
        };
        let process = process::id();
        body(&mut scenario);
        match scenario.progress {
            _ if process::id() != process => Err(Fault::Forked),
            Progress::SetUp(_) => Err(Fault::NeverMeasured),
            Progress::Measuring => Err(Fault::Unfinished),
            Progress::Failed(fault) => Err(fault),
            Progress::Measured(totals) => outcome(totals, scenario.ignored),
        }
    }
}

fn outcome(mut totals: Totals, ignored: BTreeSet<String>) -> Result<Outcome, Fault> {
    for counter in ignored {
        if totals.counters.remove(counter.as_str()).is_none() {
            match site::is_in_program(&counter) {
                Ok(true) => {}
                Ok(false) => return Err(Fault::IgnoredUnknown(counter)),
                Err(error) => {
                    let cause = error.to_string();
                    return Err(Fault::IgnoredUnverified { counter, cause });
                }
            }
        }
    }
    let mut counters = BTreeMap::new();
    for (name, total) in totals.counters {
        counters.insert(name, total.try_into().or(Err(Fault::Overflow(name)))?);
    }
    if counters.is_empty() {
        return Err(Fault::NoCounters);
    }
    Ok(Outcome {
        counters,
        threads: totals.threads,
        stacks: totals.stacks,
    })
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenario")
            .field("ignored", &self.ignored)
            .finish_non_exhaustive()
    }
}
