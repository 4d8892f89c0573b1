//! A project's suites: built, listed, and then run as often as the gate asks.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::Duration;

use super::cargo::{Build, Executable};
use super::error::Error;
use super::harnesses::{self, Harness, Order, Round, Suite};
use super::pool;
use super::protocol::Counted;
use super::spec::Plan;
use crate::command::gate::verdict::environment::Environment;
use crate::command::gate::verdict::samples::Samples;
use crate::command::gate::verdict::sweep::Sweep;
use crate::measure::family::Family;

/// Suites that are built, and whose scenarios are known by name.
#[derive(Debug, Default)]
pub struct Suites {
    suites: Vec<Suite>,
    /// For each scenario, the index of its suite in `suites`.
    owners: BTreeMap<String, usize>,
    jobs: Option<NonZeroUsize>,
    pub environment: Environment,
    pub sweeps: Vec<Sweep>,
    /// Each family that was asked for and left out, with the target. Either that or the link does not have it.
    pub left_out: BTreeSet<(&'static str, String)>,
}

impl Suites {
    /// Builds every suite of `plan`, and asks each for its scenarios.
    pub fn prepare(root: &Path, plan: &Plan, build: &Build) -> Result<Self, Error> {
        let mut suites = Self {
            jobs: plan.jobs,
            ..Self::default()
        };
        for spec in &plan.suites {
            let order = Order {
                root,
                plan,
                spec,
                build,
            };
            (harnesses::prepare(&order)?.into_iter()).try_for_each(|suite| suites.add(suite))?;
        }
        (suites.suites.iter_mut()).for_each(|suite| suite.harness.settle());
        Ok(suites)
    }

    fn add(&mut self, mut suite: Suite) -> Result<(), Error> {
        if suite.scenarios.is_empty() {
            return Err(Error::Empty(suite.label));
        }
        for name in std::mem::take(&mut suite.scenarios) {
            if let Some(first) = self.owners.insert(name.clone(), self.suites.len()) {
                return Err(Error::Twice {
                    name,
                    first: self.suites.get(first).unwrap_or(&suite).label.clone(),
                    second: suite.label,
                });
            }
        }
        self.environment = self.environment.join(&suite.environment);
        self.sweeps.append(&mut suite.sweeps);
        let target = suite.environment.target.clone().unwrap_or_default();
        let left_out = suite.left_out.iter();
        (self.left_out).extend(left_out.map(|family| (family.name, target.clone())));
        self.suites.push(suite);
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.owners.keys().map(String::as_str)
    }

    /// The program that holds `scenario`, if cargo has built one.
    pub fn executable(&self, scenario: &str) -> Option<&Executable> {
        self.harness(scenario).ok()?.executable()
    }

    /// Runs each of `names` `repeats` times.
    pub fn sample(&self, names: &[&str], repeats: usize) -> Result<Samples, Error> {
        let mut samples = Samples::default();
        self.run(names, Round::First, 1, &mut samples)?;
        self.resample(names, repeats.saturating_sub(1), &mut samples)?;
        Ok(samples)
    }

    /// Adds `repeats` further runs of each of `names`.
    pub fn resample(
        &self,
        names: &[&str],
        repeats: usize,
        samples: &mut Samples,
    ) -> Result<(), Error> {
        self.run(names, Round::Again, repeats, samples)
    }

    fn run(
        &self,
        names: &[&str],
        round: Round,
        repeats: usize,
        samples: &mut Samples,
    ) -> Result<(), Error> {
        let (mut apart, mut together) = (Vec::new(), BTreeMap::<usize, Vec<&str>>::new());
        for &name in names {
            match self.harness(name)?.runs_apart() {
                true => apart.push(vec![name]),
                false => together.entry(self.owners[name]).or_default().push(name),
            }
        }
        for (batches, jobs) in [(apart, self.jobs()), (together.into_values().collect(), 1)] {
            // A scenario's repeats follow one another, so that it never meets itself over a file or a port.
            let runs = pool::run(batches.len(), jobs, |job| {
                let harness = self.harness(batches[job][0])?;
                let runs = (0..repeats).map(|_| harness.run(&batches[job], round));
                runs.collect::<Result<Vec<_>, _>>()
            })?;
            for run in runs.into_iter().flatten().flatten() {
                // Like its counts, a scenario's marks are those of its first run.
                if round == Round::First && !run.marks.is_empty() {
                    *samples.marks_of(&run.scenario) = run.marks;
                }
                samples.add(&run.scenario, run.counters, run.threads);
            }
        }
        Ok(())
    }

    /// One run of `scenario`, with all that it reports.
    pub fn run_once(&self, scenario: &str) -> Result<Counted, Error> {
        let mut runs = self.harness(scenario)?.run(&[scenario], Round::Again)?;
        runs.pop()
            .ok_or_else(|| Error::Unknown(scenario.to_owned()))
    }

    /// As [`Harness::trace`].
    pub fn trace(&self, scenario: &str, families: &[&Family]) -> Result<Option<Counted>, Error> {
        self.harness(scenario)?.trace(scenario, families)
    }

    /// As [`Harness::time`].
    pub fn time(&self, scenario: &str) -> Result<Duration, Error> {
        self.harness(scenario)?.time(scenario)
    }

    /// One run of `scenario` by a variation of its executable.
    pub(super) fn run_with(&self, varied: &Executable, scenario: &str) -> Result<Counted, Error> {
        self.harness(scenario)?.run_with(varied, scenario)
    }

    /// How many scenarios may run at once.
    pub(super) fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().ok();
        self.jobs.or(cores).map_or(1, NonZeroUsize::get)
    }

    fn harness(&self, scenario: &str) -> Result<&dyn Harness, Error> {
        let index = self.owners.get(scenario);
        let index = index.ok_or_else(|| Error::Unknown(scenario.to_owned()))?;
        Ok(&*self.suites[*index].harness)
    }
}
