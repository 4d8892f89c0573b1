//! `count!`, inside a window.

#[global_allocator]
static ALLOCATOR: check_perf::CountingAllocator = check_perf::CountingAllocator::system();

fn main() -> std::process::ExitCode {
    benchmarks::time_in_window(|| {
        check_perf::count!("steps");
        // Keeps the optimiser from moving any of it out of the loop.
        std::hint::black_box(());
    })
}
