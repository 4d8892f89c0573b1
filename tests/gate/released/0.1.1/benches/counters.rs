//! A suite that uses what release 0.1.1 added to the API.

use std::hint::black_box;
use std::io::Write;
use std::process::ExitCode;

use check_perf::{CountingAllocator, Growth, Suite, count, counted, uncounted};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

fn main() -> ExitCode {
    Suite::new()
        .sweep("sum", [100, 400, 1_600], Growth::Linear, |s, n| {
            let numbers = Vec::from_iter(0..n as u64);
            s.measure(|| numbers.iter().map(|number| black_box(*number)).sum::<u64>());
        })
        .scenario("write", |s| {
            let mut file = std::fs::File::create("/dev/null").unwrap();
            s.measure(|| {
                file.write_all(b"counted").unwrap();
                uncounted(|| file.write_all(b"left out").unwrap());
            });
        })
        .scenario("capped", |s| {
            s.at_most("alloc.count", 10);
            let (_, counts) = counted(|| Box::new(0_u8));
            assert_eq!(counts["alloc.count"], 1);
            s.measure(|| Box::new(0_u64));
        })
        .scenario("rows", |s| s.measure(|| count!("rows", 2_u8)))
        .scenario("tz", |s| {
            let is_set = std::env::var_os("TZ").is_some();
            s.measure(|| count!("zones", u8::from(is_set)));
        })
        .run()
}
