//! Sweeps, on the allocator's counters and named ones.

use serde_json::json;

use crate::fixture::{UPDATE, findings};
use crate::project::{Project, Run};

const LINEAR: &str = r#".sweep("rows", [100, 400, 1_600], check_perf::Growth::Linear, |s, n| {
    s.measure(|| count!("visits", 1_000_000_000_000 + 3 * n));
})
.scenario("other", |s| s.measure(|| ()))"#;

#[test]
fn growth_behind_a_fixed_cost_is_refused_until_the_declaration_changes() {
    let project = Project::with_suite(LINEAR);
    assert_eq!(project.accept()["rows/400"]["growth.degree"], 1);
    project.edit("benches/counters.rs", "3 * n", "3 * n + n * n");

    let report = project.report(&["--emit", "m.json"]).exits(1).json();
    let is_growth = |finding: &&serde_json::Value| finding["kind"] == "growth";
    let growth = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(is_growth)
        .unwrap();
    let told = ["scenario", "counter", "declared", "fits", "sizes"].map(|key| &growth[key]);
    assert_eq!(
        json!(told),
        json!(["rows/1600", "visits", "linear", "n^2.0", [100, 400, 1_600]])
    );
    for source in [&[][..], &["--from", "m.json"], &["--only", "rows/100"]] {
        let refusal = project.report(&[&UPDATE[..], source].concat()).exits(1);
        assert_eq!(findings(&refusal), ["growth rows/1600 visits"]);
    }
    project
        .check_perf(&["propose", "--reason", "pairs"])
        .exits(1)
        .says("declared linear, but fits n^2.0");

    project.edit("benches/counters.rs", "Linear", "Quadratic");
    assert!(
        findings(&project.report(&[]).exits(1))
            .contains(&"regression rows/100 growth.degree".into())
    );
    assert_eq!(project.accept()["rows/400"]["growth.degree"], 2);
}

#[test]
fn neither_a_ceiling_nor_a_late_start_hides_growth() {
    let sweep = |name: &str, growth: &str, set_up: &str, count: &str| {
        format!(
            r#".sweep("{name}", [100, 400, 1_600], check_perf::Growth::{growth}, |s, n| {{ {set_up}; s.measure(|| count!("n", {count})) }})"#
        )
    };
    let (ceiling, late) = (r#"s.at_most("n", 500_000_000)"#, "usize::from(n > 999)");
    let sweeps = [
        sweep("capped/fair", "Linear", ceiling, "n"),
        sweep("capped/pairs", "Linear", ceiling, "n * n"),
        sweep("late/fair", "Linear", "", &format!("{late} * 8 * n")),
        sweep("late/pairs", "Linear", "", &format!("{late} * n * n")),
        sweep(
            "late/unknown",
            "Linear",
            "assert!(n < 2_000)",
            &format!("{late} * 8 * n"),
        ),
        sweep(
            "lookup/lucky",
            "Constant",
            "",
            "1_000 + n % 1_500 % 99 + 50 * usize::from(n == 1_600)",
        ),
        sweep("lookup/scan", "Constant", "", "1_000_000 + n"),
    ];
    let project = Project::with_suite(&sweeps.concat());
    for source in [["--emit", "m.json"], ["--from", "m.json"]] {
        assert_eq!(
            findings(&project.report(&[&UPDATE[..], &source].concat()).exits(1)),
            [
                "growth capped/pairs/1600 n.at_most",
                "growth late/pairs/1600 n",
                "growth late/unknown/1600 n",
                "growth lookup/scan/1600 n"
            ]
        );
    }
    let as_tests = ["bench", "--bench", "counters", "capped"];
    Run::of(
        project
            .command("cargo")
            .args(as_tests)
            .env("CHECK_PERF_EMIT_DIR", "parts"),
    )
    .exits(0);
    assert_eq!(
        findings(&project.report(&[&UPDATE[..], &["--from", "parts"]].concat())),
        ["growth capped/pairs/1600 n.at_most"]
    );
}

#[test]
fn three_counts_alone_tell_a_lookup_from_a_scan_and_a_sort_from_pairs() {
    let project = Project::new();
    for (growth, counter, counts, code) in [
        ("constant", "work.steps", [116_236, 116_220, 116_292], 0),
        ("constant", "work.steps", [324, 293, 531], 0),
        ("constant", "work.steps", [2_005, 8_005, 32_005], 1),
        ("linear", "alloc.bytes", [0, 0, 12_800], 0),
        ("linear", "work.steps", [0, 0, 127_992_000], 1),
    ] {
        let sizes = [1_000, 4_000, 16_000];
        let mut measurement = json!({"version": 2});
        for (size, count) in sizes.into_iter().zip(counts) {
            let name = format!("s/{size}");
            measurement["scenarios"][&name][counter] = count.into();
            measurement["marks"][&name]["sweep"] =
                json!({"name": "s", "growth": growth, "sizes": sizes});
        }
        project.write("m.json", &measurement.to_string());
        project
            .check_perf(&[&UPDATE[..], &["--from", "m.json"]].concat())
            .exits(code);
    }
}

#[test]
fn a_sweep_stays_whole_in_shards_and_files() {
    let project = Project::with_suite(LINEAR);
    project.accept();
    let emitted = |selection: &[&str]| {
        project
            .check_perf(&[selection, &["--emit", "m.json"]].concat())
            .exits(0);
        let measurement: serde_json::Value = serde_json::from_str(&project.read("m.json")).unwrap();
        measurement["scenarios"].as_object().unwrap().len()
    };
    assert_eq!(
        [emitted(&["--shard", "1/2"]), emitted(&["--shard", "2/2"])],
        [1, 3]
    );
    assert_eq!(
        [
            emitted(&["--only", "rows/4*"]),
            emitted(&["--only", "rows"])
        ],
        [3, 3]
    );

    for only in ["rows", "rows/400"] {
        project
            .check_perf(&["diff", "m.json", "--only", only])
            .exits(0)
            .says("3 selected scenarios");
    }

    // A shard's file tells of its own sweeps alone, and is dealt the same scenarios all the same.
    let more = r#".scenario("x", |s| s.measure(|| ())).scenario("y", |s| s.measure(|| ()))"#;
    project.set_suite(&format!("{LINEAR}{more}"));
    project.accept();
    for shard in ["1/2", "2/2"] {
        emitted(&["--shard", shard]);
        project
            .check_perf(&["--shard", shard, "--from", "m.json"])
            .exits(0);
    }

    // As tests, each size writes a file of its own.
    let parts = project.root.join("parts");
    let as_tests = |filter: &[&str]| {
        let mut cargo = project.command("cargo");
        cargo
            .args(["bench", "--bench", "counters", "--"])
            .args(filter);
        Run::of(cargo.env("CHECK_PERF_EMIT_DIR", &parts)).exits(0);
    };
    as_tests(&["--skip", "rows/400"]);
    project
        .check_perf(&["--from", "parts"])
        .exits(2)
        .says(r#"not its scenario "rows/400""#);
    as_tests(&[]);
    project.check_perf(&["--from", "parts"]).exits(0);
}

#[test]
fn sizes_that_are_too_few_or_too_close_are_an_error() {
    let project = Project::with_suite(&LINEAR.replace("100, 400, 1_600", "100, 1_600"));
    project
        .check_perf(&[])
        .exits(2)
        .says(r#"sweep "rows" are too few"#);
    project.edit("benches/counters.rs", "100, 1_600", "100, 110, 120");
    project.check_perf(&[]).exits(2).says("too close");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "builds for ten seconds or more"]
fn pushing_inserting_and_sorting_are_linear_at_any_sizes() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut sizes = vec![[10, 100, 1_000], [100, 400, 1_600], [1_000, 2_000, 4_000]];
    sizes.extend((0..12).map(|_| {
        let first = random.usize(20..700);
        let second = first * 3 + random.usize(..first * 3);
        [first, second, second * 3 + random.usize(..second * 3)]
    }));
    let bodies = [
        (
            "push",
            "let mut all = Vec::new(); (0..n).for_each(|i| black_box(&mut all).push(i)); all",
        ),
        (
            "map",
            "let mut all = std::collections::HashMap::new(); (0..n).for_each(|i| drop(all.insert(i, i))); all",
        ),
        (
            "sort",
            "let mut all: Vec<_> = (0..n as u32).map(|i| i.wrapping_mul(i).wrapping_mul(2_654_435_761)).collect(); all.sort(); all",
        ),
    ];
    let sweep = |(name, body)| {
        format!(
            "suite = suite.sweep(format!(\"{name}/{{index}}\"), sizes, check_perf::Growth::Linear, |s, n| drop(s.measure(|| {{ {body} }})));"
        )
    };
    let project = crate::fixture::collecting(&["work"], "");
    let suite = format!(
        "{sizes:?}.into_iter().enumerate().fold(Suite::new(), |mut suite, (index, sizes)| {{ {} suite }})",
        bodies.map(sweep).concat()
    );
    project.edit("benches/counters.rs", "Suite::new()", &suite);
    let found = findings(&project.report(&[]).exits(1));
    assert_eq!(found.len(), 1 + 9 * sizes.len(), "{found:?}");
    assert!(!found.iter().any(|finding| finding.starts_with("growth")));
}
