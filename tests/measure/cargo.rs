//! A suite under `cargo bench`, `cargo test` and nextest.

use crate::project::{Project, Run};
use crate::suite::Executable;

/// The first two would differ if they shared a process.
const SCENARIOS: &str = r#"
    .scenario("table/first", |s| { s.measure(|| subject::TABLE.len()); })
    .scenario("table/second", |s| { s.measure(|| { count!("rows", 12); subject::TABLE.len() }); })
    .scenario("-odd name\n", |s| { print!("chatter"); s.measure(|| ()); })"#;

const FAULTY: &str = r#"
    .scenario("panics", |s| { println!("so far"); panic!("wrong output") })
    .scenario("idle", |s| ())
    .scenario("exits", |s| { s.measure(|| ()); std::process::exit(0) })"#;

fn project(more: &str) -> Project {
    let project = Project::with_suite(&format!("{SCENARIOS}{more}"));
    let table = "pub static TABLE: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| vec![1; 64]);";
    project.write("src/lib.rs", table);
    project
}

fn cargo(project: &Project, line: &str) -> Run {
    Run::of(project.command("cargo").args(line.split(' ')))
}

#[test]
fn cargo_bench_prints_each_scenarios_counters_from_a_fresh_process() {
    let run = cargo(&project(""), "bench --bench counters table").exits(0);
    let expected = "
running 2 tests
test table/first ... ok
    alloc.bytes                64
    alloc.count                 1
    alloc.frees                 0
    alloc.peak_bytes           64
    alloc.reallocs              0
test table/second ... ok
    alloc.bytes                64
    alloc.count                 1
    alloc.frees                 0
    alloc.peak_bytes           64
    alloc.reallocs              0
    rows                       12

test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 1 filtered out";
    assert_eq!(run.stdout.split_once("; finished").unwrap().0, expected);
}

#[test]
fn cargo_test_lists_filters_and_runs_the_scenarios() {
    let project = project("");
    let test = |flags: &str| cargo(&project, format!("test --all-targets {flags}").trim()).exits(0);
    let all = test("").says("test -odd name\\n ... ok").says("3 passed");
    assert!(!all.stdout.contains("chatter") && !all.stdout.contains("alloc."));
    test("-- --list").says("table/first: test\ntable/second: test\n-odd name\\n: test\n\n3 tests");
    test("table -- --skip first --test-threads=1")
        .says("test table/second ... ok")
        .says("1 passed");
    test("-- --ignored").says("3 filtered out");
    test("-- --nocapture").says("chatter\n");
    test("-- -q").says("\n...\n");
}

#[test]
fn a_failing_scenario_fails_the_tests_with_its_output_and_the_rest_still_run() {
    cargo(&project(FAULTY), "test --benches")
        .exits(101)
        .says("---- panics stdout ----\nso far\n")
        .says("wrong output")
        .says("error: scenario \"idle\" never called `measure`")
        .says("error: scenario \"exits\" did not end with exactly one result")
        .says("FAILED. 3 passed; 3 failed");
}

#[test]
fn a_suite_speaks_the_harness_s_other_formats_and_no_name_is_a_command_to_a_runner() {
    let named = r###".scenario("::error::<a>", |s| s.measure(|| ())).scenario("##[error]", |s| s.measure(|| count!("::n")))"###;
    let project = project(&format!("{named}{FAULTY}"));
    let suite = Executable::of(&project);
    let run = |flags: &str| suite.run(&Vec::from_iter(flags.split(' ')));
    let events = |run: Run| -> Vec<serde_json::Value> {
        let lines = run.stdout.lines();
        lines
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };

    let passed = events(run("-Z unstable-options --format json table").exits(0));
    let kinds = passed.iter().map(|event| event["event"].as_str().unwrap());
    assert!(kinds.eq(["started", "started", "ok", "started", "ok", "ok"]));
    assert_eq!(
        [&passed[0]["test_count"], &passed[5]["filtered_out"]],
        [2, 6]
    );
    let failed = events(run("--format=json panics").exits(101));
    assert!(
        failed[2]["stdout"]
            .as_str()
            .unwrap()
            .contains("wrong output")
    );
    assert_eq!(failed[3]["failed"], 1);
    assert_eq!(events(run("--list --format json").exits(0))[9]["tests"], 8);
    let junit = run("--format junit").exits(101).stdout;
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let count = |tag| {
        junit
            .descendants()
            .filter(|node| node.has_tag_name(tag))
            .count()
    };
    assert_eq!([count("testcase"), count("failure")], [8, 3]);

    for flags in ["--list", "--bench error", "--format json error"] {
        let text = run(flags).exits(0).stdout;
        let is_command = |line: &str| line.trim().starts_with("::") || line.contains("##[");
        assert!(
            text.contains("::error::") && !text.lines().any(is_command),
            "{text}"
        );
    }
    run("--exact \\::error::<a>").exits(0).says("1 passed");
}

#[test]
fn scenarios_run_as_tests_can_each_emit_a_measurement_that_the_gate_joins() {
    let project = project(
        r#".scenario("fickle", |s| s.measure(|| assert!(std::env::var_os("FAIL").is_none())))"#,
    );
    project
        .check_perf(&["--update", "--reason", "first"])
        .exits(0);
    let suite = Executable::of(&project);
    let tests = || {
        let mut command = project.command(&suite.0);
        command.env("CHECK_PERF_EMIT_DIR", "parts");
        command
    };
    // A second run replaces the files of the first.
    for _ in 0..2 {
        Run::of(&mut tests()).exits(0);
        project.check_perf(&["--from", "parts"]).exits(0);
    }
    Run::of(tests().env("FAIL", "1")).exits(101);
    project
        .check_perf(&["--from", "parts"])
        .exits(2)
        .says("scenario \"fickle\" failed when this measurement was taken");

    let unwritable = Run::of(tests().env("CHECK_PERF_EMIT_DIR", "Cargo.toml")).exits(101);
    unwritable
        .says("cannot write Cargo.toml")
        .says("CHECK_PERF_EMIT_DIR");
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_spreads_a_suite_over_partitions_and_a_lost_one_fails_the_gate() {
    let project = project("");
    project
        .check_perf(&["--update", "--reason", "first"])
        .exits(0);
    cargo(&project, "nextest list --benches --cargo-profile bench")
        .exits(0)
        .says("table/second");
    for (partition, verdict) in [("count:1/2", 1), ("count:2/2", 0)] {
        let mut nextest = project.command("cargo");
        nextest
            .args([
                "nextest",
                "run",
                "--cargo-profile",
                "bench",
                "--benches",
                "--partition",
                partition,
            ])
            .env("CHECK_PERF_EMIT_DIR", project.root.join("parts"));
        Run::of(&mut nextest).exits(0);
        project.check_perf(&["--from", "parts"]).exits(verdict);
    }
}

#[test]
fn the_manuals_example_is_a_working_suite() {
    let manual = include_str!("../../docs/scenarios.md");
    let example = manual
        .split("```")
        .find_map(|block| block.strip_prefix("rust"));
    let project = crate::suite::with_source(example.unwrap());
    let measured = crate::suite::measured(&project, &[]);
    assert_eq!(measured["parse/1k-lines"]["parse.bytes"], 5_000);
}
