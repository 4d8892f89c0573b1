//! What an allocator does by itself must move no counter.

use serde_json::json;

use super::io;
use crate::fixture::collecting;

#[test]
fn the_c_librarys_allocator_does_no_io_and_a_block_that_it_refuses_sets_no_peak() {
    let project = collecting(
        &["io"],
        r#"
        .scenario("frees", |s| s.measure(|| {
            std::thread::spawn(|| drop(black_box(Vec::from_iter((0..2_000).map(|_| vec![1_u8; 500]))))).join().unwrap()
        }))
        .scenario("twelve", |s| s.measure(|| {
            static ALL: std::sync::Barrier = std::sync::Barrier::new(12);
            let threads = [(); 12].map(|()| std::thread::spawn(|| { black_box(vec![1]); ALL.wait(); }));
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        }))
        .scenario("refused", |s| s.measure(|| unsafe {
            const DATA: i32 = 2;
            drop(black_box(vec![1_u8; 4_000]));
            let mut limit = [0; 2];
            getrlimit(DATA, &mut limit);
            setrlimit(DATA, &[1, limit[1]]);
            while black_box(malloc(2_048)) != 0 {}
            let refused = black_box(&mut Vec::<u8>::new()).try_reserve_exact(2_048);
            setrlimit(DATA, &limit);
            assert!(refused.is_err());
            drop(black_box(vec![1_u8; 4_000]));
        }))"#,
    );
    let declarations = r#"unsafe extern "C" {
            fn getrlimit(resource: i32, limit: *mut [u64; 2]) -> i32;
            fn setrlimit(resource: i32, limit: *const [u64; 2]) -> i32;
            fn malloc(size: usize) -> usize;
        }
        fn main"#;
    project.edit("benches/counters.rs", "fn main", declarations);
    let counts = project.accept();
    assert_eq!(
        json!({
            "frees": io(&counts["frees"]),
            "twelve": io(&counts["twelve"]),
            "peak": counts["refused"]["alloc.peak_bytes"],
        }),
        json!({"frees": [0, 0, 0, 0, 0, 0], "twelve": [0, 0, 0, 0, 0, 0], "peak": 4_000})
    );
}

#[test]
fn an_inner_allocators_calls_are_not_counted_and_explain_never_enters_it_from_a_signal() {
    let project = collecting(
        &["io"],
        r#"
        .scenario("allocates", |s| s.measure(|| {
            let grow = || black_box(vec![0_u8; 9]).reserve(99);
            std::thread::spawn(grow).join().unwrap();
            grow();
        }))
        .scenario("locked", |s| s.measure(|| {
            LOCKED.store(true, SeqCst);
            for _ in 0..300 { black_box(std::process::id()); }
            std::io::Write::write_all(&mut std::io::stderr(), b"ab").unwrap();
            LOCKED.store(false, SeqCst);
        }))"#,
    );
    let allocator = r#"CountingAllocator<Noisy> = CountingAllocator::new(Noisy);
        use std::alloc::{GlobalAlloc, Layout, System};
        use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        static LOCKED: AtomicBool = AtomicBool::new(false);
        struct Noisy;
        fn enter() {
            if LOCKED.load(SeqCst) { std::process::abort() }
            std::fs::metadata("/").unwrap();
        }
        unsafe impl GlobalAlloc for Noisy {
            unsafe fn alloc(&self, layout: Layout) -> *mut u8 { enter(); unsafe { System.alloc(layout) } }
            unsafe fn dealloc(&self, block: *mut u8, layout: Layout) { enter(); unsafe { System.dealloc(block, layout) } }
        }"#;
    let system = "CountingAllocator = CountingAllocator::system();";
    project.edit("benches/counters.rs", system, allocator);
    let explained = project.check_perf(&["explain", "locked", "--format", "json"]);
    let sites = explained.exits(0).json()["sites"].to_string();
    assert!(sites.contains(r#""io.other":300"#) && sites.contains(r#""io.written_bytes":2"#));
    assert_eq!(
        io(&project.accept()["allocates"]),
        json!([0, 0, 0, 0, 0, 0])
    );
}
