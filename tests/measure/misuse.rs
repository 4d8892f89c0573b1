//! Each misuse is an error of its own, which names the scenario and is never a result.

use crate::project::{Project, Run, suite};
use crate::suite::{Executable, reply, with_source};

#[track_caller]
fn refused(project: &Project) -> Run {
    let run = project
        .check_perf(&["--update", "--reason", "first"])
        .exits(2);
    assert!(!project.exists(".perf-baseline.json"));
    run
}

#[track_caller]
fn refused_body(body: &str) -> Run {
    let scenarios = format!(
        r#".scenario("sound", |s| s.measure(|| ())).scenario("at/fault", |s| {{ {body} }})"#
    );
    refused(&Project::with_suite(&scenarios)).says("at/fault")
}

const SOUND: &str = r#".scenario("sound", |s| s.measure(|| ()))"#;

#[test]
fn a_scenario_must_measure() {
    refused_body("").says("never called `measure`");
}

#[test]
fn a_scenario_cannot_measure_twice() {
    refused_body("s.measure(|| ()); s.measure(|| ());").says("called `measure` twice");
}

#[test]
fn a_window_in_which_nothing_can_be_counted_is_no_result() {
    let project = Project::with_suite(
        r#".scenario("hidden", |s| drop(check_perf::uncounted(|| s.measure(|| vec![1]))))
        .scenario("future", |s| { async fn work() -> Vec<u8> { vec![1] } drop(s.measure(|| work())) })
        .scenario("sound", |s| { check_perf::uncounted(|| ()); drop(s.measure(|| Some(async {}))) })"#,
    );
    let only = |name| project.check_perf(&["--only", name]);
    only("hidden").exits(2).says("inside `uncounted`");
    only("future").exits(2).says("block_on");
    only("sound").exits(1).says("missing-key");
}

#[test]
fn a_window_left_by_a_caught_panic_is_no_result() {
    let body = "std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| s.measure(|| panic!())));";
    refused_body(body).says("its window never closed");
}

#[test]
fn a_failed_assertion_after_the_window_is_no_result() {
    refused_body(r#"assert!(s.measure(|| false), "wrong output");"#).says("wrong output");
}

#[test]
fn ignoring_a_misspelt_allocator_counter_lists_the_real_ones() {
    refused_body(r#"s.ignore("alloc.peak").measure(|| ());"#)
        .says(r#"ignores "alloc.peak""#)
        .says("alloc.peak_bytes");
}

#[test]
fn ignoring_a_misspelt_named_counter_is_refused() {
    refused_body(r#"s.ignore("draw.call").measure(|| count!("draw.calls"));"#)
        .says(r#"ignores "draw.call", but no `count!`"#);
}

#[test]
fn a_counter_never_wraps() {
    let project = Project::with_suite(
        r#".scenario("one site", |s| s.measure(|| for _ in 0..2 { count!("n", 1_u64 << 63) }))
        .scenario("two sites", |s| s.measure(|| { count!("n", u64::MAX); count!("n") }))
        .scenario("wide", |s| s.measure(|| count!("n", 1_u128 << 64)))"#,
    );
    for name in ["one site", "two sites", "wide"] {
        let run = project.check_perf(&["--only", name]).exits(2);
        run.says(r#"counted more "n" than 64 bits hold"#);
    }
}

#[test]
#[cfg(unix)]
fn a_scenario_cannot_fork_in_its_window() {
    let body = r#"unsafe extern "C" { fn fork() -> i32; fn wait(_: *mut i32) -> i32; fn _exit(_: i32) -> !; }
        s.measure(|| unsafe {
            if fork() == 0 { black_box(vec![1_u8; 9]); _exit(0) }
            wait(&mut 0);
        });"#;
    refused_body(body).says("forked, and what another process does cannot be counted");
}

#[test]
#[cfg(unix)]
fn a_fork_of_the_set_up_cannot_answer_for_its_parent() {
    let body = r#"unsafe extern "C" { fn fork() -> i32; fn wait(_: *mut i32) -> i32; fn _exit(_: i32) -> !; }
        unsafe { if fork() != 0 { wait(&mut 0); _exit(0) } }
        s.measure(|| ());"#;
    refused_body(body).says("forked");
}

#[test]
fn two_scenarios_cannot_share_a_name() {
    let project = Project::with_suite(&SOUND.repeat(2));
    refused(&project).says(r#"duplicate scenario name "sound""#);
    let asked = Executable::of(&project).run(&["--check-perf=1", "run", "sound"]);
    asked.exits(2).says("duplicate scenario name");
}

#[test]
fn a_name_cannot_be_empty() {
    refused(&Project::with_suite(&SOUND.replace("sound", ""))).says("empty name");
}

#[test]
fn a_name_cannot_hold_a_nul() {
    refused(&Project::with_suite(&SOUND.replace("sound", "a\\0b"))).says("holds a NUL");
}

#[test]
fn the_allocators_prefix_is_reserved() {
    let project = Project::with_suite(r#".scenario("a", |s| s.measure(|| count!("alloc.mine")))"#);
    refused(&project).says("the prefix `alloc.` is reserved");
}

#[test]
fn a_missing_allocator_is_not_a_row_of_zeros() {
    let project = with_source(&suite(SOUND).replace("#[global_allocator]", ""));
    refused(&project).says("the counting allocator is not installed");
    let asked = Executable::of(&project).run(&["--check-perf=1", "run", "sound"]);
    asked.exits(2).says("#[global_allocator]");
}

#[test]
fn each_of_the_four_entry_points_is_proved() {
    // A wrapper that goes round the counting allocator for the entry point named in `BYPASS`.
    let wrapper = r#"
        use std::alloc::*;
        struct Wrapper;
        #[global_allocator]
        static WRAPPER: Wrapper = Wrapper;
        static BYPASS: std::sync::OnceLock<String> = std::sync::OnceLock::new();
        fn way(entry: &str) -> &'static dyn GlobalAlloc {
            if BYPASS.get().is_some_and(|name| name == entry) { &System } else { &ALLOCATOR }
        }
        unsafe impl GlobalAlloc for Wrapper {
            unsafe fn alloc(&self, l: Layout) -> *mut u8 { unsafe { way("alloc").alloc(l) } }
            unsafe fn alloc_zeroed(&self, l: Layout) -> *mut u8 { unsafe { way("alloc_zeroed").alloc_zeroed(l) } }
            unsafe fn realloc(&self, p: *mut u8, l: Layout, n: usize) -> *mut u8 { unsafe { way("realloc").realloc(p, l, n) } }
            unsafe fn dealloc(&self, p: *mut u8, l: Layout) { unsafe { way("dealloc").dealloc(p, l) } }
        }"#;
    let source = suite(SOUND).replace("#[global_allocator]", "").replace(
        "Suite::new()",
        r#"BYPASS.set(std::env::var("BYPASS").unwrap()); Suite::new()"#,
    );
    let project = with_source(&(source + wrapper));
    let check = |entry| Run::of(project.command(crate::project::BINARY).env("BYPASS", entry));
    check("none").exits(1).says("empty-baseline");
    for entry in ["alloc", "alloc_zeroed", "realloc", "dealloc"] {
        check(entry)
            .exits(2)
            .says(&format!("allocator's `{entry}` was not counted"));
    }
}

#[test]
fn a_newer_command_is_answered_in_version_1_and_an_unknown_request_is_refused() {
    let suite = Executable::of(&Project::with_suite(SOUND));
    let listed = reply(&suite.run(&["--check-perf=7", "list"]).exits(0));
    assert_eq!(listed["protocol"], 1);
    assert_eq!(listed["scenarios"], serde_json::json!(["sound"]));
    for request in [
        "=0 list",
        "=x list",
        "=1",
        "=1 run",
        "=1 list more",
        "=1 other",
    ] {
        let request = format!("--check-perf{request}");
        let run = suite.run(&Vec::from_iter(request.split(' '))).exits(2);
        run.says("does not know this request");
    }
    suite
        .run(&["--check-perf=1", "run", "absent"])
        .exits(2)
        .says("has no scenario");
}
