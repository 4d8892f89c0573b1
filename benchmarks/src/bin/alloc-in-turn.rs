//! Times three allocators in turn in one process, inside a window. It prints the best nanoseconds
//! of each for allocating and freeing 64 bytes: the system's, ours and divan's.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::time::Instant;

use check_perf::{CountingAllocator, Suite};

#[global_allocator]
static OURS: CountingAllocator = CountingAllocator::system();
static DIVAN: divan::AllocProfiler = divan::AllocProfiler::system();

const ROUNDS: usize = 60;
const STEPS: u32 = 200_000;

/// The allocator is reached by two calls, with a layout that it cannot foresee, as a global one is.
fn time<A: GlobalAlloc>(allocator: &A) -> f64 {
    #[inline(never)]
    unsafe fn allocate<A: GlobalAlloc>(layout: Layout, allocator: &A) -> *mut u8 {
        // SAFETY: the caller's layout is not empty.
        unsafe { allocator.alloc(layout) }
    }
    #[inline(never)]
    unsafe fn free<A: GlobalAlloc>(block: *mut u8, layout: Layout, allocator: &A) {
        // SAFETY: the caller's block came from this allocator, with this layout.
        unsafe { allocator.dealloc(block, layout) }
    }

    let layout = black_box(Layout::new::<[u8; 64]>());
    let start = Instant::now();
    for _ in 0..STEPS {
        // SAFETY: the layout is not empty, and the block is freed once, with that layout.
        unsafe { free(black_box(allocate(layout, allocator)), layout, allocator) };
    }
    start.elapsed().as_secs_f64() * 1e9 / f64::from(STEPS)
}

fn main() -> std::process::ExitCode {
    let rounds = || {
        let times = (0..ROUNDS).map(|_| [time(&System), time(&OURS), time(&DIVAN)]);
        times.fold([f64::MAX; 3], |best, times| {
            [0, 1, 2].map(|i| best[i].min(times[i]))
        })
    };
    Suite::new()
        .scenario("probe", |s| {
            let [system, ours, divan] = s.measure(rounds);
            println!("{system} {ours} {divan}");
        })
        .run()
}
