//! What cannot be explained exits 2, and says why.

use crate::project::Project;
use crate::subject::{LIBRARY, explain, subject};

/// A project whose only suite is a command, which needs no build.
fn with_command_suite() -> Project {
    let project = Project::new();
    project.write(
        "check-perf.toml",
        "[[suite]]\ncommand = ['cat', 'counts.json']\n",
    );
    project.write(
        "counts.json",
        r#"{"version":1,"scenarios":{"parse/large":{"rows":1},"draw":{"rows":2}}}"#,
    );
    project
}

#[test]
fn an_unknown_scenario_is_answered_with_near_names() {
    let project = with_command_suite();
    explain(&project, &["parse/lrage"])
        .exits(2)
        .says(r#"Did you mean "parse/large"?"#);
    let json = explain(&project, &["zzz", "--format", "json"])
        .exits(2)
        .json();
    assert_eq!(
        json["error"],
        r#"no suite has a scenario "zzz". The suites have "draw", "parse/large"."#
    );
}

#[test]
fn a_command_suite_has_no_sites() {
    explain(&with_command_suite(), &["draw"])
        .exits(2)
        .says("comes from a `command` suite");
}

#[test]
fn a_base_that_is_no_commit_is_refused_before_any_build() {
    let project = subject();
    explain(&project, &["work", "--base", "HEAD"])
        .exits(2)
        .says("`--base` needs a git repository");
    project.commit("only");
    for name in [
        "nowhere",
        "HEAD~",
        "HEAD:src",
        "^HEAD",
        "HEAD..HEAD",
        "--all",
        "",
    ] {
        explain(&project, &["work", &format!("--base={name}")])
            .exits(2)
            .says("names no commit");
    }
    assert!(!project.exists("target"));
}

#[test]
fn a_base_that_does_not_build_is_told_from_a_working_tree_that_does_not() {
    let project = subject();
    project.write("src/lib.rs", "pub fn work( {");
    project.commit("broken");
    let today = explain(&project, &["work", "--base", "HEAD"])
        .exits(2)
        .says("unclosed delimiter");
    assert!(!today.stderr.contains("the base"));

    project.write("src/lib.rs", LIBRARY);
    let base = explain(&project, &["work", "--base", "HEAD"])
        .exits(2)
        .says("unclosed delimiter");
    assert!(!base.stderr.contains("Fix what"));
    base.says("cannot measure the base, HEAD (")
        .says("leave out `--base`");
}
