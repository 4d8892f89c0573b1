//! The process's one window, which is opened for one family of counters.

use super::family::ALLOC;
use super::misuse::Fault;
use super::protocol::{Collecting, Job};
use super::recording::{self, Mode, Muted, TALLIES};
use super::totals::Totals;
use super::{io, named, settle, trace, work};

/// A window that is open.
pub enum Window {
    /// On the allocator's counters and the named ones.
    Alloc,
    Work(work::Window),
    Io,
}

impl Window {
    #[inline(never)]
    pub fn open(job: Job) -> Result<Self, Fault> {
        match job.collecting {
            Collecting::Alloc => {
                settle::wait_for_other_threads();
                recording::switch(Some(job.trace.map_or(Mode::Count, |_| Mode::Trace)));
                Ok(Self::Alloc)
            }
            Collecting::Work => work::Window::open(job.trace).map(Self::Work),
            Collecting::Io => io::open(job.trace.is_some()).map(|()| Self::Io),
        }
    }

    #[inline(never)]
    pub fn close(self) -> Totals {
        match self {
            Self::Alloc => close_on_allocations(),
            Self::Work(window) => window.close(),
            Self::Io => io::close(),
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
