//! `at_most`: a counter that varies, held to a ceiling.

use crate::fixture::{UPDATE, findings};
use crate::project::{BINARY, Project, Run};

/// Allocates as often as the variable `BOXES` says, under the ceiling in `CEILING`.
const SUITE: &str = r#".scenario("a", |s| {
    let [boxes, ceiling] = ["BOXES", "CEILING"].map(|name| std::env::var(name).unwrap().parse().unwrap());
    s.at_most("alloc.count", ceiling).at_most("retries", 3);
    s.ignore("alloc.bytes").ignore("alloc.frees").ignore("io.reads");
    s.measure(|| (0..boxes).for_each(|n| { if n > 500 { count!("retries") } drop(black_box(Box::new(n))) }));
})"#;

fn run(project: &Project, boxes: u64, ceiling: u64, arguments: &[&str]) -> Run {
    let numbers = [
        ("BOXES", boxes.to_string()),
        ("CEILING", ceiling.to_string()),
    ];
    Run::of(project.command(BINARY).args(arguments).envs(numbers))
}

#[test]
fn a_count_passes_up_to_its_ceiling_and_no_reason_accepts_one_above() {
    let project = Project::with_suite(SUITE);
    run(&project, 160, 200, &UPDATE).exits(0);
    let baseline = project.read(".perf-baseline.json");
    assert!(
        baseline.contains(r#""alloc.count.at_most": 200"#)
            && !baseline.contains(r#""alloc.count""#)
    );
    assert!(baseline.contains(r#""retries.at_most": 3"#));
    run(&project, 200, 200, &[]).exits(0);

    let json = ["--format", "json"];
    let breach = run(
        &project,
        201,
        200,
        &[&json[..], &["--emit", "m.json"]].concat(),
    )
    .exits(1);
    assert_eq!(findings(&breach), ["regression a alloc.count.at_most"]);
    assert_eq!(breach.json()["findings"][0]["ceiling"], 200);
    let before = project.files();
    for source in [&[][..], &["--from", "m.json"]] {
        run(&project, 201, 200, &[&UPDATE[..], source].concat())
            .exits(1)
            .says("measured 201, above its ceiling of 200")
            .says("raise the scenario's `at_most`");
    }
    run(&project, 201, 200, &["propose", "--reason", "more"]).exits(1);
    assert_eq!(project.files(), before);

    // The counter equals the baseline here, and only the mark shows the breach.
    let lowered = run(&project, 200, 100, &json).exits(1);
    assert_eq!(findings(&lowered), ["regression a alloc.count.at_most"]);
    run(&project, 201, 300, &[])
        .exits(1)
        .says("baseline 200, measured 300");
    run(&project, 201, 300, &UPDATE).exits(0);
}

#[test]
fn the_line_that_an_unstable_report_offers_cures_it() {
    let project = Project::with_suite(
        r#".scenario("a", |s| {
            let runs = std::fs::read("runs").unwrap_or_default();
            std::fs::write("runs", [&runs[..], b"."].concat()).unwrap();
            s.measure(|| count!("n", 160 + runs.len() % 4));
        })"#,
    );
    let offer = "[scenario.\"a\"]\n  at_most.\"n\" = 180\n";
    project.check_perf(&UPDATE).exits(1).says(offer);
    project.write("check-perf.toml", offer);
    assert_eq!(project.accept()["a"]["n.at_most"], 180);
}

#[test]
fn a_ceiling_on_no_counter_or_on_an_ignored_one_is_an_error() {
    let project = Project::with_suite(
        r#".scenario("slip", |s| s.at_most("aloc.count", 1).measure(|| ()))
           .scenario("both", |s| s.at_most("alloc.count", 1).ignore("alloc.count").measure(|| ()))"#,
    );
    project
        .check_perf(&["--only", "slip"])
        .exits(2)
        .says(r#"sets a ceiling on "aloc.count""#);
    project
        .check_perf(&["--only", "both"])
        .exits(2)
        .says("Remove one of the two");
}

#[cfg(target_os = "linux")]
#[test]
fn a_ceiling_that_no_baseline_checks_is_an_error() {
    let project =
        Project::with_suite(r#".scenario("a", |s| s.at_most("io.writes", 1).measure(|| ()))"#);
    let as_tests = ["bench", "--bench", "counters"];
    Run::of(
        project
            .command("cargo")
            .args(as_tests)
            .env("CHECK_PERF_EMIT_DIR", "parts"),
    )
    .exits(0);
    for source in [
        &["--emit", "m.json"],
        &["--from", "m.json"],
        &["--from", "parts"],
    ] {
        project
            .check_perf(&[&UPDATE[..], source].concat())
            .exits(2)
            .says("`io` is not collected");
    }
    project.edit("m.json", env!("CHECK_PERF_TARGET"), "aarch64-apple-darwin");
    project
        .check_perf(&[&UPDATE[..], &["--from", "m.json"]].concat())
        .exits(0);

    project.write(
        "check-perf.toml",
        "[[suite]]\nbaseline = 'io'\ncollect = ['io']",
    );
    project.check_perf(&[]).exits(0);
    project.write("check-perf.toml", "collect = ['io']");
    assert_eq!(project.accept()["a"]["io.writes.at_most"], 1);
}
