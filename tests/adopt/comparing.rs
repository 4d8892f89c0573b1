//! Comparing commits of a crate that has no settings and no baseline.

use crate::fixture::{CRITERION, criterion, with_bench, with_program};
use crate::project::{BINARY, CHECKOUT, Project, Run, assert_rose};

const SLOW: [&str; 2] = [
    "bytes.push(index as u8);",
    "bytes.push(bytes.iter().fold(0, |sum, byte| sum ^ byte));",
];

fn make_quadratic(project: &Project) {
    project.edit("src/lib.rs", SLOW[0], SLOW[1]);
}

#[test]
#[ignore = "builds criterion four times"]
fn diff_bisect_explain_and_time_need_no_file_and_write_none() {
    let body = r#"c.bench_function("work", |b| b.iter(|| work(300)));
        c.bench_function("other", |b| b.iter(|| vec![1u8; 10]));"#;
    let project = with_bench(CRITERION, &criterion(body));
    project.commit("first");
    project.check_perf(&["diff", "main"]).exits(0);
    project.git(&["checkout", "-q", "-b", "topic"]);
    make_quadratic(&project);
    project.commit("the culprit");
    project.write("README.md", "");
    project.commit("last");

    let report = project.report(&["diff", "main"]).exits(1).json();
    assert_rose(&report, "b/work", "work.steps", 10);
    assert!(!report["findings"].to_string().contains("b/other"));
    project
        .check_perf(&["explain", "b/work", "--base", "main"])
        .exits(0)
        .says("src/lib.rs:5");
    project
        .check_perf(&["bisect", "b/work", "main"])
        .says("the culprit");
    project
        .check_perf(&["diff", "main", "--time"])
        .exits(1)
        .says("slower");
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    project.edit(
        "benches/b.rs",
        "vec![1u8; 10]",
        "assert!(work(1).is_empty())",
    );
    project.git(&["checkout", "-q", "main", "--", "src/lib.rs"]);
    project
        .check_perf(&["diff", "main"])
        .exits(2)
        .says("b/other");
}

#[test]
#[ignore = "builds for a quarter of a minute or more"]
fn a_commit_without_settings_is_measured_by_todays() {
    let project = with_program();
    project.commit("first");
    project.write("input.txt", &"x".repeat(300));
    project.write(
        "check-perf.toml",
        "[[suite]]\nbin = 'tool'\nrun = [{ name = 'a', args = ['0'], stdin = 'input.txt' }]\n\n\
         [[suite]]\ntests = ['it']\nonly = ['chosen::plain']",
    );
    project.check_perf(&["diff", "main"]).exits(0);
    make_quadratic(&project);
    let report = project.report(&["diff", "main", "--time"]).exits(1).json();
    assert_rose(&report, "tool/a", "work.steps", 10);
    assert_rose(&report, "it/chosen::plain", "work.steps", 10);
    for name in ["tool/a", "it/chosen::plain"] {
        project
            .check_perf(&["explain", name, "--base", "main"])
            .exits(0)
            .says("src/lib.rs:5");
    }
    project.git(&["checkout", "-q", "-b", "topic"]);
    project.commit("the culprit");
    let found = project.check_perf(&["bisect", "tool/a", "main"]);
    found.exits(0).says("the culprit");
}

#[test]
fn shards_join_and_the_actions_summary_has_the_line() {
    let project = with_program();
    let settings = "[[suite]]\ntests = ['it']\nonly = ['chosen::p*']";
    project.write("check-perf.toml", settings);
    project.accept();
    project.commit("first");
    for (shard, part) in [("1/2", "../parts/1.json"), ("2/2", "../parts/2.json")] {
        project.write(part, "");
        project
            .check_perf(&["--shard", shard, "--emit", part])
            .exits(0);
    }
    let joined = project.check_perf(&["--from", "../parts"]);
    joined.exits(0).says("2 scenarios");

    make_quadratic(&project);
    let mut action = project.command("bash");
    let outside = project.root.with_file_name("");
    let path = std::env::var("PATH").unwrap();
    action
        .args([&format!("{CHECKOUT}/scripts/action"), "check"])
        .env(
            "PATH",
            format!("{}:{path}", BINARY.rsplit_once('/').unwrap().0),
        )
        .envs([("INPUT_BASE", "main"), ("GITHUB_OUTPUT", "../output")])
        .env("GITHUB_STEP_SUMMARY", "../summary")
        .envs([
            ("RUNNER_TEMP", &outside),
            ("GITHUB_WORKSPACE", &project.root),
        ]);
    Run::of(&mut action).exits(1);
    let summary = project.read("../summary");
    assert!(summary.contains("src/lib.rs:5"), "{summary}");
}

#[test]
#[ignore = "builds criterion twice"]
fn a_benchmark_that_was_made_cheaper_is_a_changed_suite_and_a_comment_in_it_is_not() {
    let project = with_bench(
        CRITERION,
        &criterion(r#"c.bench_function("work", |b| b.iter(|| work(300)));"#),
    );
    project.check_perf(&["init"]).exits(0);
    project.accept();
    project.commit("first");
    project.edit("benches/b.rs", "fn all", "/// Every benchmark.\nfn all");
    project.check_perf(&["--base", "HEAD"]).exits(0);

    let earlier = project.read("src/lib.rs");
    make_quadratic(&project);
    project.write("benches/b/old.rs", &earlier);
    project.edit(
        "benches/b.rs",
        "use subject::work;",
        "#[path = \"b/old.rs\"]\nmod old;\nuse old::work;",
    );
    project
        .check_perf(&["--base", "HEAD"])
        .exits(1)
        .says("suite-changed")
        .says("b/work");
}
