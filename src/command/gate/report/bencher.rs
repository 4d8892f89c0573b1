//! The measurement in the Bencher Metric Format: each scenario is a benchmark, and each counter a measure.
//! A Bencher project takes one version of that format, and refuses the other.

use std::collections::BTreeMap;

use serde::Serialize;

use super::outcome::{Outcome, Report};
use crate::command::gate::verdict::counters::{Count, Counters};
use crate::command::gate::verdict::document;

#[derive(Serialize)]
struct Metric {
    value: Count,
}

type Measures<'a> = BTreeMap<&'a String, Metric>;

/// A benchmark's measures for one set of parameters. A scenario has none.
#[derive(Serialize)]
struct Entry<'a> {
    measures: Measures<'a>,
}

pub fn version_0(report: &Report) -> Result<String, serde_json::Error> {
    render(report, |measures| measures)
}

pub fn version_1(report: &Report) -> Result<String, serde_json::Error> {
    render(report, |measures| [Entry { measures }])
}

/// Renders what was measured, whatever the findings. An error prints nothing, since an empty
/// object would pass for a run.
fn render<'a, T: Serialize>(
    report: &'a Report,
    benchmark: fn(Measures<'a>) -> T,
) -> Result<String, serde_json::Error> {
    let measured = match &report.outcome {
        Outcome::Compared(comparison) => &comparison.measured,
        Outcome::Updated(update) => &update.measured,
        Outcome::Error(_) => return Ok(String::new()),
    };
    let benchmarks: BTreeMap<_, _> = measured
        .iter()
        .map(|(name, counters)| (name, benchmark(metrics(counters))))
        .collect();
    document::render(&benchmarks)
}

fn metrics(counters: &Counters) -> Measures<'_> {
    counters
        .iter()
        .map(|(name, &value)| (name, Metric { value }))
        .collect()
}
