//! The global allocator that counts, over any other.

use std::alloc::{GlobalAlloc, Layout, System};

use super::tally::Call;
use super::window;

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
    inner: A,
}

impl CountingAllocator {
    /// Counts over the system's allocator.
    pub const fn system() -> Self {
        Self::new(System)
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
        Self { inner }
    }
}

// SAFETY: each call goes to `inner` with its arguments, and its result comes back, unchanged.
// Recording does not unwind.
unsafe impl<A: GlobalAlloc> GlobalAlloc for CountingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that `inner` needs.
        let block = unsafe { self.inner.alloc(layout) };
        window::record(Call::Alloc {
            size: layout.size(),
            granted: !block.is_null(),
        });
        block
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        let block = unsafe { self.inner.alloc_zeroed(layout) };
        window::record(Call::Alloc {
            size: layout.size(),
            granted: !block.is_null(),
        });
        block
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`.
        let block = unsafe { self.inner.realloc(block, layout, new_size) };
        window::record(Call::Realloc {
            from: layout.size(),
            to: new_size,
            granted: !block.is_null(),
        });
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        window::record(Call::Free {
            size: layout.size(),
        });
        // SAFETY: as in `alloc`.
        unsafe { self.inner.dealloc(block, layout) }
    }
}
