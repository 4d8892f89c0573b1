//! Counts the calls of C's allocator that the program's own code makes, for the `native` family.
//!
//! Rust's global allocator may call the same functions, but it is hidden while it does.

use std::ffi::{c_char, c_int};
use std::sync::atomic::Ordering::Relaxed;

use super::counters::{STARTED, unseen};
use super::heap::{self, Call};
use super::memory::Table;
use super::threads;
use super::wrapped::{Any, wrap};

/// The size of each live block, by its address. `free` is not told that. The lock of `threads` guards it.
static mut SIZES: Table = Table::EMPTY;

/// Counts a call that gives up the block `old`, if there is one, and asks for `size` bytes. `real`
/// makes the call, and returns the new block.
#[inline(always)]
fn count(call: Call, old: Any, size: usize, real: impl FnOnce() -> Any) -> Any {
    if !STARTED.load(Relaxed) || call == Call::Free && old.is_null() {
        return real();
    }
    let call = if old.is_null() { Call::Alloc } else { call };
    // Once the call is made, another thread may get the same address.
    let old_size = replace_size(old, 0);
    let new = unseen(real);
    let (size, is_granted) = (size as u64, !new.is_null() || size == 0);
    match is_granted {
        true => replace_size(new, size),
        false => replace_size(old, old_size),
    };
    heap::C.count(call, old_size, size, is_granted);
    new
}

/// A block that the C library made by itself has no known size, and counts as empty.
fn replace_size(block: Any, size: u64) -> u64 {
    if block.is_null() {
        return 0;
    }
    // SAFETY: the lock is held.
    threads::locked(|| unsafe {
        let (sizes, key) = (&raw mut SIZES, block.addr() as u64);
        let before = (*sizes).get(key);
        (*sizes).set(key, size);
        before
    })
}

const NONE: Any = std::ptr::null_mut();

unsafe extern "C" {
    fn strnlen(text: *const c_char, most: usize) -> usize;
}

wrap! {
    fn __wrap_malloc / __real_malloc(size: usize) -> Any {
        count(Call::Alloc, NONE, size, || __real_malloc(size))
    }
    fn __wrap_calloc / __real_calloc(items: usize, size: usize) -> Any {
        count(Call::Alloc, NONE, items.saturating_mul(size), || __real_calloc(items, size))
    }
    fn __wrap_aligned_alloc / __real_aligned_alloc(alignment: usize, size: usize) -> Any {
        count(Call::Alloc, NONE, size, || __real_aligned_alloc(alignment, size))
    }
    fn __wrap_memalign / __real_memalign(alignment: usize, size: usize) -> Any {
        count(Call::Alloc, NONE, size, || __real_memalign(alignment, size))
    }
    fn __wrap_posix_memalign / __real_posix_memalign(block: *mut Any, alignment: usize, size: usize) -> c_int {
        let mut error = 0;
        count(Call::Alloc, NONE, size, || {
            error = __real_posix_memalign(block, alignment, size);
            if error == 0 { *block } else { NONE }
        });
        error
    }
    fn __wrap_strdup / __real_strdup(text: *const c_char) -> Any {
        count(Call::Alloc, NONE, strnlen(text, isize::MAX as usize) + 1, || __real_strdup(text))
    }
    fn __wrap_strndup / __real_strndup(text: *const c_char, most: usize) -> Any {
        count(Call::Alloc, NONE, strnlen(text, most) + 1, || __real_strndup(text, most))
    }
    fn __wrap_realloc / __real_realloc(block: Any, size: usize) -> Any {
        count(Call::Realloc, block, size, || __real_realloc(block, size))
    }
    fn __wrap_reallocarray / __real_reallocarray(block: Any, items: usize, size: usize) -> Any {
        count(Call::Realloc, block, items.saturating_mul(size), || __real_reallocarray(block, items, size))
    }
    fn __wrap_free / __real_free(block: Any) -> () {
        freeing(block, || __real_free(block))
    }
}

// C++'s `new` and `delete`, for one object and for an array. A `new` that fails is made again
// outside the hidden stretch, where it may throw.
wrap! {
    fn __wrap__Znwm / __real__Znwm(size: usize) -> Any {
        or_throw(count(Call::Alloc, NONE, size, || new_or_null(size, &0)), || __real__Znwm(size))
    }
    fn __wrap__Znam / __real__Znam(size: usize) -> Any {
        or_throw(count(Call::Alloc, NONE, size, || new_array_or_null(size, &0)), || __real__Znam(size))
    }
    fn __wrap__ZdlPv / __real__ZdlPv(block: Any) -> () {
        freeing(block, || __real__ZdlPv(block))
    }
    fn __wrap__ZdaPv / __real__ZdaPv(block: Any) -> () {
        freeing(block, || __real__ZdaPv(block))
    }
    fn __wrap__ZdlPvm / __real__ZdlPvm(block: Any, size: usize) -> () {
        freeing(block, || __real__ZdlPvm(block, size))
    }
    fn __wrap__ZdaPvm / __real__ZdaPvm(block: Any, size: usize) -> () {
        freeing(block, || __real__ZdaPvm(block, size))
    }
}

// A shared library keeps the wrappers, and must load in a program that has no C++.
std::arch::global_asm!(".weak _ZnwmRKSt9nothrow_t", ".weak _ZnamRKSt9nothrow_t");

unsafe extern "C" {
    #[link_name = "_ZnwmRKSt9nothrow_t"]
    fn new_or_null(size: usize, nothrow: &u8) -> Any;
    #[link_name = "_ZnamRKSt9nothrow_t"]
    fn new_array_or_null(size: usize, nothrow: &u8) -> Any;
}

#[inline(always)]
fn or_throw(block: Any, again: impl FnOnce() -> Any) -> Any {
    if block.is_null() { again() } else { block }
}

#[inline(always)]
fn freeing(block: Any, real: impl FnOnce()) {
    count(Call::Free, block, 0, || {
        real();
        NONE
    });
}
