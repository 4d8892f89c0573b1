//! Measures a sweep at further sizes, where its own sizes leave a counter's growth in doubt.

use super::error::Error;
use super::pool;
use super::suites::Suites;
use crate::command::gate::verdict::samples::Samples;
use crate::command::gate::verdict::sweep::{Point, Sweep};
use crate::measure::growth::FURTHER_SIZE;

/// Adds the further points to the marks of each sweep in `samples` that needs them.
pub fn measure(suites: &Suites, samples: &mut Samples) -> Result<(), Error> {
    let in_doubt = |name: &String| {
        let (sweep, points) = samples.sweep_ending_in(name)?;
        sweep
            .is_in_doubt(&points)
            .then(|| (name.clone(), sweep.clone()))
    };
    let sweeps = Vec::from_iter(samples.first().keys().filter_map(in_doubt));
    let further = pool::run(sweeps.len(), suites.jobs(), |job| {
        let (name, sweep) = &sweeps[job];
        let points = sweep.further_sizes().into_iter();
        Ok::<Option<Vec<Point>>, Error>(points.map(|size| point(suites, name, size)).collect())
    })?;
    for ((name, _), points) in sweeps.iter().zip(further) {
        samples.marks_of(name).further = points.unwrap_or_default();
    }
    Ok(())
}

/// Runs the largest scenario of a sweep at `size`. Its author has not promised that it runs there,
/// so a failure only leaves the doubt standing.
fn point(suites: &Suites, scenario: &str, size: u64) -> Option<Point> {
    let mut suite = suites.executable(scenario)?.clone();
    (suite.variation.variables).push((FURTHER_SIZE, Some(size.to_string().into())));
    let run = suites.run_with(&suite, scenario).ok()?;
    // A library that does not know the variable has run the usual size.
    let has_size = |sweep: &Sweep| sweep.sizes.last() == Some(&size);
    run.marks
        .sweep
        .iter()
        .any(has_size)
        .then(|| run.marks.point(&run.counters))
}
