//! A trace says where each count came from, and changes none.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::project::Run;
use crate::suite::{Executable, append, reply, with_source};

const SOURCE: &str = include_str!("suites/traced.rs");

/// The stacks, once their sums and the trace's totals are seen to equal a plain run's.
#[track_caller]
fn stacks(suite: &Executable, scenario: &str) -> Vec<Value> {
    let (plain, traced) = (
        suite.ask(&["run", scenario]),
        suite.ask(&["trace", scenario]),
    );
    assert_eq!(traced["counters"], plain["counters"], "{scenario}");
    assert_eq!(traced["threads"], plain["threads"], "{scenario}");
    let counters = |holder: &Value| -> BTreeMap<String, u64> {
        serde_json::from_value(holder["counters"].clone()).unwrap()
    };
    let stacks = traced["stacks"].as_array().unwrap().clone();
    let mut rest = counters(&plain);
    rest.remove("alloc.peak_bytes");
    for (name, amount) in stacks.iter().flat_map(counters) {
        *rest.get_mut(&name).unwrap() -= amount;
    }
    assert!(rest.values().all(|left| *left == 0), "{scenario}: {rest:?}");
    stacks
}

/// The line of the suite that ends in this comment.
fn line(mark: &str) -> Value {
    json!(
        1 + SOURCE
            .lines()
            .position(|line| line.ends_with(&format!("// {mark}")))
            .unwrap()
    )
}

fn with<'a>(stacks: &'a [Value], counter: &'a str) -> impl Iterator<Item = &'a Value> {
    stacks
        .iter()
        .filter(move |stack| stack["counters"].get(counter).is_some())
}

#[test]
fn stacks_sum_to_a_plain_runs_totals_and_lead_to_the_line() {
    let project = with_source(SOURCE);
    append(&project, "Cargo.toml", "[profile.bench]\ndebug = true\n");
    let suite = Executable::of(&project);

    let sites = stacks(&suite, "sites");
    let passes = |stack: &&Value, mark| {
        let mut frames = stack["frames"].as_array().unwrap().iter();
        let in_suite = |frame: &Value| {
            frame["file"]
                .as_str()
                .is_some_and(|file| file.ends_with("counters.rs"))
        };
        frames.any(|frame| frame["line"] == line(mark) && in_suite(frame))
    };
    let boxed = Vec::from_iter(with(&sites, "alloc.count").filter(|stack| passes(stack, "boxes")));
    assert_eq!(boxed.len(), 1, "{sites:#?}");
    assert_eq!(
        boxed[0]["counters"],
        json!({ "alloc.count": 1_000, "alloc.bytes": 8_000 })
    );
    let grown = with(&sites, "alloc.reallocs")
        .find(|stack| passes(stack, "grows"))
        .unwrap();
    assert_eq!(
        grown["counters"],
        json!({ "alloc.reallocs": 1, "alloc.bytes": 90 })
    );
    let first = &with(&sites, "rows").next().unwrap()["frames"][0];
    assert_eq!(
        (&first["line"], &first["function"]),
        (&line("counts"), &json!("counters::sites"))
    );
    assert!(!json!(sites).to_string().contains("measure::trace"));

    for scenario in ["threads", "hashing", "ignoring"] {
        stacks(&suite, scenario);
    }
    // 4,096 leaves, each reached by another path.
    let recursion = stacks(&suite, "recursion");
    assert!(recursion.len() <= 16, "{} stacks", recursion.len());
}

#[test]
fn without_debug_information_a_count_still_has_its_line() {
    let sites = stacks(&Executable::of(&with_source(SOURCE)), "sites");
    assert_eq!(
        with(&sites, "rows").next().unwrap()["frames"][0]["line"],
        line("counts")
    );
}

#[test]
fn a_scenario_that_takes_backtraces_itself_does_not_hang_the_tracer() {
    let project = with_source(SOURCE);
    let suite = Executable::of(&project);
    let trace = |scenario| {
        let request = ["--check-perf=1", "trace", scenario];
        Run::of(
            project
                .command(&suite.0)
                .args(request)
                .env("RUST_BACKTRACE", "1"),
        )
    };
    trace("panics").exits(101).says("wrong output");
    assert_eq!(
        reply(&trace("backtrace").exits(0))["counters"]["rows"],
        1_000
    );
}
