//! Memory that is set aside for the signal handler that records stacks.
//!
//! The handler may interrupt the program's allocator, so it must not call that. Yet only std can
//! capture a stack whose names can be looked up, and std asks the global allocator for room.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Room for tens of thousands of distinct stacks. Only the pages that are used take memory.
const SIZE: usize = 256 << 20;
/// No block may need a greater alignment.
const ALIGN: usize = 64;

static START: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());

thread_local! {
    static IS_IN_USE: Cell<bool> = const { Cell::new(false) };
}

/// Which parts of the reserve are free. The size of each block is a power of two.
struct Blocks {
    /// The offset from which nothing has been handed out.
    end: usize,
    /// For each size, the offset of the block that was last given back. That holds the next one's.
    returned: [Option<usize>; usize::BITS as usize],
}

fn blocks() -> MutexGuard<'static, Blocks> {
    static BLOCKS: Mutex<Blocks> = Mutex::new(Blocks {
        end: 0,
        returned: [None; usize::BITS as usize],
    });
    BLOCKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns false if the system refuses. A process calls this once.
pub fn set_aside() -> bool {
    let layout = Layout::from_size_align(SIZE, ALIGN);
    // SAFETY: the layout is not empty.
    let start = layout.map_or(ptr::null_mut(), |layout| unsafe { System.alloc(layout) });
    START.store(start, Relaxed);
    !start.is_null()
}

/// Runs `work`, whose allocations the reserve then serves.
pub fn during(work: impl FnOnce()) {
    let before = IS_IN_USE.replace(true);
    work();
    IS_IN_USE.set(before);
}

pub fn is_in_use() -> bool {
    !START.load(Relaxed).is_null() && IS_IN_USE.get()
}

pub fn holds(block: *mut u8) -> bool {
    let start = START.load(Relaxed);
    !start.is_null() && block.addr().wrapping_sub(start.addr()) < SIZE
}

/// The exponent of the size of the block that serves `layout`.
fn class(layout: Layout) -> usize {
    layout.size().max(ALIGN).next_power_of_two().ilog2() as usize
}

/// A block for `layout`, or null.
pub fn take(layout: Layout) -> *mut u8 {
    let (start, class, mut blocks) = (START.load(Relaxed), class(layout), blocks());
    if start.is_null() || layout.align() > ALIGN {
        return ptr::null_mut();
    }
    // SAFETY: both offsets lie within the reserve, and `give_back` wrote the next one's.
    unsafe {
        if let Some(offset) = blocks.returned[class] {
            blocks.returned[class] = start.add(offset).cast::<Option<usize>>().read();
            return start.add(offset);
        }
        if 1 << class > SIZE - blocks.end {
            return ptr::null_mut();
        }
        blocks.end += 1 << class;
        start.add(blocks.end - (1 << class))
    }
}

/// # Safety
/// `take` gave the block for this layout, and it is not used again.
pub unsafe fn give_back(block: *mut u8, layout: Layout) {
    let (start, mut blocks) = (START.load(Relaxed), blocks());
    let offset = block.addr() - start.addr();
    let next = blocks.returned[class(layout)].replace(offset);
    // SAFETY: the block has at least `ALIGN` bytes, and is aligned to as many.
    unsafe { start.add(offset).cast::<Option<usize>>().write(next) };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_blocks_never_overlap_and_those_given_back_are_used_again() {
        assert!(set_aside());
        let (mut random, mut live) = (fastrand::Rng::with_seed(5), Vec::new());
        for _ in 0..5_000 {
            let layout = Layout::array::<u8>(random.usize(1..=1024)).unwrap();
            let (block, byte) = (take(layout), random.u8(..));
            assert!(holds(block));
            // SAFETY: each block has its layout's size, and is given back once.
            unsafe {
                block.write_bytes(byte, layout.size());
                live.push((block, layout, byte));
                if live.len() > 20 {
                    let (block, layout, byte) = live.swap_remove(random.usize(..20));
                    let bytes = std::slice::from_raw_parts(block, layout.size());
                    assert!(bytes.iter().all(|own| *own == byte));
                    give_back(block, layout);
                }
            }
        }
        assert!(blocks().end <= 21 * 2048);
        assert!(take(Layout::array::<u8>(SIZE + 1).unwrap()).is_null());
    }
}
