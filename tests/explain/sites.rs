//! The sites of one tree.

use serde_json::json;

use crate::subject::{changes, explain, explain_json, run_in, subject};

#[test]
fn sites_are_lines_of_the_users_code_and_add_up_to_the_gates_totals() {
    let project = subject();
    let gate = run_in(&project, "", &["--emit", "measured.json"]).exits(1);
    assert!(gate.stderr.contains("Compiling subject"));
    let measured: serde_json::Value = serde_json::from_str(&project.read("measured.json")).unwrap();

    let explanation = explain_json(&project, &["work"]);
    assert_eq!(
        changes(&explanation, "alloc.count"),
        ["src/lib.rs:6 3", "src/lib.rs:4 1"]
    );
    assert_eq!(
        changes(&explanation, "alloc.bytes"),
        ["src/lib.rs:6 24", "src/lib.rs:4 100"]
    );
    assert_eq!(changes(&explanation, "rows"), ["src/lib.rs:7 3"]);
    assert_eq!(explanation["now"]["traced"], measured["scenarios"]["work"]);
    assert_eq!(
        [&explanation["version"], &explanation["exact"]],
        [&json!(1), &json!(true)]
    );

    let human = explain(&project, &["work"]).exits(0);
    insta::assert_snapshot!("sites", without_callees(&human.stdout));

    let gate = run_in(&project, "", &[]).exits(1);
    assert!(!gate.stderr.contains("Compiling"), "{}", gate.stderr);
}

/// How the standard library's functions are spelt is the compiler's business.
pub fn without_callees(report: &str) -> String {
    let lines = report.lines().filter(|line| !line.contains("  by "));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn threads_growth_frees_and_odd_scenarios_are_explained() {
    let project = subject();
    project.set_suite(
        r#"
.scenario("grow", |s| { s.measure(|| {
    let mut bytes = black_box(Vec::<u8>::with_capacity(8));
    bytes.reserve_exact(40);
    drop(black_box(bytes));
    black_box(());
}); })
.scenario("thread", |s| { s.measure(|| std::thread::spawn(subject::work).join().unwrap()); })
.scenario("ignored", |s| { s.ignore("alloc.bytes"); s.ignore("rows"); s.measure(subject::work); })
.scenario("idle \u{1b}[2J", |s| { s.measure(|| count!("bell\u{7}", 0_u8)); })"#,
    );

    let grow = explain_json(&project, &["grow"]);
    assert_eq!(
        changes(&grow, "alloc.reallocs"),
        ["benches/counters.rs:13 1"]
    );
    assert_eq!(changes(&grow, "alloc.frees"), ["benches/counters.rs:14 1"]);
    assert_eq!(
        changes(&grow, "alloc.bytes"),
        ["benches/counters.rs:13 32", "benches/counters.rs:12 8"]
    );
    let callee = &grow["sites"][0]["callees"][0]["now"];
    assert!(
        callee["function"]
            .as_str()
            .unwrap()
            .ends_with("::reserve_exact"),
        "{callee}"
    );

    let thread = explain_json(&project, &["thread"]);
    assert!(
        changes(&thread, "alloc.count").contains(&"src/lib.rs:6 3".to_owned()),
        "{thread}"
    );

    let ignored = explain_json(&project, &["ignored"]);
    assert_eq!(changes(&ignored, "alloc.count").len(), 2);
    assert!(changes(&ignored, "alloc.bytes").is_empty() && changes(&ignored, "rows").is_empty());

    let idle = explain(&project, &["idle \u{1b}[2J"])
        .exits(0)
        .says("Nothing is allocated");
    idle.says(r"idle \u{1b}[2J: 1 site")
        .says(r"bell\u{7}")
        .says("0  benches/counters.rs:19");
}

#[test]
#[ignore = "builds for ten seconds or more"]
fn a_long_list_is_folded_into_a_row_that_keeps_the_sum() {
    let project = subject();
    let lines: String = (1..=23)
        .map(|size| format!("std::mem::forget(std::hint::black_box(Box::new([0_u8; {size}])));\n"))
        .collect();
    project.write("src/lib.rs", &format!("pub fn work() {{\n{lines}}}\n"));

    let folded = explain(&project, &["work"]).exits(0);
    folded
        .says("3         0      0      6  3 more sites (see --all)")
        .says("276  total");
    let all = explain(&project, &["work", "--all"]).exits(0).stdout;
    assert_eq!(all.matches("src/lib.rs:").count(), 23);
}

#[test]
#[ignore = "builds for ten seconds or more"]
fn totals_that_are_not_the_gates_are_called_so_and_exit_1() {
    let project = subject();
    project.set_suite(
        r#".scenario("differs", |s| {
            let traced = std::env::args().any(|argument| argument == "trace");
            s.measure(|| count!("n", 5 + u8::from(traced)));
        })
        // Only its second run is different, so the first and the trace agree.
        .scenario("varies", |s| {
            let runs = std::fs::read("runs").unwrap_or_default();
            std::fs::write("runs", [&runs[..], b"x"].concat()).unwrap();
            s.measure(|| count!("n", u8::from(runs.len() == 1)));
        })"#,
    );
    let differs = explain(&project, &["differs"])
        .exits(1)
        .says("these totals are not the gate's");
    differs.says("n: the gate measures 5, the trace 6");
    let json = explain(&project, &["differs", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(json["exact"], false);
    explain(&project, &["varies"]).exits(1).says("n: unstable");
}

#[test]
#[ignore = "builds for ten seconds or more"]
fn a_build_without_file_names_is_pointed_out() {
    let project = subject();
    project.write(
        ".cargo/config.toml",
        "build.rustflags = ['-Cstrip=debuginfo']\n",
    );
    let run = explain(&project, &["work"])
        .exits(0)
        .says("No stack has a frame in your code");
    run.says("124  (no frame in your code)")
        .says("3  src/lib.rs:7");
}
