//! What the runner gives a kind of suite, and what it asks of one.

use std::fmt::Debug;
use std::path::Path;
use std::time::Duration;

use crate::command::gate::runner::cargo::{Build, Executable};
use crate::command::gate::runner::error::Error;
use crate::command::gate::runner::protocol::Counted;
use crate::command::gate::runner::spec::{Plan, Spec};
use crate::command::gate::verdict::environment::Environment;
use crate::command::gate::verdict::sweep::Sweep;
use crate::measure::family::Family;

/// One `[[suite]]` that is to be prepared.
pub struct Order<'a> {
    pub root: &'a Path,
    pub plan: &'a Plan,
    pub spec: &'a Spec,
    pub build: &'a Build,
}

/// A suite that is built, and whose scenarios are known by name.
#[derive(Debug)]
pub struct Suite {
    /// What messages call it.
    pub label: String,
    pub scenarios: Vec<String>,
    pub sweeps: Vec<Sweep>,
    pub environment: Environment,
    /// The families that were asked for, and that its target or its link does not have.
    pub left_out: Vec<&'static Family>,
    pub harness: Box<dyn Harness>,
}

/// Whether a scenario is being measured for the first time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Round {
    /// A run that was made in order to list the scenarios will do.
    First,
    Again,
}

/// Runs the scenarios of one suite.
pub trait Harness: Debug + Send + Sync {
    /// Runs each of `scenarios` once.
    fn run(&self, scenarios: &[&str], round: Round) -> Result<Vec<Counted>, Error>;

    /// Whether each scenario has processes of its own, so that several can run side by side.
    fn runs_apart(&self) -> bool;

    /// The program that cargo has built for it, if there is one.
    fn executable(&self) -> Option<&Executable> {
        None
    }

    /// One run of `scenario` by a variation of [`Self::executable`].
    fn run_with(&self, _: &Executable, scenario: &str) -> Result<Counted, Error> {
        Err(Error::Untraceable(scenario.to_owned()))
    }

    /// One run of `scenario` that counts one of some families, with the stacks that its counts came
    /// from. It is `None` if none of them is collected.
    fn trace(&self, scenario: &str, _: &[&Family]) -> Result<Option<Counted>, Error> {
        Err(Error::Untraceable(scenario.to_owned()))
    }

    /// How long the window of `scenario` takes in one run that counts nothing.
    fn time(&self, _: &str) -> Result<Duration, Error> {
        Err(Error::Untimeable)
    }

    /// Is called once every suite of the plan has been built.
    fn settle(&mut self) {}
}
