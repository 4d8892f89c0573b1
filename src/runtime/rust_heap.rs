//! Stands between a program and its global allocator, whichever that is.
//!
//! It counts each call, takes the allocator's own steps and system calls out, and aligns every
//! block to 64 bytes, because the steps of code such as `str::from_utf8` follow the alignment of its input.

use super::counters::unseen;
use super::heap::{Call, RUST};

const ALIGN: usize = 64;

/// Defines the wrappers. The allocator's symbols start with a hash of the compiler's, which the
/// command has read from std.
macro_rules! wrap {
    ($(fn $wrapper:ident / $real:ident = $name:literal($($argument:ident: $kind:ty),*) -> $result:ty $body:block)*) => {$(
        unsafe extern "C" {
            #[link_name = concat!("__real_", prefix!(), $name)]
            fn $real($($argument: $kind),*) -> $result;
        }

        #[unsafe(export_name = concat!("__wrap_", prefix!(), $name))]
        unsafe extern "C" fn $wrapper($($argument: $kind),*) -> $result {
            // SAFETY: a block's alignment is raised in the same way in every call for it.
            unsafe { $body }
        }
    )*};
}

#[cfg(not(clippy))]
macro_rules! prefix {
    () => {
        env!("CHECK_PERF_ALLOCATOR")
    };
}
#[cfg(clippy)]
macro_rules! prefix {
    () => {
        ""
    };
}

wrap! {
    fn alloc / real_alloc = "12___rust_alloc"(size: usize, align: usize) -> *mut u8 {
        let block = unseen(|| real_alloc(size, align.max(ALIGN)));
        RUST.count(Call::Alloc, 0, size as u64, !block.is_null());
        block
    }
    fn alloc_zeroed / real_alloc_zeroed = "19___rust_alloc_zeroed"(size: usize, align: usize) -> *mut u8 {
        let block = unseen(|| real_alloc_zeroed(size, align.max(ALIGN)));
        RUST.count(Call::Alloc, 0, size as u64, !block.is_null());
        block
    }
    fn realloc / real_realloc = "14___rust_realloc"(old: *mut u8, size: usize, align: usize, new_size: usize) -> *mut u8 {
        let block = unseen(|| real_realloc(old, size, align.max(ALIGN), new_size));
        RUST.count(Call::Realloc, size as u64, new_size as u64, !block.is_null());
        block
    }
    fn dealloc / real_dealloc = "14___rust_dealloc"(block: *mut u8, size: usize, align: usize) -> () {
        unseen(|| real_dealloc(block, size, align.max(ALIGN)));
        RUST.count(Call::Free, size as u64, 0, true);
    }
}
