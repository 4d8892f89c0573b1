//! What users have written and stored keeps working. `released/` holds a project as each release
//! left it. Add a folder for a new release, and never edit an old one.

use crate::counts::{UPDATE, entry, today};
use crate::project::{self, CHECKOUT, Project};

fn released(version: &str) -> Project {
    let project = Project::new();
    project
        .bash(&format!(
            "cp -R '{CHECKOUT}/tests/gate/released/{version}/.' ."
        ))
        .exits(0);
    project.write("Cargo.toml", &project::manifest(&project::package_name()));
    project.write("src/lib.rs", "");
    project
}

#[test]
fn a_suite_written_for_0_1_gives_the_counts_that_0_1_accepted() {
    released("0.1")
        .untouched_by(|project| project.check_perf(&[]))
        .exits(0)
        .says("in 4 scenarios");
}

#[test]
fn the_files_of_0_1_open_whole_and_can_be_built_on() {
    let project = released("0.1");
    let log = project.check_perf(&["log"]).exits(0);
    log.says("| first counts")
        .says("| a second row")
        .says("retired on 2026-12-25 by parser team: The format is gone.")
        .says("from an agent");
    project
        .check_perf(&["--from", "wasm.json"])
        .exits(0)
        .says("baselines/wasm.json");

    let old = project.files();
    project.write(
        "baselines/retired.toml",
        &(project.read("baselines/retired.toml") + &entry("command/rows", &today())),
    );
    project.replace("rows.json", "command/rows", "command/renamed");
    project
        .check_perf(&[&UPDATE[..], &["--retire", "command/rows"]].concat())
        .exits(0);
    project.check_perf(&[]).exits(0);
    let reviews = old
        .iter()
        .filter(|(path, _)| path.starts_with(project.root.join("baselines/reviews")));
    assert_eq!(
        reviews
            .filter(|review| project.files().contains(review))
            .count(),
        4
    );
}

#[test]
fn the_json_report_of_0_1_keeps_its_fields() {
    let project = released("0.1");
    project.replace("wasm.json", "7", "8");
    let (old, new) = (
        project.json("report.json"),
        project
            .check_perf(&["--from", "wasm.json", "--format", "json"])
            .exits(1)
            .json(),
    );
    for (old, new) in [(&old, &new), (&old["findings"][0], &new["findings"][0])] {
        for (key, value) in old
            .as_object()
            .unwrap()
            .iter()
            .filter(|(key, _)| *key != "findings")
        {
            assert_eq!(&new[key], value, "{key}");
        }
    }
}

/// The project of 0.1.1. Its proposal is stored apart, since git ignores the folder that it waits in.
fn with_the_proposal_of_0_1_1() -> Project {
    let project = released("0.1.1");
    project.write(".check-perf/proposal.json", &project.read("proposal.json"));
    project
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[ignore = "needs Rust 1.95, since steps depend on the compiler"]
fn a_suite_written_for_0_1_1_gives_the_counts_that_0_1_1_accepted() {
    let project = released("0.1.1");
    let check = |project: &Project| project.bash("env -u TZ check-perf --format json");
    let report = project.untouched_by(check).json();
    let findings = report["findings"].as_array().unwrap();
    assert!(
        findings
            .iter()
            .all(|found| found["counter"] == "work.bulk_bytes"),
        "{report:#}"
    );
    let fields = report["environment_changes"]
        .as_array()
        .into_iter()
        .flatten();
    assert_eq!(
        fields.filter(|drift| drift["field"] == "method").count(),
        usize::from(!findings.is_empty())
    );

    let settings = project.read("check-perf.toml");
    project.write("check-perf.toml", &format!("optimise = true\n{settings}"));
    project.untouched_by(check).exits(0);
}

#[test]
fn the_files_of_0_1_1_open_whole() {
    let project = with_the_proposal_of_0_1_1();
    let log = project.check_perf(&["log", "--format", "json"]).exits(0);
    let mut then = project.json("log.json");
    for review in then["reviews"].as_array_mut().unwrap() {
        review.as_object_mut().unwrap().remove("commit");
    }
    assert_eq!(log.json(), then);
    project
        .check_perf(&["log"])
        .says("| Proposed-by: test <test@example.com>, from an agent")
        .says("renamed from lines");

    project
        .check_perf(&["--from", "measured.json"])
        .exits(0)
        .says("in 7 scenarios");
    let report = project.check_perf(&["--from", "proposed.json", "--format", "json"]);
    let (then, now) = (project.json("report.json"), report.exits(1).json());
    for field in ["version", "verdict", "partial", "findings", "proposal"] {
        assert_eq!(now[field], then[field], "{field}");
    }

    let mut measured = project.json("measured.json");
    measured["scenarios"]["tz"]["zones"] = 1.into();
    measured["scenarios"]["sum/1600"]["work.steps"] = 999_999.into();
    measured["machine"]["cores"] = 64.into();
    project
        .feed(&measured, &[])
        .exits(1)
        .says("The counts of tz were seen to change with TZ")
        .says("the number of cores was 2, and is 64")
        .says("declared linear, but fits");
    project.write("baselines/reviews/20261231T150830Z-6c220893.machine", "{");
    project
        .feed(&measured, &[])
        .exits(1)
        .says("it only explains findings");
}

#[test]
fn the_files_of_0_1_1_can_be_built_on() {
    let project = with_the_proposal_of_0_1_1();
    project.commit("as released");
    let mut measured = project.json("proposed.json");
    measured.as_object_mut().unwrap().remove("commit");
    project.write("../proposed.json", &measured.to_string());
    let from = ["--from", "../proposed.json"];
    project
        .check_perf(&[&["accept"], &from[..]].concat())
        .exits(0)
        .says("accepted: 1 scenario");
    project
        .check_perf(&[&["--base", "HEAD"], &from[..]].concat())
        .exits(0)
        .says("A third row.");
    project
        .check_perf(&["log", "lines"])
        .says("rows: 1 -> 2")
        .says("rows: 2 -> 3");
    assert_eq!(project.git(&["diff", "--stat", "baselines"]), "");
}
