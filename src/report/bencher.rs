//! The measurement in the Bencher Metric Format: each scenario is a benchmark, and each counter a measure.

use std::collections::BTreeMap;

use serde::Serialize;

use super::outcome::{Outcome, Report};
use crate::gate::counters::{Count, Counters};
use crate::gate::document;

#[derive(Serialize)]
struct Metric {
    value: Count,
}

/// Renders what was measured, whatever the findings. An error prints nothing, since an empty
/// object would pass for a run.
pub fn render(report: &Report) -> Result<String, serde_json::Error> {
    let measured = match &report.outcome {
        Outcome::Compared(comparison) => &comparison.measured,
        Outcome::Updated(update) => &update.measured,
        Outcome::Error(_) => return Ok(String::new()),
    };
    let benchmarks: BTreeMap<_, _> = measured
        .iter()
        .map(|(name, counters)| (name, metrics(counters)))
        .collect();
    document::render(&benchmarks)
}

fn metrics(counters: &Counters) -> BTreeMap<&String, Metric> {
    counters
        .iter()
        .map(|(name, &value)| (name, Metric { value }))
        .collect()
}
