//! Repeated runs of scenarios, and what their disagreement means.

use std::collections::BTreeSet;

use serde::Serialize;

use super::counters::{ByName, Count, Counters, Scenarios};
use crate::measure::family::alloc;

/// Each scenario's first run, and whatever later runs differed from it. The first run is always
/// the one that is judged, so no repeat can turn a failure into a pass.
#[derive(Debug, Default)]
pub struct Samples {
    first: Scenarios,
    differing: ByName<Vec<Counters>>,
    threaded: BTreeSet<String>,
}

/// Why a counter most likely varies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// Threads did the same work in all, and shared it out differently: only the peak varies.
    Peak,
    /// More than one thread counted inside the window.
    Threads,
    /// One thread did different work: hash order, random numbers or the clock.
    Randomness,
}

impl Samples {
    /// One run of each scenario.
    pub fn once(scenarios: Scenarios) -> Self {
        Self {
            first: scenarios,
            ..Self::default()
        }
    }

    pub fn add(&mut self, scenario: &str, counters: Counters, threads: u64) {
        if threads > 1 {
            self.threaded.insert(scenario.to_owned());
        }
        match self.first.get(scenario) {
            None => drop(self.first.insert(scenario.to_owned(), counters)),
            Some(first) if *first == counters => {}
            Some(_) => self
                .differing
                .entry(scenario.to_owned())
                .or_default()
                .push(counters),
        }
    }

    pub fn first(&self) -> &Scenarios {
        &self.first
    }

    pub fn into_first(self) -> Scenarios {
        self.first
    }

    /// The counters of `scenario` that varied, each with the values seen. `None` stands for a
    /// run that did not touch the counter.
    pub fn unstable(&self, scenario: &str) -> ByName<Vec<Option<Count>>> {
        let Some(differing) = self.differing.get(scenario) else {
            return ByName::new();
        };
        let runs = || self.first.get(scenario).into_iter().chain(differing);
        let names: BTreeSet<&String> = runs().flat_map(|run| run.keys()).collect();
        names
            .into_iter()
            .map(|name| {
                (
                    name,
                    runs()
                        .map(|run| run.get(name).copied())
                        .collect::<BTreeSet<_>>(),
                )
            })
            .filter(|(_, values)| values.len() > 1)
            .map(|(name, values)| (name, Vec::from_iter(values)))
            .collect()
    }

    pub fn cause(&self, scenario: &str) -> Cause {
        if !self.threaded.contains(scenario) {
            Cause::Randomness
        } else if self.unstable(scenario).keys().eq([alloc::PEAK_BYTES]) {
            Cause::Peak
        } else {
            Cause::Threads
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_likely_cause_follows_from_the_threads_and_from_what_varies() {
        for (counter, threads, cause) in [
            ("alloc.peak_bytes", 2, Cause::Peak),
            ("alloc.count", 2, Cause::Threads),
            ("alloc.peak_bytes", 1, Cause::Randomness),
        ] {
            let mut samples = Samples::default();
            for value in [1, 2] {
                samples.add(
                    "a",
                    [(counter, Count(value)), ("steady", Count(0))]
                        .into_iter()
                        .collect(),
                    threads,
                );
            }
            assert_eq!(samples.cause("a"), cause);
        }
    }
}
