//! `explain` for steps.

use serde_json::json;

use crate::fixture::collecting;
use crate::steps::{LIBRARY, SCENARIOS, make_quadratic};

#[test]
#[ignore = "slow: links a counting build four times"]
fn the_line_that_grew_comes_first_and_the_total_is_the_gates() {
    let whole = r#".scenario("whole", |s| {
        let (all, text) = (Vec::from_iter(0..300), "é".repeat(100_000));
        s.measure(|| (subject::duplicates(&all), subject::columns(&text)));
    })
    .scenario("small", |s| s.at_most("alloc.count", 5).measure(|| { count!("n"); drop(black_box(Box::new(subject::duplicates(&[1, 2, 2])))) }))"#;
    let project = collecting(&["work"], &format!("{SCENARIOS}{whole}"));
    project.write("src/lib.rs", LIBRARY);
    project.commit("linear");
    project.edit("src/lib.rs", "sorted[i - 1..i]", "sorted[..i]");
    let counts = project.accept();
    let explain = |arguments: &[&str]| {
        project
            .check_perf(&[&["explain"], arguments].concat())
            .exits(0)
    };

    let grown = explain(&["whole", "--base", "HEAD"])
        .says("Steps are sampled")
        .says("The totals equal the gate's.");
    let first = grown
        .stdout
        .lines()
        .find(|line| line.contains(".rs:"))
        .unwrap();
    assert!(
        first.contains("src/lib.rs:4 in") && first.trim().starts_with('+'),
        "{}",
        grown.stdout
    );
    assert!(!grown.stdout.contains("generated code"), "{}", grown.stdout);
    assert!(!grown.stdout.contains("src/lib.rs:8"), "{}", grown.stdout);

    for (scenario, is_sampled) in [("whole", true), ("small", false)] {
        let explained = explain(&[scenario, "--format", "json"]).json();
        let sites = explained["sites"].as_array().unwrap().iter();
        let steps: u64 = sites
            .filter_map(|site| site["now"]["counters"]["work.steps"].as_u64())
            .sum();
        assert_eq!(steps, counts[scenario]["work.steps"]);
        assert_eq!(
            explained["now"]["step_samples"].is_u64(),
            is_sampled,
            "{explained:#}"
        );
    }

    project.write("src/lib.rs", LIBRARY);
    make_quadratic(&project);
    let drained = explain(&["drain", "--format", "json"]).json();
    let site = &drained["sites"][0]["now"];
    assert_eq!(
        json!([site["file"], site["line"]]),
        json!(["src/lib.rs", 12])
    );
    assert_eq!(
        site["counters"]["work.bulk_bytes"],
        (128..2_000).sum::<u64>() * 8
    );
}
