//! A change of the build's settings is a finding, although no count moves.

use serde_json::{Value, json};

use crate::counts::{UPDATE, measurement};
use crate::project::{Project, validate};

/// Counts that were measured with `opt-level` set to `level`, or left alone.
fn built(level: Option<&str>, words: &str) -> Value {
    let mut counts = measurement(words);
    counts["version"] = 3.into();
    counts["build"] = level.map_or(json!({}), |level| json!({"release.opt-level": level}));
    counts
}

const COUNTS: &str = "a.n=1 b.n=1";
const JSON: [&str; 2] = ["--format", "json"];
const CHANGE: &str = "release.opt-level was Cargo's default, and is 0";

fn accepted() -> Project {
    let project = Project::new();
    project.feed(&built(None, COUNTS), &UPDATE).exits(0);
    project.commit("first");
    project
}

#[test]
fn a_profile_that_is_left_unoptimised_fails_until_it_is_accepted() {
    let project = Project::with_suite(r#".scenario("a", |s| s.measure(|| count!("n")))"#);
    project.check_perf(&UPDATE).exits(0);
    let manifest = project.read("Cargo.toml");
    let setting = format!(
        "[profile.release.package.{}]\nopt-level = 0\n",
        crate::project::package_name()
    );
    project.write("Cargo.toml", &(manifest + &setting));
    let run = project.check_perf(&[&JSON[..], &["--emit", "m.json"]].concat());
    assert!(run.summary().starts_with("build-changed"), "{run:?}");
    project
        .bash("check-perf --update --reason debugging --from m.json")
        .exits(0);
    project.check_perf(&[]).exits(0);
}

#[test]
fn every_format_shows_the_setting_and_an_update_accepts_it_alone() {
    let (project, slow) = (accepted(), built(Some("0"), COUNTS));
    for format in ["human", "markdown", "junit", "github"] {
        let run = project.feed(&slow, &["--format", format]).exits(1);
        run.says("build-changed")
            .says("release.opt-level")
            .says("default, and is");
    }
    for part in [["--only", "a"], ["--shard", "2/2"]] {
        assert_eq!(
            project.feed(&slow, &[&JSON[..], &part].concat()).json()["findings"],
            json!([{"kind": "build-changed", "setting": "release.opt-level", "before": null, "after": "0"}])
        );
    }
    project
        .feed(&slow, &[&UPDATE[..], &["--only", "a"]].concat())
        .exits(0)
        .says(CHANGE)
        .says("accepted: the build's settings");
    project
        .untouched_by(|project| project.feed(&slow, &UPDATE))
        .exits(0);
    project
        .feed(&slow, &["--base", "main"])
        .exits(0)
        .says(CHANGE)
        .says("settings have changed since main");
    project
        .feed(&slow, &["--base", "main", "--format", "markdown"])
        .says("pass, with accepted changes");
    for log in ["log", "log a", "log --html page.html; cat page.html"] {
        project
            .bash(&format!("check-perf {log}"))
            .exits(0)
            .says(CHANGE);
    }
    project
        .bash("check-perf log --format markdown")
        .says("`release.opt-level` was");
    assert_eq!(
        project.feed(&built(None, COUNTS), &JSON).summary(),
        "build-changed"
    );
}

#[test]
fn reviews_that_record_no_settings_pass_and_an_update_begins_to_record_them() {
    let (project, slow) = (Project::accepted(COUNTS), built(Some("0"), COUNTS));
    project.feed(&slow, &[]).exits(0);
    project
        .feed(&slow, &UPDATE)
        .exits(0)
        .says("recorded: release.opt-level = 0");
    assert_eq!(
        project.feed(&built(None, COUNTS), &JSON).summary(),
        "build-changed"
    );
    // Counts that come without settings do not make the reviews forget them.
    project.update("a.n=2 b.n=1", &[]).exits(0);
    project
        .check("a.n=2 b.n=1", &[])
        .exits(0)
        .says("were not compared");
    assert_eq!(
        project.feed(&built(None, "a.n=2 b.n=1"), &JSON).summary(),
        "build-changed"
    );
}

#[test]
fn new_settings_merge_with_new_counts_and_one_update_settles_two_sets_of_settings() {
    let project = accepted();
    for (branch, level, words) in [
        ("counts", None, "a.n=2 b.n=1"),
        ("one", Some("1"), COUNTS),
        ("two", Some("2"), COUNTS),
    ] {
        project.git(&["switch", "-qc", branch, "main"]);
        project.feed(&built(level, words), &UPDATE).exits(0);
        project.commit(branch);
    }
    let merged = built(Some("2"), "a.n=2 b.n=1");
    project.git(&["merge", "-q", "--no-edit", "counts"]);
    project.feed(&merged, &[]).exits(0);
    project.git(&["merge", "-q", "--no-edit", "one"]);
    project.feed(&merged, &[]).exits(1).says("was 1, and is 2");
    project.feed(&merged, &UPDATE).exits(0);
    project.feed(&merged, &[]).exits(0);
}

#[test]
fn accept_takes_only_the_settings_that_were_proposed() {
    let project = accepted();
    let step = |command: &str, counts: &Value| {
        project.write("../m.json", &counts.to_string());
        project.bash(&format!("check-perf {command} --from ../m.json"))
    };
    step("propose --reason why", &built(None, "a.n=2 b.n=1")).exits(0);
    step("accept", &built(Some("0"), "a.n=2 b.n=1"))
        .exits(2)
        .says("settings do not change as proposed");

    let slow = built(Some("0"), COUNTS);
    step("propose --reason why", &slow)
        .exits(0)
        .says("proposed: the build's settings");
    assert_eq!(
        project.feed(&slow, &JSON).json()["proposal"]["covers_findings"],
        true
    );
    for other in [None, Some("1")] {
        step("accept", &built(other, COUNTS)).exits(2).says("stale");
    }
    step("accept", &slow).exits(0);
    project.feed(&slow, &[]).exits(0);
    assert!(!project.exists(".check-perf/proposal.json"));
}

#[test]
#[ignore = "needs Python's jsonschema"]
fn files_with_settings_follow_the_schemas() {
    let (project, mut slow) = (accepted(), built(Some("0"), "a.n=2 b.n=1"));
    slow["marks"] = json!({"a": {"not_counted": ["libz.so.1"]}});
    slow["machine"] = json!({"cores": 2, "root_length": 9});
    slow["commit"] = project.git(&["rev-parse", "HEAD"]).trim().into();
    slow["edits"] = json!({});
    let report = project.feed(&slow, &[&JSON[..], &["--emit", "m.json"]].concat());
    validate("report", &report.json()).exits(0);
    validate("measurement", &project.json("m.json")).exits(0);
    project
        .bash("check-perf propose --reason why --from m.json")
        .exits(0);
    validate("proposal", &project.json(".check-perf/proposal.json")).exits(0);
    for (schema, call) in [
        ("report", "accept --from m.json"),
        ("report", "--from m.json --base main"),
        ("log", "log"),
    ] {
        let run = project.bash(&format!("check-perf {call} --format json"));
        validate(schema, &run.exits(0).json()).exits(0);
    }
    for review in project.reviews() {
        validate("review", &project.json(&review)).exits(0);
    }
}
