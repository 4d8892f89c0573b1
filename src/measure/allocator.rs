//! The global allocator that counts, over any other.

use std::alloc::System;
#[cfg(not(check_perf_work))]
use std::alloc::{GlobalAlloc, Layout};

use super::recording::{self, Mode};
use super::tally::AllocatorCall;
use super::trace;

/// A global allocator that counts what a scenario's window asks of it, and leaves the work to
/// another.
///
/// Each thread keeps a tally of its own, so counting takes no lock and writes nothing shared.
///
/// | Counter | Over all threads, inside the window |
/// |---|---|
/// | `alloc.count` | calls of `alloc` and `alloc_zeroed` |
/// | `alloc.reallocs` | calls of `realloc`, moved or not |
/// | `alloc.frees` | calls of `dealloc` |
/// | `alloc.bytes` | bytes asked for; a `realloc` adds only its growth |
/// | `alloc.peak_bytes` | the sum of each thread's highest balance of bytes allocated and freed |
///
/// ```standalone_crate
/// use check_perf::CountingAllocator;
///
/// #[global_allocator]
/// static ALLOCATOR: CountingAllocator = CountingAllocator::system();
/// # fn main() { assert_eq!(vec![1, 2].len(), 2); }
/// ```
#[derive(Debug, Default)]
pub struct CountingAllocator<A = System> {
    pub(super) inner: A,
    /// Whether `inner` is known to be the system's allocator.
    #[cfg_attr(check_perf_work, allow(dead_code))]
    is_system: bool,
}

impl CountingAllocator {
    /// Counts over the system's allocator.
    pub const fn system() -> Self {
        Self {
            inner: System,
            is_system: true,
        }
    }
}

impl<A> CountingAllocator<A> {
    /// Counts over `inner`, such as mimalloc or jemalloc. The counts are the same over any.
    ///
    /// ```standalone_crate
    /// # use std::alloc::System as MiMalloc;
    /// use check_perf::CountingAllocator;
    ///
    /// #[global_allocator]
    /// static ALLOCATOR: CountingAllocator<MiMalloc> = CountingAllocator::new(MiMalloc);
    /// # fn main() { assert_eq!(vec![1, 2].len(), 2); }
    /// ```
    pub const fn new(inner: A) -> Self {
        Self {
            inner,
            is_system: false,
        }
    }
}

// Speed shaped this. The common case counts first and then ends in a jump to `inner`. Everything
// else, a new peak included, is counted once its result is known.
//
// SAFETY: each call goes to `inner` with its arguments, and its result comes back, unchanged.
// Recording does not unwind.
#[cfg(not(check_perf_work))]
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that `inner` needs.
        unsafe {
            match recording::direct() {
                Some(tally)
                    if self.always_grants(layout) && tally.alloc_below_peak(layout.size()) =>
                {
                    self.inner.alloc(layout)
                }
                _ => Self::alloc_indirectly(layout.size(), layout.align(), self),
            }
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        recorded(layout, unsafe { self.inner.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        let block = unsafe { self.inner.realloc(block, layout, new_size) };
        record(AllocatorCall::Realloc {
            from: layout.size(),
            to: new_size,
            granted: !block.is_null(),
        });
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`.
        unsafe {
            let Some(tally) = recording::direct() else {
                return Self::dealloc_indirectly(block, layout.size(), layout.align(), self);
            };
            tally.record(AllocatorCall::Free {
                size: layout.size(),
            });
            self.inner.dealloc(block, layout)
        }
    }
}

// The arguments are in the order in which the global allocator's entry points receive them, so
// that the common case need not move them to other registers.
#[cfg(not(check_perf_work))]
impl<A: GlobalAlloc> CountingAllocator<A> {
    /// Whether a request that sets no new peak needs no look at its result. The system's allocator
    /// refuses a small block with a usual alignment only when the process is out of memory.
    #[inline(always)]
    fn always_grants(&self, layout: Layout) -> bool {
        // One comparison bounds both numbers. With two, the common case takes a further jump.
        self.is_system && (layout.size() | layout.align()) <= 4096
    }

    /// # Safety
    /// As for [`GlobalAlloc::alloc`].
    #[cold]
    #[inline(never)]
    unsafe fn alloc_indirectly(size: usize, align: usize, this: &Self) -> *mut u8 {
        // SAFETY: they came from a layout, and the caller's promises are the ones that `inner` needs.
        unsafe {
            let layout = Layout::from_size_align_unchecked(size, align);
            recorded(layout, this.inner.alloc(layout))
        }
    }

    /// # Safety
    /// As for [`GlobalAlloc::dealloc`].
    #[cold]
    #[inline(never)]
    unsafe fn dealloc_indirectly(block: *mut u8, size: usize, align: usize, this: &Self) {
        record(AllocatorCall::Free { size });
        // SAFETY: they came from a layout, and the caller's promises are the ones that `inner` needs.
        unsafe { (this.inner).dealloc(block, Layout::from_size_align_unchecked(size, align)) }
    }
}

/// Counts an allocation that has been granted or refused, and passes its result on.
#[cfg(not(check_perf_work))]
#[inline(always)]
fn recorded(layout: Layout, block: *mut u8) -> *mut u8 {
    record(AllocatorCall::Alloc {
        size: layout.size(),
        granted: !block.is_null(),
    });
    block
}

/// Counts one call, if the window is open.
#[inline(always)]
pub(super) fn record(call: AllocatorCall) {
    match recording::direct() {
        Some(tally) => tally.record(call),
        None => record_indirectly(call),
    }
}

#[cold]
#[inline(never)]
fn record_indirectly(call: AllocatorCall) {
    let is_in_scope = recording::add_to_scopes(|scope| scope.tally.record(call));
    match recording::mode() {
        None => {}
        Some(Mode::Count) => {
            let tally = recording::own_tally();
            if !is_in_scope {
                recording::go_direct(tally);
            }
            tally.record(call);
        }
        Some(Mode::Trace) => trace::record(trace::Event::Call(call), &|| {
            recording::own_tally().record(call)
        }),
    }
}
