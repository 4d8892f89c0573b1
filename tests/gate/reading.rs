//! What a person sees in a report: grouping, order, folding and plain words.

use serde_json::{Value, json};

use crate::counts::{UPDATE, measurement};
use crate::project::Project;

/// Scenarios with the allocator's count, frees, bytes and peak, in that order.
pub fn allocations(scenarios: impl IntoIterator<Item = (impl ToString, [u64; 4])>) -> Value {
    let mut all = json!({});
    for (name, [count, frees, bytes, peak]) in scenarios {
        all[name.to_string()] = json!({"alloc.count": count, "alloc.frees": frees, "alloc.bytes": bytes, "alloc.peak_bytes": peak});
    }
    json!({"version": 1, "scenarios": all})
}

/// 21 scenarios that share a function, which makes `clones` copies for each item.
pub fn shared_function(clones: u64) -> Value {
    let mut scenarios = Vec::new();
    for (group, fixed) in [("insert", 3), ("lookup", 40), ("remove", 700)] {
        for size in [1, 2, 10, 20, 100, 200, 1000] {
            let count = fixed + size * (1 + clones);
            let counts = [count, count, count * 24, size * 24 + clones * 24];
            scenarios.push((format!("{group}/{size}"), counts));
        }
    }
    allocations(scenarios)
}

pub fn accepted(measurement: &Value) -> Project {
    let project = Project::new();
    project.feed(measurement, &UPDATE).exits(0);
    project
}

/// The lines of a human report that name scenarios.
fn entries(report: &str) -> Vec<&str> {
    let table = report
        .lines()
        .take_while(|line| !line.starts_with("fail: "));
    let indented = table.filter_map(|line| line.strip_prefix("  "));
    indented.filter(|line| !line.starts_with(' ')).collect()
}

#[test]
fn one_clone_in_a_shared_function_fits_a_screen_and_all_lists_it() {
    let project = accepted(&shared_function(0));
    let report = |flags: &[&str]| project.feed(&shared_function(1), flags).exits(1);
    insta::assert_snapshot!("clone", report(&[]).stdout);
    assert_eq!(report(&["--all"]).stdout.matches(", measured ").count(), 84);
    assert_eq!(
        report(&["--format", "markdown", "--all"])
            .stdout
            .matches(", measured ")
            .count(),
        84
    );
    assert_eq!(
        report(&["--format", "json"]).json()["findings"]
            .as_array()
            .unwrap()
            .len(),
        84
    );
    assert_eq!(
        report(&["--format", "junit"])
            .stdout
            .matches("regression: ")
            .count(),
        84 + 21
    );

    let update = project.feed(&shared_function(1), &UPDATE).exits(0);
    assert!(update.stdout.lines().count() < 20, "{}", update.stdout);
    update
        .says("20 scenarios: lookup/1, ")
        .says("+1 to +1000 each");
}

#[test]
fn the_worst_comes_first_and_equals_sort_by_the_numbers_in_their_names() {
    let project = Project::accepted("a.n=9 b.n=100 c.n=2 s9.m=5 s10.m=5 s100.m=5");
    let words = "a.n=1 b.n=150 c.n=6 s9.m=6 s10.m=6 s100.m=6";
    let report = project.check(words, &[]).exits(1);
    assert_eq!(
        entries(&report.stdout),
        ["c", "b", "3 scenarios: s9, s10, s100", "a"]
    );
    report.says("n  +200%  baseline 2, measured 6 (+4)");
    let all = project.check(words, &["--all"]).stdout;
    assert_eq!(entries(&all), ["c", "b", "s9", "s10", "s100", "a"]);
    let annotations = project.check(words, &["--format", "github"]).stdout;
    assert!(
        annotations
            .lines()
            .next()
            .unwrap()
            .contains("regression: c: n")
    );
}

#[test]
fn past_a_screenful_the_rest_is_summed_up_and_no_kind_is_hidden() {
    let words = |rise: u64| -> String {
        let word = |index| format!("s{index}.c{index}={} ", 10_000 + rise * index);
        (1..=2_000).map(word).collect()
    };
    let project = Project::accepted(&(words(0) + "fell.n=2"));
    let words = words(1) + "fell.n=1";
    let human = project.check(&words, &[]).exits(1);
    let shown = human.stdout.matches("baseline 10000").count();
    assert!(human.stdout.lines().count() <= 30, "{}", human.stdout);
    human
        .says("regression: a count rose\n  s2000\n")
        .says(&format!(
            "and {} more scenarios (largest change: +20%)",
            2_000 - shown
        ))
        .says("\n  fell\n")
        .says("--all");
    let markdown = project.check(&words, &["--format", "markdown"]).exits(1);
    assert!(markdown.stdout.len() < 4_000);
    markdown.says("more scenarios").says("check-perf --update");
}

#[test]
fn a_markdown_report_fits_a_comment_however_long_its_names_are() {
    let counts = |value: u8| {
        let mut counts = measurement("");
        for index in 0..50 {
            let name = format!("{index}{}", "|".repeat(5_000));
            counts["scenarios"][&name][&name] = value.into();
        }
        counts
    };
    let report = accepted(&counts(1)).feed(&counts(2), &["--format", "markdown"]);
    assert!(report.stdout.len() < 65_536);
    report.exits(1).says("baseline 1, measured 2");
}

#[test]
fn fewer_frees_read_as_a_leak_and_a_mixed_change_as_no_gain() {
    let project = accepted(&allocations([("a", [10, 10, 80, 8])]));
    for (counts, title) in [
        ([10, 7, 80, 8], "possible leak"),
        ([10, 7, 80, 32], "possible leak"),
        ([9, 7, 72, 8], "possible leak"),
        ([7, 7, 99, 8], "regression"),
        ([7, 7, 56, 8], "improvement"),
    ] {
        let report = |format| {
            project
                .feed(&allocations([("a", counts)]), &["--format", format])
                .exits(1)
        };
        for format in ["human", "markdown", "github"] {
            let text = report(format).says(title).stdout;
            let is_gain = text.contains("improvement") || text.contains("gain to");
            assert_eq!(is_gain, title == "improvement", "{text}");
        }
        let json = report("json").json();
        assert_eq!(
            json["possible_leaks"] == json!(["a"]),
            title == "possible leak"
        );
    }
    project
        .feed(&allocations([("a", [10, 7, 80, 8])]), &UPDATE)
        .exits(0)
        .says("possible leak");
}

#[test]
fn no_name_starts_a_line_that_github_would_obey() {
    let counts =
        |value: u8| json!({"version": 1, "scenarios": {" ::error::x": {"::error::y": value}}});
    let report = accepted(&counts(1)).feed(&counts(2), &[]).exits(1).stdout;
    assert!(
        report.contains("::error::y") && !report.lines().any(|line| line.trim().starts_with("::"))
    );
}

#[test]
fn bencher_gets_every_count_whatever_the_verdict() {
    let project = Project::accepted("a.n=1 b.n=2");
    let bencher = ["--format", "bencher"];
    assert_eq!(
        project
            .check("a.n=1 a.m=18446744073709551615 b.n=2", &bencher)
            .exits(1)
            .json(),
        json!({"a": {"m": {"value": u64::MAX}, "n": {"value": 1}}, "b": {"n": {"value": 2}}})
    );
    assert_eq!(
        project.update("a.n=3 b.n=2", &bencher).exits(0).json()["a"]["n"]["value"],
        3
    );
    assert_eq!(
        project
            .check("a.n=4", &["--format", "bencher-v1"])
            .exits(1)
            .json(),
        json!({"a": [{"measures": {"n": {"value": 4}}}]})
    );
    assert_eq!(project.check("", &bencher).exits(2).stdout, "");
}

#[test]
fn a_new_scenario_with_many_counters_shows_its_steps_before_its_zeros() {
    let mut counters = serde_json::json!({"alloc.count": 0, "work.steps": 77});
    (0..20).for_each(|number| counters[format!("own.{number}")] = 1.into());
    let counts = serde_json::json!({"version": 1, "scenarios": {"a": counters}});
    let report = Project::new()
        .feed(&counts, &crate::counts::UPDATE)
        .exits(0);
    assert!(!report.says("work.steps").stdout.contains("alloc.count"));
}
