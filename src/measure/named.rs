//! Named counters: a slot for each `count!` in each thread that reaches it, summed by name.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::hint;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::LocalKey;

use super::recording::{self, Mode};
use super::registry::Registry;
use super::site::Site;
use super::tally::{OneWriter, Tally};
use super::trace;

static SLOTS: Registry<Slot> = Registry::new();

/// What one thread has added at one `count!`.
struct Slot {
    site: &'static Site,
    value: OneWriter,
    overflowed: AtomicBool,
    owner: &'static Tally,
    /// The total, once it is no longer to change.
    last: OnceLock<u128>,
}

/// Where a thread finds its slot for one `count!`. Each `count!` has one as a thread-local.
pub struct SlotCache {
    /// The slot while adding to it is all that a `count!` needs: never while tracing.
    direct: Cell<Option<&'static Slot>>,
    own: Cell<Option<&'static Slot>>,
}

impl SlotCache {
    /// The cache of a thread that has not reached the site.
    pub const fn empty() -> Self {
        Self {
            direct: Cell::new(None),
            own: Cell::new(None),
        }
    }
}

impl Slot {
    #[inline(always)]
    fn add(&self, amount: u128) {
        let sum = u64::try_from(amount).map(|amount| self.value.get().checked_add(amount));
        match sum {
            Ok(Some(sum)) => self.value.set(sum),
            _ => self.overflow(),
        }
    }

    fn freeze(&self) -> u128 {
        *self.last.get_or_init(|| {
            let carry = u128::from(self.overflowed.load(Relaxed)) << 64;
            carry + u128::from(self.value.get())
        })
    }

    #[cold]
    fn overflow(&self) {
        self.overflowed.store(true, Relaxed);
    }
}

impl Site {
    /// Adds to the counter, if the window is open.
    #[inline(always)]
    pub fn add(&'static self, cache: &'static LocalKey<SlotCache>, amount: u128) {
        match cache.with(|cache| cache.direct.get()) {
            Some(slot) => slot.add(amount),
            None => {
                self.add_indirectly(cache, amount);
                // A tail call would drop the counting function from a trace.
                hint::black_box(());
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn add_indirectly(&'static self, cache: &'static LocalKey<SlotCache>, amount: u128) {
        let own_slot = || cache.with(|cache| self.own_slot(cache));
        match recording::mode() {
            None => {}
            Some(Mode::Count) => {
                let slot = own_slot();
                cache.with(|cache| cache.direct.set(Some(slot)));
                slot.add(amount);
            }
            Some(Mode::Trace) => {
                let event = trace::Event::Named { site: self, amount };
                trace::record(event, &|| own_slot().add(amount));
            }
        }
    }

    fn own_slot(&'static self, cache: &SlotCache) -> &'static Slot {
        cache.own.get().unwrap_or_else(|| {
            let slot = SLOTS.add(Slot {
                site: self,
                value: OneWriter::default(),
                overflowed: AtomicBool::new(false),
                owner: recording::own_tally(),
                last: OnceLock::new(),
            });
            cache.own.set(Some(slot));
            slot
        })
    }
}

/// Ends one thread's counting. The suite's own work goes through the inner allocator, which may
/// hold a `count!`.
pub fn freeze(owner: &Tally) {
    for slot in SLOTS.iter().filter(|slot| std::ptr::eq(slot.owner, owner)) {
        slot.freeze();
    }
}

/// Every named counter that was touched in the window.
pub fn totals() -> BTreeMap<&'static str, u128> {
    let mut totals = BTreeMap::new();
    for slot in SLOTS.iter() {
        *totals.entry(slot.site.name()).or_default() += slot.freeze();
    }
    totals
}
