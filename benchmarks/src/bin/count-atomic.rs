//! An atomic add that no other thread contends for.

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

thread_local! {
    static STEPS: AtomicU64 = const { AtomicU64::new(0) };
}

fn main() {
    benchmarks::time(|| {
        STEPS.with(|steps| steps.fetch_add(1, Relaxed));
        black_box(());
    });
    STEPS.with(|steps| black_box(steps).load(Relaxed));
}
