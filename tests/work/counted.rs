//! `counted` and `uncounted` in ordinary tests.

use std::hint::black_box;
use std::panic::catch_unwind;

use check_perf::{CountingAllocator, count, counted, uncounted};

use crate::project::{Project, Run};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

fn allocate(bytes: usize) {
    count!("allocations");
    drop(black_box(vec![0_u8; bytes]));
}

#[test]
fn each_call_counts_its_own_thread_alone() {
    let repeat = |bytes: usize| {
        for _ in 0..500 {
            let (result, counts) = counted(|| (allocate(bytes), allocate(1), 7).2);
            let expected = [
                ("alloc.bytes", bytes as u64 + 1),
                ("alloc.count", 2),
                ("alloc.frees", 2),
                ("alloc.peak_bytes", bytes as u64),
                ("alloc.reallocs", 0),
                ("allocations", 2),
            ];
            assert_eq!(
                (result, &Vec::from_iter(counts.iter())[..]),
                (7, &expected[..])
            );
        }
    };
    std::thread::scope(|scope| {
        for bytes in [10, 20, 30] {
            scope.spawn(move || repeat(bytes));
        }
    });
}

#[test]
fn an_inner_call_adds_to_the_outer_one_unless_it_is_left_out() {
    let ((inner, hidden), outer) = counted(|| {
        allocate(1);
        (
            counted(|| allocate(10)).1,
            uncounted(|| counted(|| allocate(100)).1),
        )
    });
    assert_eq!(
        [&outer, &inner, &hidden].map(|counts| counts["alloc.bytes"]),
        [11, 10, 100]
    );
    assert_eq!(outer["allocations"], 2);
}

#[test]
#[should_panic(expected = "returns a future")]
fn making_a_future_is_not_taken_for_its_work() {
    drop(counted(|| async { allocate(1) }));
}

#[test]
fn a_panic_ends_the_call_that_it_leaves() {
    let (_, counts) = counted(|| {
        uncounted(|| {
            drop(catch_unwind(|| {
                counted(|| std::panic::resume_unwind(Box::new(())))
            }))
        });
        allocate(5);
    });
    assert_eq!(counts["alloc.bytes"], 5);
}

#[test]
fn a_counter_that_was_not_reached_is_zero_and_a_misspelt_one_panics() {
    let (_, counts) = counted(|| ());
    assert_eq!(
        (counts["allocations"], counts.get("allocations")),
        (0, None)
    );
    let panic = catch_unwind(|| counts["alocations"]).unwrap_err();
    assert!(
        panic
            .downcast_ref::<String>()
            .unwrap()
            .contains("no `count!` in the program is named \"alocations\"")
    );
}

#[test]
fn without_the_allocator_it_panics_and_names_the_cure() {
    let project = Project::with_suite("");
    project.write(
        "benches/counters.rs",
        "fn main() { check_perf::counted(|| ()); }",
    );
    Run::of(
        project
            .command("cargo")
            .args(["test", "--bench", "counters"]),
    )
    .exits(101)
    .says("benches/counters.rs:1")
    .says("#[global_allocator] static ALLOCATOR");
}

#[test]
fn a_window_sees_what_counted_does_and_not_what_is_left_out() {
    let project = Project::with_suite(
        r#".scenario("a", |s| s.measure(|| {
            let allocate = |bytes| { count!("n"); drop(black_box(vec![0_u8; bytes])) };
            allocate(1);
            check_perf::uncounted(|| allocate(10));
            let (_, counts) = check_perf::counted(|| allocate(100));
            assert_eq!((counts["alloc.bytes"], counts["n"]), (100, 1));
            allocate(1_000);
        }))"#,
    );
    let counts = &project.accept()["a"];
    assert_eq!([&counts["alloc.bytes"], &counts["n"]], [1_101, 3]);
}
