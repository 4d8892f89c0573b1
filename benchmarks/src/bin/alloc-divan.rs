//! divan's `AllocProfiler`, which tallies whenever it is installed.

#[global_allocator]
static ALLOCATOR: divan::AllocProfiler = divan::AllocProfiler::system();

fn main() {
    benchmarks::time(benchmarks::allocate_and_free);
}
