//! The process's one window, which is opened for one family of counters.

use super::family::ALLOC;
use super::misuse::Fault;
use super::protocol::{Collecting, Job};
use super::recording::{self, Mode, Muted, TALLIES};
use super::timer::Timer;
use super::totals::Totals;
use super::{io, named, trace, work};
use crate::runtime::settle;

/// A window that is open.
pub enum Window {
    /// On the allocator's counters and the named ones.
    Alloc,
    Work(work::Window),
    Io,
    Time(Timer),
}

impl Window {
    #[inline(never)]
    pub fn open(job: Job) -> Result<Self, Fault> {
        match job.collecting {
            Collecting::Alloc => {
                settle::wait_for_other_threads();
                recording::switch(Some(match job.is_traced {
                    true => Mode::Trace,
                    false => Mode::Count,
                }));
                Ok(Self::Alloc)
            }
            Collecting::Work(families) => work::Window::open(families).map(Self::Work),
            Collecting::Io => io::open(job.is_traced).map(|()| Self::Io),
            Collecting::Time => Ok(Self::Time(Timer::start())),
        }
    }

    #[inline(never)]
    pub fn close(self) -> Totals {
        match self {
            Self::Alloc => close_on_allocations(),
            Self::Work(window) => window.close(),
            Self::Io => io::close(),
            Self::Time(timer) => timer.stop(),
        }
    }
}

fn close_on_allocations() -> Totals {
    let _muted = Muted::new();
    if let Some(own) = recording::existing_tally() {
        named::freeze(own);
    }
    settle::wait_for_other_threads();
    recording::switch(None);
    let stacks = trace::finish();
    let (mut sums, mut threads) = ([0; 5], 0);
    for tally in TALLIES.iter() {
        threads += 1;
        for (sum, value) in sums.iter_mut().zip(tally.read()) {
            *sum += value;
        }
    }
    let mut counters = named::totals();
    counters.extend(ALLOC.names().zip(sums));
    Totals {
        counters,
        small_bytes: None,
        threads,
        stacks,
    }
}
