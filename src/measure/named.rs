//! Named counters: a slot for each `count!` in each thread that reaches it, summed by name.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::LocalKey;

use super::recording::{self, Mode, Muted};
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
    cache: &'static LocalKey<SlotCache>,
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
    #[cfg(not(check_perf_work))]
    #[inline(always)]
    pub fn add(&'static self, cache: &'static LocalKey<SlotCache>, amount: u128) {
        match cache.with(|cache| cache.direct.get()) {
            Some(slot) => slot.add(amount),
            None => {
                self.add_indirectly(cache, amount);
                // A tail call would drop the counting function from a trace.
                std::hint::black_box(());
            }
        }
    }

    /// Adds to the counter for `counted` and `explain`: in this build, no window records it. The
    /// function is `extern "C"` so that it cannot unwind, which would add a block to its caller.
    #[cfg(check_perf_work)]
    #[allow(improper_ctypes_definitions)]
    pub extern "C" fn add(&'static self, cache: &'static LocalKey<SlotCache>, amount: u128) {
        super::work::hide!({
            super::work::runtime::trace(self.name(), amount as u64);
            if recording::is_watched_locally() {
                self.add_indirectly(cache, amount);
            }
        });
    }

    #[cold]
    #[inline(never)]
    fn add_indirectly(&'static self, cache: &'static LocalKey<SlotCache>, amount: u128) {
        let is_in_scope = recording::add_to_scopes(|scope| {
            let _muted = Muted::new();
            let mut named = scope.named.borrow_mut();
            let total = named.entry(self.name()).or_default();
            *total = total.saturating_add(amount);
        });
        let own_slot = || self.own_slot(cache);
        match recording::mode() {
            None => {}
            Some(Mode::Count) => {
                let slot = own_slot();
                cache.with(|cache| cache.direct.set((!is_in_scope).then_some(slot)));
                slot.add(amount);
            }
            Some(Mode::Trace) => {
                let event = trace::Event::Named { site: self, amount };
                trace::record(event, &|| own_slot().add(amount));
            }
        }
    }

    fn own_slot(&'static self, cache: &'static LocalKey<SlotCache>) -> &'static Slot {
        cache.with(|cache| cache.own.get()).unwrap_or_else(|| {
            let slot = SLOTS.add(Slot {
                site: self,
                value: OneWriter::default(),
                overflowed: AtomicBool::new(false),
                owner: recording::own_tally(),
                cache,
                last: OnceLock::new(),
            });
            cache.with(|cache| cache.own.set(Some(slot)));
            slot
        })
    }
}

/// Makes each `count!` on this thread ask again whether, and where, it is to be recorded.
pub fn reconsider() {
    if let Some(owner) = recording::existing_tally() {
        for slot in SLOTS.iter().filter(|slot| std::ptr::eq(slot.owner, owner)) {
            slot.cache.with(|cache| cache.direct.set(None));
        }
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
