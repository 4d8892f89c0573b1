//! A `command` suite: a program in any language that prints a whole measurement.

use std::path::PathBuf;
use std::time::Duration;

use super::ask;
use crate::gate::document;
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
            first: unmarked(ask::produce(&folder, program, arguments, timeout)?)?,
            folder,
            program: program.to_owned(),
            arguments: arguments.to_vec(),
        })
    }

    pub fn run_again(&self, timeout: Duration) -> Result<Measurement, ask::Error> {
        unmarked(ask::produce(
            &self.folder,
            &self.program,
            &self.arguments,
            timeout,
        )?)
    }

    /// A scenario that only one of `run` and the first run has, if there is one.
    pub fn odd_scenario<'a>(&'a self, run: &'a Measurement) -> Option<&'a str> {
        let mut pairs = self.first.scenarios.beside(&run.scenarios);
        let odd = pairs.find(|(_, first, again)| first.is_none() || again.is_none());
        odd.map(|(name, ..)| name)
    }
}

/// Refuses a run that marks a scenario. The gate repeats a `command` suite, and judges that itself.
fn unmarked(run: Measurement) -> Result<Measurement, ask::Error> {
    match run.marks.iter().find(|(_, marks)| !marks.is_empty()) {
        None => Ok(run),
        Some((name, _)) => Err(document::Error::Invalid(format!(
            "it has marks for scenario {name:?}, which a `command` suite may not print"
        ))
        .into()),
    }
}
