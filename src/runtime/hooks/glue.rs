//! The module that is added to a patched harness, and to the stand-in for libtest, as `check_perf`.
//!
//! It is compiled in their editions, from 2018 on.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

pub use std::hint::black_box;

unsafe extern "C" {
    /// Tells of a benchmark, and says whether to run it in this process.
    fn check_perf_begin(name: *const u8, length: usize) -> bool;
    safe fn check_perf_end(has_passed: bool);

    /// Marks the start of a set-up that is not to depend on what ran before it.
    #[link_name = "check_perf_boundary"]
    pub safe fn boundary();
    /// Whether tests are wanted, and not benchmarks.
    #[link_name = "check_perf_wants_tests"]
    pub safe fn wants_tests() -> bool;
    /// Whether to run the routine once more. At least `fewest_before` iterations come before the last.
    #[link_name = "check_perf_again"]
    pub safe fn again(fewest_before: u64) -> bool;
    /// These two stand around each call of the routine. They take no step themselves.
    #[link_name = "check_perf_open"]
    pub safe fn open();
    #[link_name = "check_perf_close"]
    pub safe fn close();
    /// As `open`, for a routine that reads the clock by itself.
    #[link_name = "check_perf_open_at_clock"]
    pub safe fn open_at_clock();
}

/// Runs the benchmark `name` if it is wanted. A name that comes again gets a number, as in criterion.
pub fn benchmark(name: &str, run: &mut dyn FnMut()) {
    static MET: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

    let name = match *MET
        .lock()
        .unwrap()
        .entry(name.into())
        .and_modify(|met| *met += 1)
        .or_insert(1)
    {
        1 => name.to_owned(),
        number => format!("{} #{}", name, number),
    };
    // SAFETY: the name has that many bytes.
    if unsafe { check_perf_begin(name.as_ptr(), name.len()) } {
        check_perf_end(catch_unwind(AssertUnwindSafe(|| aligned(run))).is_ok());
    }
}

/// Runs `work` on a stack that is aligned whatever the frames above it hold.
#[inline(never)]
fn aligned(work: &mut dyn FnMut()) {
    #[repr(align(4096))]
    struct Aligned(u8);

    let frame = Aligned(0);
    black_box(&frame.0);
    work();
    black_box(&frame.0);
}

/// The names above the benchmark that divan has come to, from its crate's on, and its own.
pub static PARENTS: Mutex<Vec<String>> = Mutex::new(Vec::new());
pub static LEAF: Mutex<String> = Mutex::new(String::new());

pub fn path() -> String {
    let mut names = PARENTS.lock().unwrap().clone();
    names.push(LEAF.lock().unwrap().clone());
    names[1.min(names.len() - 1)..].join("/")
}
