//! Chooses and prepares the collectors of a suite, and merges what they count.

use super::ask;
use super::cargo::Executable;
use super::collectors::{self, Collector, Kind, Subject};
use super::protocol::{Counted, Verb};
use super::spec::{Plan, Source};
use crate::command::gate::verdict::environment::Environment;
use crate::command::gate::verdict::measurement::Measurement;
use crate::measure::family::{ALLOC, Family};
use crate::measure::growth::DEGREE;

/// The collectors of the suites of one `[[suite]]`.
#[derive(Debug)]
pub struct Collectors {
    active: Vec<(&'static Family, Box<dyn Collector>)>,
    /// The families that were asked for, and that the target does not have.
    pub left_out: Vec<&'static Family>,
}

impl Collectors {
    pub fn prepare(subject: &Subject<'_>) -> Result<Self, collectors::Error> {
        let (mut active, mut left_out) = (Vec::new(), Vec::new());
        for kind in collectors::ALL {
            if *kind.family != ALLOC && !subject.families.contains(&kind.family) {
                continue;
            }
            match (kind.exists_on)(subject.target) {
                true => active.push((kind.family, (kind.prepare)(subject)?)),
                false => left_out.push(kind.family),
            }
        }
        Ok(Self { active, left_out })
    }

    /// Has each collector run the scenario, one after another, and merges their counters.
    pub fn count(
        &self,
        suite: &Executable,
        verb: Verb,
        scenario: &str,
    ) -> Result<Counted, ask::Error> {
        let mut whole = Counted::nothing(scenario);
        for (family, collector) in &self.active {
            let mut reported = whole.counters.keys().chain(whole.capped.keys());
            if let Some(counter) = reported.find(|counter| family.has(counter)) {
                return Err(ask::Error::NameTaken {
                    counter: counter.clone(),
                    family: family.name,
                });
            }
            whole.merge(collector.count(suite, verb, scenario)?);
        }
        // A sweep's degree is declared, and not counted.
        match whole.counters.keys().all(|counter| counter == DEGREE) {
            true => Err(ask::Error::AllIgnored),
            false => Ok(whole),
        }
    }
}

/// A family that every bench target of `plan` collects on the target of `measurement`, and that
/// the measurement lacks altogether, though it is of such a suite.
pub fn missing_family(plan: &Plan, measurement: &Measurement) -> Option<&'static Family> {
    let benches = plan.suites.iter();
    let benches = benches.filter(|spec| matches!(spec.source, Source::Bench(_)));
    let collected = Vec::from_iter(benches.map(|spec| plan.families_of(spec)));
    let has = |family: &Family| {
        let mut counters = measurement.scenarios.values().flat_map(|all| all.keys());
        counters.any(|counter| family.reports(counter))
    };
    let is_missing = |kind: &&Kind| {
        !collected.is_empty()
            && collected.iter().all(|all| all.contains(&kind.family))
            && measurement.environment.targets().any(kind.exists_on)
            && !has(kind.family)
            && has(&ALLOC)
    };
    Some(collectors::ALL.iter().find(is_missing)?.family)
}

/// The families that can be collected on a target of `environment`.
pub fn families_on(environment: &Environment) -> Vec<&'static Family> {
    let exists = |kind: &&Kind| environment.targets().any(kind.exists_on);
    collectors::ALL
        .iter()
        .filter(exists)
        .map(|kind| kind.family)
        .collect()
}
