//! What a reviewer sees of the changes that a branch accepted: a check with `--base`.

use serde_json::json;

use crate::counts::{entry, today};
use crate::formats::{HOSTILE, hostile};
use crate::project::{Project, validate};

const NOW: &str = "up.n=30 up.m=1 back.n=5 moved.n=7 fresh.n=2";

/// A branch of three reviews.
fn branch() -> Project {
    let project = Project::accepted("up.n=10 up.m=1 back.n=5 old.n=7 gone.n=3");
    project.commit("base");
    project.git(&["switch", "-qc", "topic"]);
    project.write("baselines/retired.toml", &entry("gone", &today()));
    for (words, reason, flags) in [
        (
            "up.n=20 up.m=1 back.n=6 old.n=7 gone.n=3",
            "keep the header",
            &[][..],
        ),
        (
            "up.n=30 up.m=1 back.n=5 old.n=7 gone.n=3",
            "keep the footer\n\nand its notes",
            &[],
        ),
        (
            NOW,
            "tidy the suite",
            &["--rename", "old=moved", "--retire", "gone"],
        ),
    ] {
        project
            .check(words, &[&["--update", "--reason", reason], flags].concat())
            .exits(0);
    }
    project
}

#[test]
fn a_pass_shows_the_net_changes_and_each_reason() {
    let project = branch();
    let report = |format| {
        project
            .check(NOW, &["--base", "main", "--format", format])
            .exits(0)
    };
    for format in ["human", "markdown"] {
        let text = report(format).stdout.replace(&today(), "[today]");
        insta::assert_snapshot!(format!("accepted_{format}"), text);
    }
    report("github").says("::notice title=check-perf accepted changes::");

    let accepted = report("json").json()["accepted"].take();
    let changes = accepted["changes"].as_array().unwrap();
    let kinds: Vec<_> = changes
        .iter()
        .map(|change| [&change["scenario"], &change["change"]])
        .collect();
    assert_eq!(
        kinds,
        [
            ["fresh", "added"],
            ["gone", "retired"],
            ["moved", "renamed"],
            ["up", "changed"]
        ]
    );
    assert_eq!(
        changes[3]["counters"],
        json!([{"counter": "n", "before": 10, "after": 30}])
    );
    assert_eq!(accepted["reviews"][2]["reason"], "keep the header");
}

#[test]
fn a_failing_or_partial_check_shows_them_too() {
    let project = branch();
    project
        .check(&NOW.replace("30", "31"), &["--base", "main"])
        .exits(1)
        .says("10 -> 30 (+20)")
        .says("Not accepted:\n\nregression");
    let partial = project
        .check(NOW, &["--base", "main", "--only", "up"])
        .exits(0)
        .says("in 2 reviews");
    assert!(!partial.stdout.contains("tidy"));
}

#[test]
fn a_pass_without_new_reviews_does_not_claim_to_equal_the_base() {
    let project = Project::accepted("a.n=1");
    project.commit("base");
    project
        .check("a.n=1", &["--base", "main"])
        .exits(0)
        .says("all equal to .perf-baseline.json in this checkout. No change to it was accepted since main.");
}

#[test]
fn names_and_reasons_stay_text_in_the_summary_and_the_log() {
    let project = crate::reading::accepted(&hostile(1));
    project.commit("base");
    project.git(&["switch", "-qc", "topic"]);
    project
        .feed(&hostile(2), &["--update", "--reason", HOSTILE])
        .exits(0);
    project.commit(HOSTILE);
    let check = |format| {
        project
            .feed(&hostile(2), &["--base", "main", "--format", format])
            .exits(0)
            .stdout
    };
    let log = |format| {
        project
            .check_perf(&["log", "--format", format])
            .exits(0)
            .stdout
    };
    for markdown in [check("markdown"), log("markdown")] {
        assert!(
            markdown.contains("&#60;img") && !markdown.contains("<img"),
            "{markdown}"
        );
    }
    for text in [
        check("human"),
        check("markdown"),
        log("human"),
        log("markdown"),
    ] {
        let is_command = |line: &str| line.trim().starts_with("::");
        assert!(
            !text.contains(['\u{1b}', '\r', '\u{202e}']) && !text.lines().any(is_command),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs Python's jsonschema"]
fn the_summary_the_log_and_the_list_follow_their_schemas() {
    let project = branch();
    project.commit("topic");
    let json = ["--format", "json"];
    let check = |words, flags: &[&str]| project.check(words, &[flags, &json].concat()).json();
    let renamed = NOW.replace("moved", "again");
    let mut summary = check(NOW, &["--base", "main"]);
    let offer = check(&renamed, &["--base", "main"]);
    let list = check(NOW, &["--list"]);
    let update = check(
        &renamed,
        &["--update", "--reason", "r", "--rename", "moved=again"],
    );
    let mut log = project.check_perf(&["log", "--format", "json"]).json();
    for (schema, instance) in [
        ("report", &summary),
        ("report", &offer),
        ("report", &update),
        ("log", &log),
        ("list", &list),
    ] {
        validate(schema, instance).exits(0);
    }
    validate("review", &project.json(update["review"].as_str().unwrap())).exits(0);

    summary["accepted"]["changes"][0]["change"] = "moved".into();
    log["reviews"][1]["commit"]["hash"] = "HEAD".into();
    for (schema, instance) in [("report", &summary), ("log", &log), ("list", &log)] {
        validate(schema, instance).says("ValidationError");
    }
}
