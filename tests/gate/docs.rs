//! The docs' commands and examples, run.

use std::path::{Path, PathBuf};

use crate::counts::{BASELINE, UPDATE, today};
pub use crate::project::manual::blocks;
use crate::project::manual::calls;
use crate::project::{CHECKOUT, Project, Run};

fn with_a_suite() -> Project {
    let project = Project::with_suite(
        r#".scenario("parse/1k-rows", |s| drop(s.measure(|| "name,42\n".repeat(1_000))))"#,
    );
    project.check_perf(&UPDATE).exits(0);
    project
}

#[test]
fn the_manual_s_calls_run() {
    let project = with_a_suite();
    project
        .feed(
            &crate::counts::measurement("parse/legacy.n=1"),
            &[&UPDATE[..], &["--only", "parse/legacy"]].concat(),
        )
        .exits(0);
    project.write(
        "baselines/retired.toml",
        &blocks("docs/command.md", "toml")[0].replace("2026-12-25", &today()),
    );
    project.commit("start");
    project.git(&["tag", "v0.1.0"]);
    // Until the page retires it, the legacy scenario is a finding.
    let mut expected = 1;
    for page in ["command", "settings", "teams", "ci"] {
        for call in calls(&format!("docs/{page}.md"))
            .iter()
            .filter(|call| !call.contains("--from parts"))
        {
            expected *= i32::from(!call.contains("--retire"));
            project.bash(call).exits(expected);
        }
    }
    assert_eq!(expected, 0);
}

#[test]
fn the_manual_s_report_and_rename_are_real() {
    let project = Project::accepted(
        "parse.calls=200 parse.rows=10 draw/9.calls=10 draw/10.calls=10 load.reads=4",
    );
    project
        .check(
            "parse.calls=300 parse.rows=9 draw/9.calls=11 draw/10.calls=11 load.reads=3",
            &[],
        )
        .says(&blocks("docs/command.md", "text")[0]);

    let project = Project::accepted("insert/1.n=1 insert/2.n=2");
    project.write(
        "m.json",
        &crate::counts::measurement("build/1.n=1 build/2.n=2").to_string(),
    );
    let calls = blocks("docs/command.md", "console");
    let rename = calls.iter().find(|call| call.contains("--rename")).unwrap();
    project
        .bash(&format!("{} --from m.json", rename[2..].trim()))
        .exits(0)
        .says("insert/2 -> build/2");
}

#[test]
fn the_example_files_are_read_and_give_the_example_report() {
    let [baseline, measurement, review, report] = &blocks("docs/formats.md", "json")[..] else {
        panic!("four examples")
    };
    let [baseline_json, measurement, report] = [baseline, measurement, report]
        .map(|text| serde_json::from_str::<serde_json::Value>(text).unwrap());
    let project = Project::new();
    project.feed(&baseline_json, &UPDATE).exits(0);
    assert_eq!(&project.read(BASELINE), baseline);
    for settings in blocks("docs/settings.md", "toml") {
        project.write("check-perf.toml", &settings);
        assert_eq!(
            project
                .feed(&measurement, &["--format", "json"])
                .exits(1)
                .json(),
            report
        );
    }
    project.write("baselines/reviews/example.json", review);
    project
        .check_perf(&["log"])
        .exits(0)
        .says("alloc.count: 1 -> 2 (+1)");
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = std::fs::read_dir(Path::new(CHECKOUT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for page in
        pages.chain(["README.md", "CHANGELOG.md"].map(|name| PathBuf::from(CHECKOUT).join(name)))
    {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.contains("://"))
        {
            let (path, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if path.is_empty() {
                page.clone()
            } else {
                page.with_file_name(path)
            };
            let slug = |line: &str| {
                line.trim_start_matches('#')
                    .trim()
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(
                        |letter: char| !letter.is_alphanumeric() && !"-_".contains(letter),
                        "",
                    )
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_heading()),
                "{}: {link}",
                page.display()
            );
        }
    }
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_the_workflows() {
    let lint = |workflow: &str| {
        Run::with_input(
            Project::new()
                .command("actionlint")
                .current_dir(CHECKOUT)
                .arg("-"),
            workflow,
        )
    };
    let mut workflows = blocks("docs/ci.md", "yaml");
    workflows.retain(|block| block.contains("runs-on"));
    assert_eq!(workflows.len(), 2);
    for workflow in workflows {
        lint(&workflow).exits(0);
        lint(&workflow.replace("runs-on", "run-on")).exits(1);
    }
}

#[test]
#[ignore = "needs nextest"]
fn nextest_s_partitions_join_and_a_lost_one_fails() {
    let project = with_a_suite();
    project.replace(
        "benches/counters.rs",
        ".run()",
        ".scenario(\"second\", |s| drop(s.measure(|| String::from(\"a\")))).run()",
    );
    project.check_perf(&UPDATE).exits(0);
    let script = blocks("docs/ci.md", "sh").pop().unwrap();
    project
        .bash(&format!("set -e\n{script}"))
        .exits(0)
        .says("2 scenarios");
    project
        .bash(&format!(
            "rm -r parts\n{}",
            script.replace("count:2/2", "count:1/2")
        ))
        .exits(1)
        .says("orphan-key");
}
