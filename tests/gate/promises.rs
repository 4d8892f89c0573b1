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
