//! A retirement takes both the flag and a dated entry.

use crate::counts::{BASELINE, entry, measurement, today};
use crate::project::Project;

const RETIRED: &str = "baselines/retired.toml";
const FLAG: [&str; 2] = ["--retire", "old"];

fn project() -> Project {
    Project::accepted("a.n=1 old.n=7")
}

#[test]
fn without_either_part_it_prints_the_entry_to_fill_in_and_the_command() {
    let project = project();
    for (flags, has_entry, lack) in [
        (
            &[][..],
            false,
            "\"old\": the flag is missing, and the entry is missing\n",
        ),
        (&FLAG, false, "\"old\": the entry is missing\n"),
        (&[], true, "\"old\": the flag is missing\n"),
    ] {
        project.write(
            RETIRED,
            &if has_entry {
                entry("old", &today())
            } else {
                entry("other", &today())
            },
        );
        let run = project
            .untouched_by(|project| project.update("a.n=2", flags))
            .exits(1);
        run.says(lack)
            .says("[[retired]]\n  scenario = \"old\"\n  date = 2")
            .says("check-perf --update --reason 'a test' --from - --retire old\n");
    }
}

#[test]
fn with_both_parts_the_scenario_leaves_and_the_review_keeps_the_entry() {
    let project = project();
    project.write(RETIRED, &entry("old", &today()));
    let report = project
        .update("a.n=1", &["--retire", "old", "--format", "json"])
        .exits(0)
        .json();
    let change = &project.json(report["review"].as_str().unwrap())["data"]["scenarios"]["old"];
    assert!(
        change["after"].is_null()
            && change["before"]["n"] == 7
            && change["retirement"]["reviewer"] == "the team",
        "{change}"
    );
    assert_eq!(project.json(BASELINE), measurement("a.n=1"));
    project.check("a.n=1", &[]).exits(0);

    assert_eq!(project.findings("a.n=1 old.n=7", &[]), "missing-key old");
    project.update("a.n=1 old.n=7", &[]).exits(0);
    project.check("a.n=1 old.n=7", &[]).exits(0);
}

#[test]
fn the_printed_entry_works_once_it_is_filled_in_and_not_before() {
    let project = project();
    project.write("m.json", &measurement("a.n=1").to_string());
    let report = project.check_perf(&["--from", "m.json"]).exits(1);
    let printed: Vec<&str> = report
        .stdout
        .lines()
        .skip_while(|line| !line.contains("[[retired]]"))
        .take(5)
        .collect();
    project.write(RETIRED, &printed.join("\n"));
    project
        .bash(&report.suggested_update())
        .exits(1)
        .says("`reviewer` is not filled in");
    project.replace(RETIRED, "\"\"", "\"filled in\"");
    project.bash(&report.suggested_update()).exits(0);
}

#[test]
fn a_date_out_of_range_or_with_two_readings_is_named() {
    let project = project();
    for (date, message) in [
        ("2999-01-01", "in the future"),
        ("2001-01-01", "before the scenario's last acceptance"),
        ("\"01/02/2026\"", "could be 2026-01-02 or 2026-02-01"),
    ] {
        project.write(RETIRED, &entry("old", date));
        project
            .untouched_by(|project| project.update("a.n=1", &FLAG))
            .exits(1)
            .says(message);
    }
    project.write(RETIRED, &entry("old", "01/02/2026"));
    project
        .untouched_by(|project| project.update("a.n=1", &FLAG))
        .exits(2)
        .says(RETIRED)
        .says("YYYY-MM-DD");
}

#[test]
fn a_scenario_that_is_still_measured_or_unknown_is_a_bad_call() {
    let project = project();
    project.write(
        RETIRED,
        &(entry("old", &today()) + &entry("typo", &today())),
    );
    project
        .untouched_by(|project| project.update("a.n=1 old.n=7", &FLAG))
        .exits(2)
        .says("still measured");
    project
        .untouched_by(|project| project.update("a.n=1 old.n=7", &["--retire", "typo"]))
        .exits(2)
        .says("\"typo\"");
}

#[test]
fn deleting_the_baseline_or_the_reviews_retires_nothing() {
    for deleted in [
        |_: &Project| BASELINE.to_owned(),
        |project: &Project| project.reviews().remove(0),
    ] {
        let project = project();
        project.remove(&deleted(&project));
        project
            .untouched_by(|project| project.update("a.n=1", &[]))
            .exits(1)
            .says("--retire old");
    }
}

#[test]
fn a_partial_run_retires_nothing() {
    let project = project();
    project.write(RETIRED, &entry("old", &today()));
    project
        .untouched_by(|project| project.update("a.n=1", &["--retire", "old", "--only", "*"]))
        .exits(2);
    project
        .untouched_by(|project| project.update("a.n=1", &["--only", "*"]))
        .exits(1)
        .says("without --only");
}
