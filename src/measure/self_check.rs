//! Proves that each of the four ways into the global allocator is counted, once. Zeros from an
//! allocator that was never installed must not pass for a result.

use std::alloc::{self, Layout};
use std::hint::black_box;

use super::misuse::Misuse;
use super::recording;
use super::tally::Tally;

pub fn prove_allocator() -> Result<(), Misuse> {
    let [small, large] = [Layout::new::<[u64; 3]>(), Layout::new::<[u64; 8]>()];
    let granted = |block: *mut u8, layout| match black_box(block) {
        block if block.is_null() => alloc::handle_alloc_error(layout),
        block => block,
    };
    let (mut first, mut second) = (std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: neither layout is empty, and each block is resized or freed once, with its layout.
    let seen = unsafe {
        [
            observe(|| first = granted(alloc::alloc(small), small)),
            observe(|| second = granted(alloc::alloc_zeroed(small), small)),
            observe(|| first = granted(alloc::realloc(first, small, large.size()), large)),
            observe(|| {
                alloc::dealloc(black_box(first), large);
                alloc::dealloc(black_box(second), small);
            }),
        ]
    };
    judge(seen)?;
    // Formatting allocates in std's own compiled code, and not in a copy that was inlined here.
    // The text is never freed, since it may have come from another allocator.
    match observe(|| std::mem::forget(black_box(format!("{}", black_box(0))))) {
        [0, ..] => Err(Misuse::SharedStd),
        _ => Ok(()),
    }
}

/// How many allocations, reallocations and frees were counted during `work`.
#[inline(never)]
fn observe(work: impl FnOnce()) -> [u128; 3] {
    let tally: &Tally = Box::leak(Box::default());
    recording::divert(tally, || black_box(work)());
    let [count, reallocs, frees, ..] = black_box(tally).read();
    [count, reallocs, frees]
}

fn judge(seen: [[u128; 3]; 4]) -> Result<(), Misuse> {
    let expected = [
        ("alloc", [1, 0, 0]),
        ("alloc_zeroed", [1, 0, 0]),
        ("realloc", [0, 1, 0]),
        ("dealloc", [0, 0, 2]),
    ];
    if seen == [[0; 3]; 4] {
        return Err(Misuse::NoAllocator);
    }
    match expected.iter().zip(seen).find(|(due, seen)| due.1 != *seen) {
        Some(((entry_point, _), _)) => Err(Misuse::Miscounted { entry_point }),
        None => Ok(()),
    }
}
