//! A `command` suite: a program in any language that prints a whole measurement.

use std::path::PathBuf;
use std::time::Duration;

use super::ask;
use crate::gate::measurement::Measurement;

/// A `command` suite that has been run once. Only running it tells its scenarios, so that first
/// run is kept.
#[derive(Debug)]
pub struct Producer {
    folder: PathBuf,
    program: String,
    arguments: Vec<String>,
    pub first: Measurement,
}

impl Producer {
    /// Runs the program for the first time.
    pub fn start(
        folder: PathBuf,
        program: &str,
        arguments: &[String],
        timeout: Duration,
    ) -> Result<Self, ask::Error> {
        Ok(Self {
            first: ask::produce(&folder, program, arguments, timeout)?,
            folder,
            program: program.to_owned(),
            arguments: arguments.to_vec(),
        })
    }

    pub fn run_again(&self, timeout: Duration) -> Result<Measurement, ask::Error> {
        ask::produce(&self.folder, &self.program, &self.arguments, timeout)
    }

    /// A scenario that only one of `run` and the first run has, if there is one.
    pub fn odd_scenario<'a>(&'a self, run: &'a Measurement) -> Option<&'a str> {
        let mut pairs = self.first.scenarios.beside(&run.scenarios);
        let odd = pairs.find(|(_, first, again)| first.is_none() || again.is_none());
        odd.map(|(name, ..)| name)
    }
}
