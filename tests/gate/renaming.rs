//! `--rename`, and `--retire` of a group.

use serde_json::json;

use crate::counts::{BASELINE, entry, measurement, today};
use crate::project::Project;

const OLD: &str = "insert/9.n=1 insert/10.n=1 insert/big.n=5 other.n=7";
const NEW: &str = "build/9.n=1 build/10.n=1 build/big.n=5 other.n=7";
const RETIRED: &str = "baselines/retired.toml";

/// Runs the command that a failing check of `words` ends with, and returns it.
fn follow_the_advice(project: &Project, words: &str) -> String {
    project.write("m.json", &measurement(words).to_string());
    let command = project
        .check_perf(&["--from", "m.json"])
        .exits(1)
        .suggested_update();
    project.bash(&command).exits(0);
    project.check(words, &[]).exits(0);
    command
}

#[test]
fn a_renamed_group_is_offered_as_one_flag_which_works() {
    let project = Project::accepted(OLD);
    let report = project.check(NEW, &[]).exits(1).says("possible rename");
    assert!(!report.stdout.contains("[[retired]]"));
    let json = project.check(NEW, &["--format", "json"]).json();
    assert_eq!(
        json["possible_renames"][0],
        json!({"old": "insert/10", "new": "build/10"})
    );
    assert_eq!(json["findings"].as_array().unwrap().len(), 6);
    project
        .untouched_by(|project| project.update(NEW, &[]))
        .exits(1)
        .says("--rename 'insert/*=build/*'");

    assert!(follow_the_advice(&project, NEW).ends_with(" --rename 'insert/*=build/*'"));
    assert_eq!(project.json(BASELINE), measurement(NEW));
}

#[test]
fn the_offered_renames_are_always_accepted() {
    let mut random = fastrand::Rng::with_seed(13);
    let mut offers = 0;
    for _ in 0..25 {
        let mut names = |groups: [&str; 3]| -> serde_json::Value {
            let mut all = measurement("kept.n=1");
            for _ in 0..random.u8(1..5) {
                let group = random.choice(groups).unwrap();
                let end = random.choice(["1", "2", "n=2", "*", "x/1"]).unwrap();
                all["scenarios"][format!("{group}{end}")] = json!({"n": random.u8(..2)});
            }
            all
        };
        let (old, new) = (names(["a/", "a/", "b/"]), names(["c/", "c/", "b/"]));
        let project = crate::reading::accepted(&old);
        let report = project.feed(&new, &["--format", "json"]).json();
        project.write("m.json", &new.to_string());
        if report["possible_renames"].is_array() {
            offers += 1;
            let command = project.check_perf(&["--from", "m.json"]).suggested_update();
            // What is not renamed still lacks its entry, which is exit 1.
            project
                .bash(&command)
                .exits(command.contains("--retire").into());
        }
    }
    assert!(offers > 8, "{offers}");
}

#[test]
fn the_log_follows_a_scenario_through_its_renames() {
    let project = Project::accepted("a.n=1 b.n=9");
    project.update("a.n=2 b.n=9", &[]).exits(0);
    project
        .update("c.n=2 b.n=9", &["--rename", "a=c"])
        .exits(0)
        .says("renamed: ")
        .says("a -> c")
        .says("accepted: 1 scenario");
    project.update("c.n=3 b.n=9 a.n=50", &[]).exits(0);
    let log = project.check_perf(&["log", "c"]).exits(0).stdout;
    let lines: Vec<&str> = log
        .lines()
        .filter_map(|line| line.strip_prefix("      - "))
        .collect();
    assert_eq!(
        lines,
        [
            "n: 2 -> 3 (+1), +50%",
            "renamed from a",
            "n: 1 -> 2 (+1), +100%",
            "n: 1 (new)"
        ]
    );
}

#[test]
fn a_rename_that_proves_nothing_is_a_bad_call_and_writes_nothing() {
    let project = Project::accepted("a.n=1 b.n=1 c.n=1");
    for (words, flags, cause) in [
        (
            "x.n=1 b.n=1 c.n=1",
            "--rename z*=x*",
            "matches no accepted scenario",
        ),
        ("b.n=1 c.n=1", "--rename a=b", "the new name is in use"),
        ("a.n=1 x.n=1 b.n=1 c.n=1", "--rename a=x", "still measured"),
        (
            "x.n=1 b.n=1 c.n=1",
            "--rename a=y",
            "no scenario of the new name",
        ),
        (
            "x.n=2 b.n=1 c.n=1",
            "--rename a=x",
            "\"n\" was 1, and is now 2",
        ),
        (
            "x.n=1 x.m=0 b.n=1 c.n=1",
            "--rename a=x",
            "\"m\" was absent",
        ),
        (
            "x.n=1 c.n=1",
            "--rename a=x --rename b=x",
            "\"a\" is renamed to that name too",
        ),
        (
            "x.n=1 y.n=1 b.n=1 c.n=1",
            "--rename a=x --rename a=y",
            "also renamed to \"x\"",
        ),
        (
            "x.n=1 b.n=1 c.n=1",
            "--rename a=x --retire a",
            "both retire and rename",
        ),
        ("x.n=1", "--rename *=x", "as many `*`"),
        ("x.n=1 b.n=1 c.n=1", "--rename a=", "Write OLD=NEW"),
        (
            "x.n=1 b.n=1 c.n=1",
            "--rename a=x --only x",
            "cannot be used with",
        ),
    ] {
        let flags: Vec<&str> = flags.split(' ').collect();
        project
            .untouched_by(|project| project.update(words, &flags))
            .exits(2)
            .says(cause);
    }
    project
        .check("x.n=1 b.n=1 c.n=1", &["--rename", "a=x"])
        .exits(2)
        .says("--update");
}

#[test]
fn one_update_settles_a_rename_merged_with_a_change_under_the_old_name() {
    let project = Project::accepted("a.n=1");
    project.commit("start");
    project.git(&["switch", "-qc", "topic"]);
    project.update("a.n=2", &[]).exits(0);
    project.commit("change");
    project.git(&["switch", "-q", "main"]);
    project.update("b.n=1", &["--rename", "a=b"]).exits(0);
    project.commit("rename");
    project.git(&["switch", "-q", "topic"]);
    project.git(&["merge", "-q", "--no-commit", "-Xours", "main"]);
    assert!(!follow_the_advice(&project, "b.n=2").contains("--retire"));
    project.commit("merge");

    let report = project
        .check("b.n=2", &["--base", "main", "--format", "json"])
        .exits(0)
        .json();
    let counters = json!([{"counter": "n", "before": 1, "after": 2}]);
    assert_eq!(
        report["accepted"]["changes"],
        json!([{"scenario": "b", "change": "changed", "counters": counters}])
    );
    let log = project.check_perf(&["log", "b", "--format", "json"]).json();
    let subjects: Vec<_> = log["reviews"]
        .as_array()
        .unwrap()
        .iter()
        .map(|review| &review["commit"]["subject"])
        .collect();
    assert_eq!(subjects, ["merge", "rename", "change", "start"]);
}

#[test]
fn a_group_is_retired_by_one_flag_and_one_entry_with_the_same_pattern() {
    let project = Project::accepted(OLD);
    let refused = |flags: &[&str]| {
        project
            .untouched_by(|project| project.update("other.n=7", flags))
            .exits(1)
    };
    let report = project
        .check("other.n=7", &[])
        .exits(1)
        .says("scenario = \"insert/*\"");
    assert_eq!(report.stdout.matches("[[retired]]").count(), 1);
    project.write(RETIRED, &entry("*", &today()));
    refused(&["--retire", "insert/*"]).says("\"insert/*\": the entry is missing\n");
    project.write(RETIRED, &entry("insert/*", "2001-01-01"));
    refused(&["--retire", "insert/*"]).says("before the scenario's last acceptance");
    project.write(RETIRED, &entry("insert/*", &today()));
    refused(&[]).says("\"insert/*\": the flag is missing\n");

    assert!(follow_the_advice(&project, "other.n=7").ends_with(" --retire 'insert/*'"));
    let log = project.check_perf(&["log", "insert/*"]).stdout;
    assert_eq!(log.matches("by the team: It is gone.").count(), 3);
}

#[test]
fn a_pattern_that_matches_nothing_or_a_living_scenario_is_a_bad_call() {
    let project = Project::accepted(OLD);
    for (pattern, cause) in [
        ("legacy/*", "matches no scenario"),
        ("*", "\"other\", which is still measured"),
    ] {
        project.write(RETIRED, &entry(pattern, &today()));
        project
            .untouched_by(|project| project.update("other.n=7", &["--retire", pattern]))
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_scenario_named_like_the_pattern_is_meant_first() {
    let project = Project::accepted("a*.n=1 ab.n=2 c.n=3");
    project.write(RETIRED, &entry("a*", &today()));
    project
        .update("c.n=3", &["--retire", "a*"])
        .exits(1)
        .says("--retire ab");
    project.update("ab.n=2 c.n=3", &["--retire", "a*"]).exits(0);
}

#[test]
fn a_killed_rename_or_retirement_is_finished_by_the_same_command() {
    for (flags, words) in [
        (["--rename", "a/1=b"], "b.n=1 a/2.n=2 c.n=3"),
        (["--rename", "a/*=a/new/*"], "a/new/1.n=1 a/new/2.n=2 c.n=3"),
        (["--retire", "a/*"], "c.n=3"),
    ] {
        let project = Project::accepted("a/1.n=1 a/2.n=2 c.n=3");
        project.write("baselines/retired.toml", &entry("a/*", &today()));
        let before = project.read(BASELINE);
        project.update(words, &flags).exits(0);
        // It was killed after it wrote the review, or after the baseline too.
        for baseline in [before, project.read(BASELINE)] {
            project.write(BASELINE, &baseline);
            project.update(words, &flags).exits(0);
            project.check(words, &[]).exits(0);
            assert_eq!(project.reviews().len(), 2);
        }
        project.update(words, &["--rename", "a/1=other"]).exits(2);
    }
}
