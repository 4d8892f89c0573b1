//! What `alloc` cannot see: the stack, copies of values, and C's heap.

use serde_json::{Value, json};

use crate::fixture::{UPDATE, assert_rose, collecting, findings};
use crate::project::{BINARY, Run};

const LIBRARY: &str = "use std::hint::black_box;
    #[inline(never)]
    pub fn frame<const N: usize>() { let mut bytes = [0_u8; N]; black_box(&mut bytes); }
    pub fn nested(depth: u32) { if depth > 0 { nested(depth - 1); black_box(()); } }
    #[derive(Clone, Copy)] pub struct Row([u8; 16]);
    pub fn copies() { let row = black_box(Row([0; 16])); for _ in 0..1_000 { black_box(row); } }
    pub fn aligned() { #[repr(align(256))] struct Wide(u8); black_box(&Wide(black_box(0))); }
    /// Its frame is small only when it is optimised.
    pub fn wasteful(depth: u32) -> u8 {
        let unused = [1_u8; 2_000];
        if depth == 0 { 0 } else { black_box(wasteful(depth - 1)) ^ unused[0] }
    }";

const SCENARIOS: &str = r#"
    .scenario("empty", |s| s.measure(|| ()))
    .scenario("small", |s| s.measure(subject::frame::<10_000>))
    .scenario("large", |s| s.measure(subject::frame::<50_000>))
    .scenario("set-up", |s| { subject::frame::<50_000>(); s.measure(|| ()) })
    .scenario("uncounted", |s| s.measure(|| check_perf::uncounted(subject::frame::<50_000>)))
    .scenario("count", |s| s.measure(|| count!("n")))
    .scenario("thread", |s| s.measure(|| std::thread::spawn(subject::frame::<50_000>).join().unwrap()))
    .scenario("pool", |s| {
        let worker = std::thread::spawn(|| { subject::frame::<90_000>(); std::thread::park(); subject::frame::<50_000>(); loop { std::thread::park() } });
        s.measure(|| worker.thread().unpark());
    })
    .scenario("aligned", |s| s.measure(subject::aligned))
    .scenario("copies", |s| s.measure(subject::copies))
    .scenario("deep", |s| drop(s.measure(|| subject::wasteful(black_box(20_000)))))
    .scenario("deep thread", |s| drop(s.measure(|| std::thread::spawn(|| subject::wasteful(black_box(5_000))).join().unwrap())))
    .scenario("nested/100", |s| s.measure(|| subject::nested(black_box(100))))
    .scenario("nested/200", |s| s.measure(|| subject::nested(black_box(200))))"#;

#[test]
#[ignore = "builds for ten seconds or more"]
fn the_peak_is_the_deepest_that_any_threads_own_code_went_in_the_window() {
    let project = collecting(&["work", "stack"], SCENARIOS);
    project.write("src/lib.rs", LIBRARY);
    let counts = project.accept();
    let peak = |scenario: &str| counts[scenario]["stack.peak_bytes"].as_u64().unwrap();
    assert_eq!(peak("large") - peak("small"), 40_000);
    for scenario in ["empty", "set-up", "uncounted", "count"] {
        assert!(peak(scenario) < 100, "{scenario}: {}", peak(scenario));
    }
    for scenario in ["thread", "pool"] {
        assert!(
            (50_000..55_000).contains(&peak(scenario)),
            "{scenario}: {}",
            peak(scenario)
        );
    }
    let per_hundred = peak("nested/200") - peak("nested/100");
    assert!(per_hundred > 0 && per_hundred % 1_600 == 0);
    // These fit their stacks in a release, and so must fit here.
    assert!(peak("deep") > 8 << 20 && peak("deep thread") > 2 << 20);

    // Neither the start of the stack nor the frames above the window move it.
    project.edit(
        "benches/counters.rs",
        "Suite::new()",
        "let pad = [0_u8; 200]; black_box(&pad); Suite::new()",
    );
    Run::of(project.command(BINARY).env("PADDING", "x".repeat(77))).exits(0);

    project.edit("src/lib.rs", "Row([u8; 16])", "Row([u8; 1_001])");
    project.edit("src/lib.rs", "Row([0; 16])", "Row([0; 1_001])");
    let run = project.report(&[]).exits(1);
    assert_rose(&run.json(), "copies", "stack.peak_bytes", 5);
    assert!(findings(&run).contains(&"regression copies work.bulk_bytes".to_owned()));
    assert!(
        findings(&run)
            .iter()
            .all(|found| found.contains(" copies "))
    );

    project.write("check-perf.toml", "collect = ['stack']\n");
    let alone = project.accept();
    assert!(alone["small"].get("work.steps").is_none());
    assert_eq!(alone["small"]["stack.peak_bytes"], peak("small"));
}

#[test]
#[ignore = "needs cc from the registry, and a C++ compiler"]
fn native_counts_the_heap_of_c_and_not_rusts() {
    let project = collecting(
        &["work", "native"],
        r#".scenario("c", |s| s.measure(|| unsafe { subject::in_c() }))
        .scenario("c++", |s| s.measure(|| unsafe { subject::in_cpp() }))
        .scenario("freed", |s| { let block = unsafe { subject::make() }; s.measure(|| unsafe { subject::replace(block) }) })
        .scenario("rust", |s| s.measure(|| drop(black_box(vec![1_u8; 999]))))
        .scenario("thread", |s| s.measure(|| std::thread::spawn(|| drop(black_box(vec![1_u8; 999]))).join().unwrap()))"#,
    );
    project.edit(
        "Cargo.toml",
        "[dev-dependencies]",
        "[build-dependencies]\ncc = '1'\n[dev-dependencies]",
    );
    project.edit(
        "Cargo.toml",
        "[lib]",
        "[lib]\ncrate-type = ['rlib', 'cdylib']",
    );
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=a.c");
        cc::Build::new().file("a.c").compile("a");
        cc::Build::new().cpp(true).file("b.cpp").compile("b");
    }"#;
    project.write("build.rs", script);
    let c = "#include <stdlib.h>
        void *volatile kept;
        void in_c(void) {
            kept = malloc(100);
            kept = realloc(kept, 300);
            free(kept);
            kept = calloc(10, 5);
            free(kept);
            kept = 0; free(kept);
        }
        void *make(void) { return malloc(1000); }
        void replace(void *block) { free(block); kept = malloc(1200); }";
    project.write("a.c", c);
    let cpp = "int *volatile held;
        extern \"C\" void in_cpp() {
            held = new int; delete held;
            held = new int[5]; delete[] held;
            try { held = new int[1ul << 58]; } catch (...) {}
        }";
    project.write("b.cpp", cpp);
    let library = "unsafe extern \"C\" { pub fn in_c(); pub fn in_cpp(); pub fn make() -> usize; pub fn replace(block: usize); }";
    project.write("src/lib.rs", library);
    let run = |arguments: &[&str]| {
        Run::of(
            project
                .command(BINARY)
                .env_remove("CARGO_NET_OFFLINE")
                .args(arguments),
        )
    };
    run(&UPDATE).exits(0);
    let baseline: Value = serde_json::from_str(&project.read(".perf-baseline.json")).unwrap();
    let heap = |scenario: &str| {
        let names = ["count", "reallocs", "frees", "bytes", "peak_bytes"];
        json!(names.map(|name| &baseline["scenarios"][scenario][format!("native.{name}")]))
    };
    assert_eq!(heap("c"), json!([2, 1, 2, 350, 300]));
    assert_eq!(heap("c++"), json!([3, 0, 2, 24 + (1_u64 << 60), 20]));
    assert_eq!(heap("freed"), json!([1, 0, 1, 1200, 200]));
    assert_eq!(heap("rust"), json!([0, 0, 0, 0, 0]));
    // std takes a thread's handle from `malloc` itself.
    assert!(heap("thread")[3].as_u64() < Some(999));

    run(&["explain", "c"])
        .exits(0)
        .says("C allocs")
        .says("a.c:5");
    project.edit("a.c", "free(kept);\n            kept = 0;", "kept = 0;");
    run(&[]).exits(1).says("native.frees").says("leak");
}
