//! `--only`, `--shard`, and joining the parts.

use crate::counts::{BASELINE, measurement};
use crate::project::Project;

const ALL: &str = "draw/a.n=1 draw/b.n=1 parse/a.n=1 parse/b.n=1";

#[test]
fn only_selects_in_baseline_and_measurement_and_marks_the_verdict() {
    let project = Project::accepted(ALL);
    let measured = "draw/a.n=1 draw/b.n=1 parse/a.n=9 new.n=1";
    assert_eq!(
        project
            .check(measured, &["--only", "draw/*", "--format", "json"])
            .exits(0)
            .json()["partial"],
        true
    );
    project
        .check(measured, &["--only", "draw/*"])
        .says("(partial)");
    assert_eq!(
        project.findings(measured, &["--only", "parse/b", "--only", "new"]),
        "missing-key new, orphan-key parse/b"
    );
}

#[test]
fn a_selection_of_nothing_is_an_error() {
    let project = Project::accepted(ALL);
    project
        .check(ALL, &["--only", "drwa/*"])
        .exits(2)
        .says("matches no scenario");
    project
        .check(ALL, &["--shard", "5/5"])
        .exits(2)
        .says("fewer shards");
}

#[test]
fn a_partial_update_touches_only_what_is_selected() {
    let project = Project::accepted("a.n=1 b.n=1 c.n=1");
    project.update("a.n=2 b.n=2", &["--only", "a"]).exits(0);
    assert_eq!(project.json(BASELINE), measurement("a.n=2 b.n=1 c.n=1"));
}

#[test]
fn joined_shards_pass_and_a_lost_or_repeated_one_does_not() {
    let project = Project::accepted(ALL);
    for index in 1..=3 {
        project
            .check(
                ALL,
                &[
                    "--shard",
                    &format!("{index}/3"),
                    "--emit",
                    &format!("parts/{index}.json"),
                ],
            )
            .exits(0);
    }
    assert_eq!(
        project
            .check_perf(&["--from", "parts", "--format", "json"])
            .exits(0)
            .json()["partial"],
        false
    );
    let lost = project.check_perf(&[
        "--from",
        "parts/1.json",
        "--from",
        "parts/3.json",
        "--format",
        "json",
    ]);
    assert_eq!(lost.summary(), "orphan-key draw/b");
    project
        .check_perf(&["--from", "parts", "--from", "parts/2.json"])
        .exits(2)
        .says("\"draw/b\" is in both");
    project
        .check_perf(&["--from", "baselines"])
        .exits(2)
        .says("nothing was measured");
}

#[test]
fn list_names_the_selected_scenarios_in_natural_order_and_needs_no_baseline() {
    let (project, words) = (Project::new(), "b.n=1 a/10.n=1 a/9.n=1");
    let list = |flags: &[&str]| {
        project.untouched_by(|project| project.check(words, &[&["--list"], flags].concat()))
    };
    assert_eq!(list(&[]).exits(0).stdout, "a/9\na/10\nb\n");
    assert_eq!(
        list(&["--only", "a/*", "--format", "json"]).json()["scenarios"],
        serde_json::json!(["a/9", "a/10"])
    );
    list(&["--only", "z*"]).exits(2).says("matches no scenario");
    project.update(words, &[]).exits(0);
    assert_eq!(list(&["--shard", "2/2"]).stdout, "a/9\n");
}
