//! What the probes in `src/bin` share. Each probe is a program of its own, since a program has
//! only one global allocator. It prints the nanoseconds that one step takes.

use std::hint::black_box;
use std::process::ExitCode;
use std::sync::Barrier;
use std::time::Instant;

/// The number in an environment variable that the driver sets.
fn setting(name: &str) -> u32 {
    let value = std::env::var(name).ok().and_then(|text| text.parse().ok());
    value.unwrap_or_else(|| panic!("{name} must be a number"))
}

/// Runs `step` `STEPS` times on each of `THREADS` threads at once. The steps are timed in batches,
/// and the median batch is printed, so that a thread's being descheduled does not count.
pub fn time(step: impl Fn() + Sync) {
    const BATCHES: usize = 50;
    let (threads, steps) = (setting("THREADS"), setting("STEPS") / BATCHES as u32);
    let start = Barrier::new(threads as usize);
    let run = || {
        start.wait();
        [(); BATCHES].map(|()| {
            let began = Instant::now();
            for _ in 0..steps {
                step();
            }
            began.elapsed()
        })
    };
    let mut batches: Vec<_> = std::thread::scope(|scope| {
        let handles: Vec<_> = (0..threads).map(|_| scope.spawn(run)).collect();
        handles
            .into_iter()
            .flat_map(|h| h.join().unwrap())
            .collect()
    });
    batches.sort();
    let median = batches[batches.len() / 2];
    println!("{}", median.as_secs_f64() * 1e9 / f64::from(steps));
}

/// As [`time`], inside a scenario's window.
pub fn time_in_window(step: impl Fn() + Sync) -> ExitCode {
    check_perf::Suite::new()
        .scenario("probe", |s| s.measure(|| time(step)))
        .run()
}

/// The allocator's quickest case, where counting weighs most.
#[inline(always)]
pub fn allocate_and_free() {
    drop(black_box(Box::<[u8; 64]>::new_uninit()));
}
