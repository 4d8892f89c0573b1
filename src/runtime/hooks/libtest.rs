//! Stands in for the crate `test`, which runs `#[test]` and `#[bench]` functions.
//!
//! It takes from the real one all that describes a test, since that changes with the compiler.

#![feature(test, staged_api)]
#![unstable(feature = "test", issue = "none")]

extern crate test as real;

#[path = "glue.rs"]
mod check_perf;

use std::panic::{self, AssertUnwindSafe};

pub use self::TestFn::{StaticBenchFn, StaticTestFn};
pub use real::*;

pub mod bench {
    pub use crate::{Bencher, black_box};
}

pub mod test {
    pub use crate::{Bencher, TestDescAndFn, TestFn, StaticBenchFn, StaticTestFn, test_main_static};
    pub use real::test::*;
}

pub struct TestDescAndFn {
    pub desc: TestDesc,
    pub testfn: TestFn,
}

#[derive(Clone, Copy)]
pub enum TestFn {
    StaticTestFn(fn() -> Result<(), String>),
    StaticBenchFn(fn(&mut Bencher) -> Result<(), String>),
}

#[derive(Clone)]
pub struct Bencher {
    pub bytes: u64,
}

impl Bencher {
    pub fn iter<T, F: FnMut() -> T>(&mut self, mut routine: F) {
        while check_perf::again(0) {
            check_perf::black_box(&mut routine);
            check_perf::open();
            let output = routine();
            check_perf::black_box(&output);
            check_perf::close();
        }
    }
}

pub fn test_main_static(all: &[&TestDescAndFn]) {
    for TestDescAndFn { desc, testfn } in all.iter().filter(|one| !one.desc.ignore) {
        let name = desc.name.as_slice();
        match (*testfn, check_perf::wants_tests()) {
            (StaticTestFn(test), true) => check_perf::benchmark(name, &mut || run(desc, test)),
            (StaticBenchFn(bench), false) => {
                check_perf::benchmark(name, &mut || bench(&mut Bencher { bytes: 0 }).unwrap());
            }
            _ => {}
        }
    }
}

pub use self::test_main_static as test_main_static_abort;

fn run(desc: &TestDesc, test: fn() -> Result<(), String>) {
    while check_perf::again(0) {
        check_perf::open();
        let ended = panic::catch_unwind(AssertUnwindSafe(test));
        check_perf::close();

        let message = |panic: &(dyn std::any::Any + Send)| {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            (owned.or(panic.downcast_ref::<&str>().copied())).map(str::to_owned)
        };
        let failure = match (ended, desc.should_panic) {
            (Ok(Ok(())), ShouldPanic::No) | (Err(_), ShouldPanic::Yes) => continue,
            (Ok(Err(error)), ShouldPanic::No) => error,
            (Ok(_), _) => "the test did not panic, and should have".to_owned(),
            (Err(panic), ShouldPanic::No) => panic::resume_unwind(panic),
            (Err(panic), ShouldPanic::YesWithMessage(wanted)) => match message(&*panic) {
                Some(found) if found.contains(wanted) => continue,
                found => format!("the test's panic does not say {wanted:?}, but {found:?}"),
            },
        };
        eprintln!("{failure}");
        panic::resume_unwind(Box::new(()));
    }
}
