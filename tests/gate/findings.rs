//! Each finding, and the exit codes of a check.

use serde_json::json;

use crate::counts::{BASELINE, measurement};
use crate::project::Project;

#[test]
fn equal_counts_pass_and_a_check_writes_nothing() {
    let project = Project::accepted("a.n=1 b.n=0");
    std::fs::remove_dir_all(project.root.join(".check-perf")).unwrap();
    project
        .untouched_by(|project| project.check("a.n=1 b.n=0", &[]))
        .exits(0)
        .says("2 counters in 2 scenarios");
    project
        .untouched_by(|project| project.check("a.n=2", &[]))
        .exits(1);
    assert!(!project.exists(".check-perf"));
}

#[test]
fn the_json_report_has_the_exact_numbers_past_two_to_the_53() {
    let project = Project::accepted("a.n=18446744073709551614");
    let finding = json!({"kind": "regression", "scenario": "a", "counter": "n", "baseline": u64::MAX - 1, "measured": u64::MAX});
    let report = project
        .check("a.n=18446744073709551615", &["--format", "json"])
        .exits(1)
        .json();
    assert_eq!(
        report,
        json!({"version": 1, "verdict": "fail", "partial": false, "findings": [finding]})
    );
    project
        .check("a.n=0", &[])
        .exits(1)
        .says("baseline 18446744073709551614, measured 0 (-18446744073709551614)");
}

#[test]
fn a_counter_or_scenario_on_one_side_only_fails_even_at_zero() {
    let project = Project::accepted("a.n=1 a.old=0 gone.n=1");
    let expected = "missing-key a new, orphan-key a old, missing-key fresh, orphan-key gone";
    assert_eq!(project.findings("a.n=1 a.new=0 fresh.n=1", &[]), expected);
}

#[test]
fn every_kind_of_empty_baseline_fails() {
    let project = Project::new();
    assert_eq!(
        project.findings("a.n=1", &[]),
        "empty-baseline, missing-key a"
    );
    for text in ["", "\n", "{}", r#"{"version": 1, "scenarios": {}}"#] {
        project.write(BASELINE, text);
        assert_eq!(
            project.findings("a.n=1", &[]),
            "empty-baseline, missing-key a"
        );
    }
}

#[test]
fn editing_the_baseline_to_match_does_not_turn_the_gate_green() {
    let project = Project::accepted("a.n=1");
    project.replace(BASELINE, "\"n\": 1", "\"n\": 2");
    assert_eq!(project.findings("a.n=2", &[]), "unreviewed a n");
    project
        .check("a.n=2", &[])
        .says("reviewed 1, baseline 2 (+1)");
    project.remove(&project.reviews()[0]);
    assert_eq!(project.findings("a.n=2", &[]), "unreviewed a");
}

#[test]
fn a_failing_report_says_first_that_the_compiler_differs() {
    let built_with = |words, compiler: &str| {
        let mut measurement = measurement(words);
        measurement["environment"] = json!({"compiler": compiler, "profile": "bench"});
        measurement
    };
    let project = Project::new();
    project
        .feed(&built_with("a.n=1", "rustc 1.90"), &crate::counts::UPDATE)
        .exits(0);
    let report = project
        .feed(&built_with("a.n=2", "rustc 1.91"), &[])
        .exits(1)
        .stdout;
    let notes: Vec<&str> = report
        .lines()
        .take_while(|line| line.starts_with("note"))
        .collect();
    assert!(
        matches!(notes[..], [note] if note.contains("accepted with rustc 1.90, measured with rustc 1.91")),
        "{report}"
    );
    assert!(
        !project
            .feed(&built_with("a.n=1", "rustc 1.91"), &[])
            .exits(0)
            .stdout
            .contains("compiler")
    );
}

#[test]
fn the_root_is_found_from_a_folder_below_it() {
    let project = Project::accepted("a.n=1");
    project.write("deep/er/m.json", &measurement("a.n=1").to_string());
    project
        .bash("cd deep/er && check-perf --from m.json")
        .exits(0)
        .says("pass: 1 counter");
}

#[test]
fn the_command_passes_if_and_only_if_measurement_and_reviewed_baseline_are_equal_and_not_empty() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut draw = |likely: &[&'static str]| -> Vec<&'static str> {
        let choices = [["a.n=1", "a.n=2", ""], ["a.m=0", "", ""], ["b.n=1", "", ""]];
        if !likely.is_empty() && random.u8(..3) > 0 {
            likely.to_vec()
        } else {
            choices.map(|slot| slot[random.usize(..3)]).to_vec()
        }
    };
    let mut passes = 0;
    for _ in 0..80 {
        let reviewed = draw(&[]);
        let (held, measured) = (draw(&reviewed), draw(&reviewed));
        let project = Project::new();
        project.update(&reviewed.join(" "), &[]);
        project.write(BASELINE, &measurement(&held.join(" ")).to_string());
        let equal = reviewed == held && held == measured && !held.concat().is_empty();
        assert_eq!(
            project.check(&measured.join(" "), &[]).code == Some(0),
            equal,
            "{reviewed:?} {held:?} {measured:?}"
        );
        passes += u32::from(equal);
    }
    assert!((15..65).contains(&passes), "{passes}");
}
