//! A suite's scenarios by name: checks the names, and runs the one that is asked for.

use std::collections::BTreeSet;

use super::misuse::Misuse;
use super::recording::Mode;
use super::scenario::{Outcome, Scenario};
use super::self_check;

type Body<'a> = Box<dyn FnOnce(&mut Scenario) + 'a>;

/// The scenarios that a suite was given, in that order.
#[derive(Default)]
pub struct Catalogue<'a> {
    pub scenarios: Vec<(String, Body<'a>)>,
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
        Ok(names)
    }

    /// Runs one scenario in this process.
    pub fn measure(mut self, name: &str, mode: Mode) -> Result<Outcome, Misuse> {
        self_check::prove_allocator()?;
        let mut places = (0..self.scenarios.len()).filter(|&i| self.scenarios[i].0 == name);
        let (scenario, body) = match (places.next(), places.next()) {
            (Some(place), None) => self.scenarios.swap_remove(place),
            (Some(_), Some(_)) => return Err(Misuse::DuplicateName(name.to_owned())),
            (None, _) => return Err(Misuse::UnknownScenario(name.to_owned())),
        };
        Scenario::run(mode, body).map_err(|fault| Misuse::In { scenario, fault })
    }
}
