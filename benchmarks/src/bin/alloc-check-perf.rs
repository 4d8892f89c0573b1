//! `CountingAllocator`, inside a window.

#[global_allocator]
static ALLOCATOR: check_perf::CountingAllocator = check_perf::CountingAllocator::system();

fn main() -> std::process::ExitCode {
    benchmarks::time_in_window(benchmarks::allocate_and_free)
}
