//! Where a check's or an update's counts come from: the suites, or `--from`.

use super::error::Error;
use super::options::Options;
use super::output_file;
use crate::gate::baseline::Baseline;
use crate::gate::document;
use crate::gate::environment::Environment;
use crate::gate::heads::Heads;
use crate::gate::measurement::{Measurement, Version};
use crate::gate::reconcile;
use crate::gate::samples::Samples;
use crate::gate::selection::Selection;
use crate::ledger::Ledger;
use crate::runner::settings::Settings;
use crate::runner::{self, Build, Suites};

pub enum Source {
    Suites(Suites),
    Files(Measurement),
}

impl Source {
    /// Builds the suites or reads the files. Only then is the target known, and so the baseline.
    pub fn open(options: &Options) -> Result<(Self, Ledger), Error> {
        let root = &options.root;
        let settings = Settings::load(root)?;
        // A slip in `[guard]` would otherwise show only when the hook next refuses a call.
        crate::guard::Settings::load(root)?;
        let source = if options.from.is_empty() {
            Self::Suites(Suites::prepare(
                root,
                &settings.plan(options.baseline.as_ref()),
                &Build::default(),
            )?)
        } else {
            Self::Files(runner::files::join(&options.from)?)
        };
        let name = match &options.baseline {
            Some(name) => Some(name),
            None => settings.baseline_for(source.environment())?,
        };
        Ok((source, Ledger::new(root, name)))
    }

    pub fn environment(&self) -> &Environment {
        match self {
            Self::Suites(suites) => &suites.environment,
            Self::Files(measurement) => &measurement.environment,
        }
    }

    pub fn suites(&self) -> Option<&Suites> {
        match self {
            Self::Suites(suites) => Some(suites),
            Self::Files(_) => None,
        }
    }

    /// The scenarios that can be measured.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Suites(suites) => suites.names().collect(),
            Self::Files(measurement) => measurement.scenarios.keys().map(String::as_str).collect(),
        }
    }

    pub fn select(
        &self,
        options: &Options,
        baseline: Option<&Baseline>,
        heads: &Heads,
    ) -> Result<Selection, Error> {
        let mut known = self.names();
        known.extend(reconcile::recorded(baseline, heads));
        Ok(Selection::new(
            options.only.clone(),
            options.shard,
            Baseline::scenarios(baseline),
            &known,
        )?)
    }

    /// Measures what is selected, and writes it where `--emit` says. Suites run `repeats` times.
    /// Files give up their counts, so this is called once.
    pub fn measure(
        &mut self,
        options: &Options,
        selection: &Selection,
        repeats: usize,
    ) -> Result<Samples, Error> {
        let samples = match self {
            Self::Suites(suites) => suites.sample(
                &suites
                    .names()
                    .filter(|name| selection.includes(name))
                    .collect::<Vec<_>>(),
                repeats,
            )?,
            Self::Files(measurement) => {
                measurement
                    .scenarios
                    .retain(|name, _| selection.includes(name));
                Samples::once(std::mem::take(&mut measurement.scenarios))
            }
        };
        if let Some(path) = &options.emit {
            let measurement = Measurement {
                version: Version::FIRST,
                environment: self.environment().clone(),
                scenarios: samples.first().clone(),
            };
            output_file::save(
                &options.root,
                "--emit",
                path,
                &document::render(&measurement)?,
            )?;
        }
        Ok(samples)
    }
}
