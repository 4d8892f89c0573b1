//! The process's one window, and the way from a call of the allocator to its thread's tally.
//!
//! A thread gets a tally with the first thing that it counts while the window is open, and the
//! tallies are read once, as it closes. So nothing is ever reset, and a thread that has its tally
//! need not ask whether the window is still open.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU8, Ordering};

use super::registry::Registry;
use super::tally::{self, Call, Tally};
use super::{named, settle, trace};

/// What an open window records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Count = 1,
    /// Also where each count came from.
    Trace = 2,
}

/// 0 while the window is shut, or a [`Mode`].
static STATE: AtomicU8 = AtomicU8::new(0);
static TALLIES: Registry<Tally> = Registry::new();

// These have no destructors, so they stay usable while other thread-locals are destroyed.
thread_local! {
    /// The tally, when adding to it is all there is to do: never while muted or tracing.
    static DIRECT: Cell<Option<&'static Tally>> = const { Cell::new(None) };
    static OWN: Cell<Option<&'static Tally>> = const { Cell::new(None) };
    static MUTED: Cell<bool> = const { Cell::new(false) };
}

/// This thread's tally, if adding to it is all that a call of the allocator needs.
#[inline(always)]
pub fn direct() -> Option<&'static Tally> {
    DIRECT.get()
}

#[inline(always)]
pub fn record(call: Call) {
    match DIRECT.get() {
        Some(tally) => tally.record(call),
        None => record_indirectly(call),
    }
}

#[cold]
#[inline(never)]
fn record_indirectly(call: Call) {
    match mode() {
        None => {}
        Some(Mode::Count) => {
            let tally = own_tally();
            DIRECT.set(Some(tally));
            tally.record(call);
        }
        Some(Mode::Trace) => trace::record(trace::Event::Call(call), &|| own_tally().record(call)),
    }
}

/// What this thread should record just now, if anything.
pub fn mode() -> Option<Mode> {
    match STATE.load(Ordering::Acquire) {
        0 => None,
        _ if MUTED.get() => None,
        1 => Some(Mode::Count),
        _ => Some(Mode::Trace),
    }
}

/// This thread's tally. Having one is what makes a thread part of the window.
pub fn own_tally() -> &'static Tally {
    OWN.get().unwrap_or_else(|| {
        let tally = TALLIES.add(Tally::default());
        OWN.set(Some(tally));
        tally
    })
}

/// While this lives, the thread's allocations are the suite's own, and are not counted.
pub struct Muted {
    before: bool,
}

impl Muted {
    pub fn new() -> Self {
        DIRECT.set(None);
        Self {
            before: MUTED.replace(true),
        }
    }
}

impl Drop for Muted {
    fn drop(&mut self) {
        MUTED.set(self.before);
    }
}

/// Runs `work` with this thread's calls going to `tally`, which no window will read.
pub fn divert(tally: &'static Tally, work: impl FnOnce()) {
    DIRECT.set(Some(tally));
    work();
    DIRECT.set(None);
}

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
    STATE.store(mode as u8, Ordering::SeqCst);
}

#[inline(never)]
pub fn close() -> Totals {
    let _muted = Muted::new();
    if let Some(own) = OWN.get() {
        named::freeze(own);
    }
    settle::wait_for_other_threads();
    STATE.store(0, Ordering::SeqCst);
    let stacks = trace::finish();
    let (mut sums, mut threads) = ([0; 5], 0);
    for tally in TALLIES.iter() {
        threads += 1;
        for (sum, value) in sums.iter_mut().zip(tally.read()) {
            *sum += value;
        }
    }
    let mut counters = named::totals();
    counters.extend(tally::NAMES.into_iter().zip(sums));
    Totals {
        counters,
        threads,
        stacks,
    }
}
