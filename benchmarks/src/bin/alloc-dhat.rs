//! dhat in its testing mode, which is the one that asserts on counts.

#[global_allocator]
static ALLOCATOR: dhat::Alloc = dhat::Alloc;

fn main() {
    let _profiler = dhat::Profiler::builder().testing().build();
    benchmarks::time(benchmarks::allocate_and_free);
}
