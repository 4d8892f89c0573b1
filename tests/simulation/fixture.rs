//! Projects that collect every family, and ways to run them many times.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::Value;

use crate::project::{BINARY, Project, Run};

pub const EVERY_FAMILY: &str = "collect = [\"work\", \"io\", \"stack\", \"wait\"]\n";
pub const OF_STD: &str = include_str!("suites/std.rs");

pub fn with_source(source: &str, settings: &str) -> Project {
    let project = Project::with_suite("");
    project.write("benches/counters.rs", source);
    project.write("check-perf.toml", settings);
    project
}

/// Runs the command, which may download crates.
pub fn online(project: &Project, arguments: &[&str]) -> Run {
    Run::of(
        project
            .command(BINARY)
            .env_remove("CARGO_NET_OFFLINE")
            .args(arguments),
    )
}

/// What one check measures. It has no baseline to pass.
#[track_caller]
pub fn measured(project: &Project, arguments: &[&str]) -> Value {
    project
        .check_perf(&[&["--emit", "measured.json"], arguments].concat())
        .exits(1);
    serde_json::from_str::<Value>(&project.read("measured.json")).unwrap()["scenarios"].take()
}

/// Holds an accepted project to its baseline in 1,000 runs, or in `CHECK_PERF_TEST_RUNS`. Two run at once for each core, as each other's load.
pub fn assert_repeats_under_load(project: &Project) {
    let runs = std::env::var("CHECK_PERF_TEST_RUNS").map_or(1_000, |runs| runs.parse().unwrap());
    let (workers, next) = (
        2 * std::thread::available_parallelism().unwrap().get(),
        AtomicUsize::new(0),
    );
    let work = || {
        let checks = std::iter::from_fn(|| {
            (next.fetch_add(1, Relaxed) < runs).then(|| project.check_perf(&[]))
        });
        let failed = checks.filter(|run| run.code != Some(0));
        Vec::from_iter(failed.map(|run| run.stdout + &run.stderr))
    };
    let failures = std::thread::scope(|scope| {
        let workers = Vec::from_iter((0..workers).map(|_| scope.spawn(work)));
        BTreeSet::from_iter(
            workers
                .into_iter()
                .flat_map(|worker| worker.join().unwrap()),
        )
    });
    assert!(
        failures.is_empty(),
        "{}",
        Vec::from_iter(failures).join("\n")
    );
}
