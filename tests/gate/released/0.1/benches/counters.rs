//! A suite that uses all of release 0.1's API.

use std::alloc::System;
use std::hint::black_box;
use std::process::ExitCode;

use check_perf::{CountingAllocator, Scenario, Suite, count};

#[global_allocator]
static ALLOCATOR: CountingAllocator<System> = CountingAllocator::new(System);
static _PLAIN: CountingAllocator = CountingAllocator::system();

fn named(s: &mut Scenario) {
    s.ignore("alloc.peak_bytes");
    s.measure(|| {
        count!("calls");
        count!("small", 2u8);
        count!("length", "text".len());
        count!("large", u64::MAX);
        count!("zero", 0u32);
    });
}

fn main() -> ExitCode {
    let mut suite = Suite::new().scenario("named", named);
    for size in [16, 64] {
        suite = suite.scenario(format!("grow/{size}"), move |s| {
            let block = s.measure(|| {
                let mut block = black_box(Vec::<u8>::with_capacity(size));
                block.reserve_exact(size * 2);
                drop(black_box(Box::new(0u64)));
                block
            });
            assert_eq!(block.capacity(), size * 2);
        });
    }
    suite.run()
}
