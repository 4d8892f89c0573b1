//! Keeps the program's allocator apart from the counting of I/O.
//!
//! An allocator decides by itself when to make system calls, so those are not counted. Two markers
//! around every allocation would be slow. Instead each thread has a flag, which the command reads
//! when the thread makes a call.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::reserve;
use crate::runtime::marker::{self, Request};

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// How many calls of the allocator the thread is inside.
    static INSIDE: Cell<u64> = const { Cell::new(0) };
    static IS_HEEDED: Cell<bool> = const { Cell::new(false) };
}

/// Until this is called, [`Apart`] only passes calls on.
pub fn begin() {
    HAS_BEGUN.store(true, Relaxed);
}

/// An allocator whose system calls are not counted, and which a signal's handler never enters.
pub struct Apart<'a, A>(pub &'a A);

fn flagged<T>(call: impl FnOnce() -> T) -> T {
    if !HAS_BEGUN.load(Relaxed) {
        return call();
    }
    let (flag, depth) = (INSIDE.with(Cell::as_ptr), INSIDE.get());
    if !IS_HEEDED.replace(true) {
        marker::mark_with(Request::HeedFlag, flag.expose_provenance());
    }
    // SAFETY: it is this thread's own live cell. The writes are volatile, since the compiler does
    // not know that the command reads it.
    unsafe {
        flag.write_volatile(depth + 1);
        let result = call();
        flag.write_volatile(depth);
        result
    }
}

// SAFETY: a block is the reserve's or the inner allocator's, its address tells which, and it goes
// back only to that one.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Apart<'_, A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match reserve::is_in_use() {
            true => reserve::take(layout),
            // SAFETY: the caller's promises are the ones that the inner allocator needs.
            false => flagged(|| unsafe { self.0.alloc(layout) }),
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`. A block of the reserve has room for the layout.
        unsafe {
            if !reserve::is_in_use() {
                return flagged(|| self.0.alloc_zeroed(layout));
            }
            let block = reserve::take(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: as in `alloc`. The two blocks are distinct, and each has room for what is copied.
        unsafe {
            if !reserve::is_in_use() && !reserve::holds(block) {
                return flagged(|| self.0.realloc(block, layout, new_size));
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                ptr::copy_nonoverlapping(block, moved, new_size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as in `alloc`. A handler can only leak a block of the inner allocator's.
        unsafe {
            if reserve::holds(block) {
                reserve::give_back(block, layout);
            } else if !reserve::is_in_use() {
                flagged(|| self.0.dealloc(block, layout));
            }
        }
    }
}
