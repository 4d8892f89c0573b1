//! stats_alloc, which counts in shared atomics.

#[global_allocator]
static ALLOCATOR: &stats_alloc::StatsAlloc<std::alloc::System> = &stats_alloc::INSTRUMENTED_SYSTEM;

fn main() {
    benchmarks::time(benchmarks::allocate_and_free);
}
