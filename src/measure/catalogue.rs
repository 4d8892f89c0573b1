//! A suite's scenarios by name: checks the names, and runs the one that is asked for.

use std::collections::BTreeSet;

use super::growth::DEGREE;
use super::misuse::{Fault, Misuse};
use super::outcome::Outcome;
use super::protocol::{Collecting, Job};
use super::scenario::Scenario;
use super::self_check;
use super::sweep::Sweep;

type Body<'a> = Box<dyn FnOnce(&mut Scenario) + 'a>;

/// The scenarios that a suite was given, in that order.
#[derive(Default)]
pub struct Catalogue<'a> {
    pub scenarios: Vec<(String, Body<'a>)>,
    pub sweeps: Vec<Sweep>,
}

impl Catalogue<'_> {
    /// The scenarios' names in the order given, once they and the allocator are known to be sound.
    pub fn names(&self) -> Result<Vec<&str>, Misuse> {
        self_check::prove_allocator()?;
        let names: Vec<&str> = self.scenarios.iter().map(|(name, _)| &**name).collect();
        let mut seen = BTreeSet::new();
        for &name in &names {
            if name.is_empty() {
                return Err(Misuse::EmptyName);
            } else if name.contains('\0') {
                return Err(Misuse::NulInName(name.to_owned()));
            } else if !seen.insert(name) {
                return Err(Misuse::DuplicateName(name.to_owned()));
            }
        }
        self.sweeps.iter().try_for_each(Sweep::validate)?;
        Ok(names)
    }

    /// The sweep that `scenario` is one size of.
    pub fn sweep_of(&self, scenario: &str) -> Option<&Sweep> {
        let (name, size) = scenario.rsplit_once('/')?;
        let has_size = |sweep: &Sweep| sweep.sizes.iter().any(|own| own.to_string() == size);
        self.sweeps
            .iter()
            .find(|sweep| sweep.name == name && has_size(sweep))
    }

    /// Runs one scenario in this process.
    pub fn measure(&mut self, name: &str, job: Job) -> Result<Outcome, Misuse> {
        self_check::prove_allocator()?;
        let mut places = (0..self.scenarios.len()).filter(|&i| self.scenarios[i].0 == name);
        let (scenario, body) = match (places.next(), places.next()) {
            (Some(place), None) => self.scenarios.swap_remove(place),
            (Some(_), Some(_)) => return Err(Misuse::DuplicateName(name.to_owned())),
            (None, _) => return Err(Misuse::UnknownScenario(name.to_owned())),
        };
        let outcome = Scenario::run(job, body).and_then(|mut outcome| {
            if let Some(sweep) = self
                .sweep_of(name)
                .filter(|_| job.collecting == Collecting::Alloc)
                && outcome
                    .counters
                    .insert(DEGREE.to_owned(), sweep.growth as u64)
                    .is_some()
            {
                return Err(Fault::NameTaken(DEGREE.to_owned()));
            }
            Ok(outcome)
        });
        outcome.map_err(|fault| Misuse::In { scenario, fault })
    }
}
