// Counts that depend on hash order, and on randomness that must stay random.

use std::collections::{HashMap, HashSet};
use std::process::{Command, ExitCode};

use check_perf::{CountingAllocator, Suite, count};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

unsafe extern "C" {
    fn getrandom(buffer: *mut u64, length: usize, flags: u32) -> isize;
}

fn random(length: usize, flags: u32) -> u64 {
    let mut words = [0; 4];
    assert_eq!(
        unsafe { getrandom(words.as_mut_ptr(), length, flags) },
        length as isize
    );
    words[0]
}

/// A digest of a string built in a set's order.
fn order() -> u64 {
    let words: HashSet<String> = (0..60).map(|n| n.to_string()).collect();
    let text: String = words.into_iter().collect();
    text.bytes().fold(0, |sum: u64, byte| {
        sum.wrapping_mul(31).wrapping_add(byte.into())
    })
}

/// When the table grows depends on where removals leave their marks.
fn churn() -> usize {
    let mut map = HashMap::new();
    for key in 0..5_000_u32 {
        map.insert(key, key);
        map.remove(&key.wrapping_sub(50 + key / 40));
    }
    map.capacity()
}

fn main() -> ExitCode {
    let early = order();
    if std::env::args().any(|argument| argument == "--print-order") {
        print!("{early}");
        return ExitCode::SUCCESS;
    }
    Suite::new()
        .scenario("hashing", |s| {
            s.measure(|| {
                count!("capacity", churn());
                count!("order", order());
                count!("order.before_the_suite", early);
                count!(
                    "order.on_a_thread",
                    std::thread::spawn(order).join().unwrap()
                );
            })
        })
        .scenario("getrandom/16", |s| {
            s.measure(|| count!("random", random(16, 0)))
        })
        .scenario("getrandom/insecure", |s| {
            s.measure(|| count!("random", random(32, 4)))
        })
        .scenario("child", |s| {
            let program = std::env::current_exe().unwrap();
            let printed = Command::new(program)
                .arg("--print-order")
                .output()
                .unwrap()
                .stdout;
            let order: u64 = String::from_utf8(printed).unwrap().parse().unwrap();
            s.measure(|| count!("order", order))
        })
        .run()
}
