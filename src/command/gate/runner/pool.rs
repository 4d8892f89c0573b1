//! Jobs spread over threads, with a line of progress on long runs.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A run that is over sooner shows no progress, and a longer one is redrawn this often.
const REDRAW: Duration = Duration::from_millis(250);

/// The results of `work(0..jobs)`, in order. After an error no further job starts, and the
/// earliest job's error is the result, however the threads were scheduled.
pub fn run<T: Send, E: Send>(
    jobs: usize,
    threads: usize,
    work: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let (next, done) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let worker = || {
        let mut results = Vec::new();
        for job in
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|job| *job < jobs)
        {
            let result = work(job);
            if result.is_err() {
                next.store(jobs, Relaxed);
            }
            done.fetch_add(1, Relaxed);
            results.push((job, result));
        }
        results
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let (working, all_ended) = mpsc::channel::<()>();
        let spawn = |working| {
            scope.spawn(move || {
                let _until_it_ends = working;
                worker()
            })
        };
        let workers: Vec<_> = std::iter::repeat_n(working, threads.min(jobs))
            .map(spawn)
            .collect();
        if io::stderr().is_terminal() {
            show_progress(&all_ended, &done, jobs);
        }
        let joined = workers.into_iter().map(|worker| worker.join());
        joined
            .flat_map(|results| results.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_unstable_by_key(|(job, _)| *job);
    results.into_iter().map(|(_, result)| result).collect()
}

fn show_progress(all_ended: &mpsc::Receiver<()>, done: &AtomicUsize, jobs: usize) {
    // Progress that cannot be shown is no reason to stop.
    let draw = |text: &str| drop(write!(io::stderr(), "\r{text}"));
    let (start, mut width) = (Instant::now(), 0);
    while all_ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
        let line = format!(
            "   Measuring {} of {jobs} runs done, {} s",
            done.load(Relaxed),
            start.elapsed().as_secs()
        );
        width = line.len();
        draw(&line);
    }
    if width > 0 {
        draw(&format!("{:width$}\r", ""));
    }
}
