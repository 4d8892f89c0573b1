//! `--update`: what it writes, what it repairs and what it refuses.

use serde_json::json;

use crate::counts::{BASELINE, UPDATE, measurement};
use crate::project::{BINARY, Project, Run};

fn update_with(project: &Project, variable: &str, value: &str, words: &str) -> Run {
    Run::with_input(
        project
            .command(BINARY)
            .args(UPDATE)
            .args(["--from", "-"])
            .env(variable, value),
        measurement(words).to_string(),
    )
}

#[test]
fn an_update_shows_the_change_and_adds_one_review_beside_the_old_ones() {
    let project = Project::accepted("b.n=5 a.n=1");
    let first = project.reviews().remove(0);
    let first_text = project.read(&first);
    project
        .update("b.n=5 a.n=2", &[])
        .exits(0)
        .says("regression: a count rose\n  a\n    n  +100%  1 -> 2 (+1)\n\naccepted: 1 scenario");

    let baseline = "{\n  \"version\": 1,\n  \"scenarios\": {\n    \"a\": {\n      \"n\": 2\n    },\n    \"b\": {\n      \"n\": 5\n    }\n  }\n}\n";
    assert_eq!(project.read(BASELINE), baseline);
    assert_eq!(
        (project.read(&first), project.reviews().len()),
        (first_text, 2)
    );
    let review = &project.json(
        project
            .reviews()
            .iter()
            .find(|path| **path != first)
            .unwrap(),
    )["data"];
    let id = first
        .trim_start_matches("baselines/reviews/")
        .trim_end_matches(".json");
    assert_eq!(
        review["scenarios"],
        json!({"a": {"before": {"n": 1}, "after": {"n": 2}, "supersedes": [id]}})
    );
    assert_eq!(
        review["accepted_by"],
        json!({"identity": "test <test@example.com>", "via": "script"})
    );
    assert_eq!(review["reason"], "a test");
    review["date"]
        .as_str()
        .unwrap()
        .parse::<chrono::DateTime<chrono::Utc>>()
        .unwrap();
    project.check("a.n=2 b.n=5", &[]).exits(0);
}

#[test]
fn a_review_says_when_an_agent_accepted_it() {
    let project = Project::new();
    update_with(&project, "CLAUDECODE", "1", "a.n=1").exits(0);
    assert_eq!(
        project.json(&project.reviews()[0])["data"]["accepted_by"]["via"],
        "agent"
    );
}

#[test]
fn with_nothing_to_accept_it_writes_nothing() {
    Project::accepted("a.n=1")
        .untouched_by(|project| project.update("a.n=1", &[]))
        .exits(0)
        .says("nothing to accept");
}

#[test]
fn it_refuses_a_reason_without_text() {
    let project = Project::accepted("a.n=1");
    for reason in [
        &[][..],
        &["--reason", ""],
        &["--reason", " \t\n"],
        &["--reason", "..."],
    ] {
        project
            .untouched_by(|project| project.check("a.n=2", &[&["--update"], reason].concat()))
            .exits(2)
            .says("needs a reason");
    }
    project
        .untouched_by(|project| project.check("a.n=2", &["--reason", "no flag"]))
        .exits(2)
        .says("--update");
}

#[test]
fn it_refuses_in_ci_and_under_guard_run() {
    let project = Project::accepted("a.n=1");
    for value in ["true", "1", "woodpecker"] {
        project
            .untouched_by(|project| update_with(project, "CI", value, "a.n=2"))
            .exits(2)
            .says("--emit");
    }
    project
        .untouched_by(|project| update_with(project, "CHECK_PERF_GUARD_RUN", "run", "a.n=2"))
        .exits(2)
        .says("guard run");
    for (count, value) in ["", "0", "false", "False"].iter().enumerate() {
        update_with(&project, "CI", value, &format!("a.n=1{count}"))
            .exits(0)
            .says("accepted");
    }
}

#[test]
fn a_counter_that_vanished_from_a_living_scenario_needs_only_the_reason() {
    let project = Project::accepted("a.n=1 a.old=1");
    project.update("a.n=1", &[]).exits(0);
    assert_eq!(project.json(BASELINE), measurement("a.n=1"));
}

#[test]
fn it_repairs_an_edited_conflicted_or_deleted_baseline_without_a_review() {
    let project = Project::accepted("a.n=1 b.n=1");
    let whole = project.files();
    let conflict = "{\n<<<<<<< HEAD\n1\n=======\n2\n>>>>>>> other\n}";
    for damage in [
        Some(&*measurement("a.n=9").to_string()),
        Some(conflict),
        None,
    ] {
        match damage {
            Some(text) => project.write(BASELINE, text),
            None => project.remove(BASELINE),
        }
        project.update("a.n=1 b.n=1", &[]).exits(0).says("repaired");
        assert!(project.files() == whole);
    }
}

#[test]
fn a_named_baseline_has_reviews_of_its_own() {
    let project = Project::accepted("a.n=1");
    assert_eq!(
        project.findings("a.n=1", &["--baseline", "arm"]),
        "empty-baseline, missing-key a"
    );
    project
        .update("a.n=2", &["--baseline", "arm"])
        .exits(0)
        .says("baselines/reviews/arm/");
    assert_eq!(project.json("baselines/arm.json"), measurement("a.n=2"));
    project.check("a.n=2", &["--baseline", "arm"]).exits(0);
    project.check("a.n=1", &[]).exits(0);
    for name in ["../up", "a/b", "arm.json", ""] {
        project
            .untouched_by(|project| project.update("a.n=3", &["--baseline", name]))
            .exits(2)
            .says("not a path");
    }
}

#[test]
fn settings_map_a_target_to_its_baseline() {
    let project = Project::accepted("a.n=2309");
    project.write(
        "check-perf.toml",
        "[targets]\naarch64-apple-darwin = \"macos\"\n",
    );
    let on = |target: &str, words| {
        let mut measurement = measurement(words);
        measurement["environment"] = json!({"target": target});
        measurement
    };
    project
        .feed(&on("aarch64-apple-darwin", "a.n=2310"), &UPDATE)
        .exits(0)
        .says("baselines/macos.json");
    project
        .feed(&on("aarch64-apple-darwin", "a.n=2310"), &[])
        .exits(0);
    project
        .feed(&on("x86_64-unknown-linux-gnu", "a.n=2309"), &[])
        .exits(0);
    project.write(
        "linux.json",
        &on("x86_64-unknown-linux-gnu", "b.n=1").to_string(),
    );
    project
        .feed(
            &on("aarch64-apple-darwin", "a.n=2310"),
            &["--from", "linux.json"],
        )
        .exits(2)
        .says("mixes targets");
}

#[test]
fn what_ci_emits_with_a_red_gate_is_accepted_at_a_desk() {
    let project = Project::accepted("a.n=1");
    project.check("a.n=2", &["--emit", "out/ci.json"]).exits(1);
    let suggested = project
        .check_perf(&["--from", "out/ci.json"])
        .exits(1)
        .suggested_update();
    project.bash(&suggested).exits(0);
    project.check("a.n=2", &[]).exits(0);
}

#[test]
fn no_flag_for_output_writes_over_what_only_an_update_may_change() {
    let project = Project::accepted("a.n=1");
    for path in [
        BASELINE,
        "baselines/../.perf-baseline.json",
        "baselines/new/x.json",
        "check-perf.toml",
    ] {
        project
            .untouched_by(|project| project.check("a.n=2", &["--emit", path]))
            .exits(2)
            .says("may not write");
        project
            .untouched_by(|project| project.check_perf(&["log", "--html", path]))
            .exits(2)
            .says("may not write");
    }
}
