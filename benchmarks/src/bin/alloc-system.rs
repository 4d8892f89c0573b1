//! The system allocator, uncounted.

#[global_allocator]
static ALLOCATOR: std::alloc::System = std::alloc::System;

fn main() {
    benchmarks::time(benchmarks::allocate_and_free);
}
