//! The table in `docs/repeatability.md`: what is exact stays so, and what is not is `unstable`.
//!
//! No test waits for a race to show, since it might not. `CHECK_PERF_TEST_RUNS` sets how often an
//! exact scenario is repeated.

use serde_json::{Value, json};

use crate::project::Project;
use crate::suite::{Executable, allocator, append, with_source};

/// Holds every scenario outside `racy/` to one result, and its `work` counter to `work`.
#[track_caller]
fn are_exact(suite: &Executable, work: &Value) -> Value {
    let runs = std::env::var("CHECK_PERF_TEST_RUNS").map_or(10, |runs| runs.parse().unwrap());
    let listed = suite.ask(&["list"]);
    let names = listed["scenarios"].as_array().unwrap().iter();
    let mut all = json!({});
    for name in names.map(|name| name.as_str().unwrap()) {
        if !name.starts_with("racy/") {
            let runs = if name == "thousands" {
                2 + runs / 10
            } else {
                runs
            };
            all[name] = suite.exact(name, runs);
            assert_eq!(all[name]["work"], work[name], "{name}");
        }
    }
    all
}

#[test]
#[cfg(target_os = "linux")]
fn stds_threads_and_channels_are_exact() {
    let suite = Executable::of(&with_source(include_str!("suites/threads.rs")));
    let work = json!({
        "joined": 4, "scope/joined": 4, "scope/unjoined": 4, "scope/in-the-set-up": 1, "detached": 1,
        "destructors/joined": 1, "destructors/scope": 1, "thousands": 3_000,
        "channel/polled": 19_900,
    });
    let all = are_exact(&suite, &work);
    for name in [
        "joined",
        "scope/unjoined",
        "detached",
        "destructors/scope",
        "thousands",
    ] {
        assert_eq!(all[name]["alloc.frees"], all[name]["alloc.count"], "{name}");
    }
    assert_eq!(all["scope/in-the-set-up"]["alloc.frees"], 10);
}

#[test]
#[cfg(target_os = "linux")]
fn a_thread_that_never_rests_does_not_hold_the_window_for_ever() {
    let counters = crate::suite::counters_of(
        "let started = std::sync::Arc::new(std::sync::Barrier::new(2));
        let told = started.clone();
        std::thread::spawn(move || { told.wait(); loop { std::hint::spin_loop() } });
        started.wait();
        s.measure(|| vec![1_u8; 3]);",
    );
    assert_eq!(counters, allocator(1, 0, 0, 3, 3));
}

#[test]
fn a_count_that_varies_is_unstable_and_the_likely_cause_is_named() {
    let project = Project::with_suite(
        r#".scenario("alone", |s| s.measure(|| count!("n", std::process::id())))
        .scenario("threads", |s| s.measure(|| {
            std::thread::spawn(|| count!("n", std::process::id())).join().unwrap()
        }))"#,
    );
    let update = |name| project.check_perf(&["--update", "--reason", "first", "--only", name]);
    update("alone").exits(1).says("unstable").says("hash order");
    update("threads").exits(1).says("unstable").says("channel");
    assert!(!project.exists(".perf-baseline.json"));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs crates.io and a C compiler"]
fn pools_runtimes_hashers_and_mimalloc_are_exact_or_unstable_as_documented() {
    let project = with_source(include_str!("suites/crates.rs"));
    let crates = r#"
        ahash = "=0.8.17"
        foldhash = "=0.2.0"
        getrandom = "=0.4.4"
        hashbrown = "=0.17.2"
        mimalloc = "=3.7.3"
        rayon = "=1.12.0"
        tokio = { version = "=1.55.0", features = ["rt-multi-thread"] }"#;
    append(&project, "Cargo.toml", crates);
    let suite = Executable::built_by(project.command("cargo").env_remove("CARGO_NET_OFFLINE"));
    let work = json!({
        "rayon/sum": 2_000, "rayon/one-thread": 2_000,
        "tokio/current-thread": 64, "tokio/multi-thread": 64,
    });
    let all = are_exact(&suite, &work);
    assert_eq!(all["mimalloc"], allocator(1, 1, 1, 1_000, 1_000));
    assert_eq!(all["rayon/sum"]["alloc.count"], 2_000);
    for name in ["racy/hashbrown", "racy/ahash", "racy/getrandom"] {
        let update = project.check_perf(&["--update", "--reason", "first", "--only", name]);
        update.exits(1).says("unstable").says("hash order");
    }
}
