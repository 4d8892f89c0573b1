//! Opens the process's one window, and adds up what every thread counted when it closes.

use std::collections::BTreeMap;

use super::family::ALLOC;
use super::recording::{self, Mode, Muted, TALLIES};
use super::{named, settle, trace};

/// All that a window counted.
pub struct Totals {
    /// Wider than a counter may be, so that an overflow shows.
    pub counters: BTreeMap<&'static str, u128>,
    pub threads: usize,
    pub stacks: trace::Stacks,
}

#[inline(never)]
pub fn open(mode: Mode) {
    settle::wait_for_other_threads();
    recording::switch(Some(mode));
}

#[inline(never)]
pub fn close() -> Totals {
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
        threads,
        stacks,
    }
}
