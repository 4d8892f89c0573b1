// Work to trace. The tests find lines by the comments that end them.

use std::backtrace::Backtrace;
use std::collections::HashSet;
use std::hint::black_box;

use check_perf::{CountingAllocator, Suite, count};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

#[inline(never)]
fn sites() {
    let mut bytes = black_box(Vec::<u8>::with_capacity(10));
    bytes.reserve_exact(100); // grows
    black_box(bytes);
    for n in 0..black_box(1_000_u64) {
        drop(black_box(Box::new(n))); // boxes
    }
    count!("rows", 1_000); // counts
}

#[inline(never)]
fn tree(depth: u32) -> u32 {
    match depth {
        0 => *black_box(Box::new(1)),
        _ => black_box(tree(depth - 1)) + black_box(tree(depth - 1)),
    }
}

fn main() -> std::process::ExitCode {
    Suite::new()
        .scenario("sites", |s| s.measure(sites))
        .scenario("threads", |s| {
            s.measure(|| {
                [(); 3]
                    .map(|()| std::thread::spawn(sites))
                    .map(|t| t.join().unwrap())
            });
        })
        .scenario("hashing", |s| {
            s.measure(|| {
                sites();
                let set: HashSet<usize> = (0..100).collect();
                let fixed = cfg!(target_os = "linux");
                set.into_iter()
                    .filter(|_| fixed)
                    .take(5)
                    .map(|n| vec![1_u8; n])
                    .collect::<Vec<_>>()
            });
        })
        .scenario("ignoring", |s| {
            s.ignore("alloc.bytes").ignore("rows").measure(sites)
        })
        .scenario("recursion", |s| assert_eq!(s.measure(|| tree(12)), 4_096))
        .scenario("panics", |s| s.measure(|| panic!("wrong output")))
        .scenario("backtrace", |s| {
            s.measure(|| (Backtrace::force_capture(), sites()));
        })
        .run()
}
