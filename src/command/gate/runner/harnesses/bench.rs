//! A bench target whose `main` runs the library's `Suite`.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::harness::{Harness, Order, Round, Spread, Suite, Taken};
use crate::command::gate::runner::cargo::{self, Executable, Site};
use crate::command::gate::runner::collecting::Collectors;
use crate::command::gate::runner::collectors::{self, Subject};
use crate::command::gate::runner::error::Error;
use crate::command::gate::runner::protocol::{Counted, Listed};
use crate::command::gate::runner::spec::{Bench, Plan};
use crate::command::gate::runner::{ask, child};
use crate::command::gate::verdict::build_settings::BuildSettings;
use crate::command::gate::verdict::environment::{Environment, METHOD};
use crate::measure::family::{Family, INSTRUMENTED};
use crate::measure::protocol::{NANOSECONDS, TIME};
use crate::runtime::source;

#[derive(Debug)]
struct BenchTarget {
    executable: Executable,
    collectors: Arc<Collectors>,
    timeout: Duration,
    /// Whether its library answers a request for a time.
    can_time: bool,
}

/// One suite for each package that has the bench target.
pub fn prepare(order: &Order<'_>, bench: &Bench) -> Result<Vec<Suite>, Error> {
    let site = Site::open(&order.spec.folder(order.root), order.build)?;
    let (families, link) = (
        order.plan.families_of(order.spec),
        order.plan.link_of(order.spec),
    );
    let counting = || collectors::build::counting(&site, bench, order.build, families, link);
    let (executables, counting) = site.build_both(bench, order.build, counting)?;
    let listings = executables.iter().map(|executable| list(order, executable));
    let listings = listings.collect::<Result<Vec<Listed>, Error>>()?;
    let is_newer = |listed: &Listed| listed.runtime > source::INTERFACE;
    if listings.iter().any(is_newer) && INSTRUMENTED.iter().any(|own| families.contains(own)) {
        return Err(Error::NewerLibrary);
    }
    // Settings that are borrowed can name a family that an earlier commit's library did not have.
    let is_known = |family: &&Family| listings.iter().all(|listed| listed.knows(family));
    let families = &Vec::from_iter(families.iter().copied().filter(is_known));
    let counting = match INSTRUMENTED.iter().any(|own| families.contains(own)) {
        true => counting.suites()?,
        false => Vec::new(),
    };

    // One call of cargo builds for one target.
    let target = listings.iter().find_map(|listed| listed.target.as_deref());
    let subject = Subject {
        counting: &counting,
        link,
        listings: &listings,
        target: target.unwrap_or_default(),
        families,
        timeout: order.plan.timeout,
    };
    let collectors = Arc::new(Collectors::prepare(&subject).map_err(Error::Collector)?);

    let suite = |(executable, listed): (Executable, Listed)| Suite {
        label: order.label(&executable),
        scenarios: listed.scenarios,
        sweeps: listed.sweeps,
        environment: Environment {
            compiler: listed.compiler,
            target: listed.target,
            profile: Some(bench.profile().to_owned()),
            build: Some(order.spec.named(&executable.speed_settings)),
            method: Some(METHOD),
            link: (!counting.is_empty()).then_some(link),
            machine: None,
        },
        left_out: collectors.left_out.clone(),
        harness: Box::new(BenchTarget {
            executable,
            collectors: Arc::clone(&collectors),
            timeout: order.plan.timeout,
            can_time: listed.runtime >= 3,
        }),
    };
    Ok(executables.into_iter().zip(listings).map(suite).collect())
}

/// Asks a suite for its scenarios. Its library must know every family that is to be collected.
fn list(order: &Order<'_>, executable: &Executable) -> Result<Listed, Error> {
    let label = order.label(executable);
    let listed = ask::list(executable, order.plan.timeout).map_err(Error::of_suite(&label))?;
    let is_unknown = |family: &&&Family| !listed.knows(family) && !order.plan.is_borrowed;
    match order.plan.families_of(order.spec).iter().find(is_unknown) {
        Some(family) => Err(Error::OldLibrary {
            label,
            family: family.name,
        }),
        None => Ok(listed),
    }
}

/// The settings that decide how fast the code of the plan's bench targets is, for a measurement
/// that does not tell them. `None` if it has none in a Cargo package.
pub fn build_settings(root: &Path, plan: &Plan) -> Result<Option<BuildSettings>, Error> {
    let mut all = None::<BuildSettings>;
    for spec in &plan.suites {
        if let Some(bench) = spec.source.cargo()
            && let Some(settings) = cargo::profile::without_building(&spec.folder(root), bench)?
        {
            all.get_or_insert_default().extend(spec.named(&settings));
        }
    }
    Ok(all)
}

impl Harness for BenchTarget {
    fn run(&self, scenarios: &[&str], _: Round) -> Result<Vec<Counted>, Error> {
        self.run_with(&self.executable, scenarios)
    }

    fn has_named_counters(&self) -> bool {
        true
    }

    fn spread(&self) -> Spread {
        Spread::Apart
    }

    fn executable(&self) -> Option<&Executable> {
        Some(&self.executable)
    }

    fn run_with(&self, suite: &Executable, scenarios: &[&str]) -> Result<Vec<Counted>, Error> {
        let run =
            |name: &&str| (self.collectors.count(suite, name)).map_err(Error::of_scenario(name));
        scenarios.iter().map(run).collect()
    }

    fn trace(&self, scenario: &str, families: &[&Family]) -> Result<Option<Counted>, Error> {
        let trace = self.collectors.trace(&self.executable, scenario, families);
        trace.map_err(Error::of_scenario(scenario))
    }

    fn time(&self, scenario: &str) -> Result<Taken, Error> {
        if !self.can_time {
            return Err(Error::TooOldToTime);
        }
        let run = |command: &mut _| child::run(command, self.timeout);
        let timed = ask::ask::<Counted>(&self.executable, &["run", scenario, TIME], run);
        let told = |timed: Counted| {
            timed
                .counters
                .get(NANOSECONDS)
                .copied()
                .ok_or(ask::Error::NoCounters)
        };
        let nanoseconds = timed.and_then(told).map_err(Error::of_scenario(scenario))?;
        Ok(Taken {
            time: Duration::from_nanos(nanoseconds.0),
            is_warm: false,
        })
    }

    fn settle(&mut self) {
        self.executable.settle();
    }
}
