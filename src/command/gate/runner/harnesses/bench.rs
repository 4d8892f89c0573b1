//! A bench target whose `main` runs the library's `Suite`.

use std::path::Path;
use std::sync::Arc;

use super::harness::{Harness, Order, Round, Suite};
use crate::command::gate::runner::ask;
use crate::command::gate::runner::cargo::{self, Executable, Site};
use crate::command::gate::runner::collecting::Collectors;
use crate::command::gate::runner::collectors::Subject;
use crate::command::gate::runner::error::Error;
use crate::command::gate::runner::protocol::{Counted, Listed, Verb};
use crate::command::gate::runner::spec::{Bench, Plan, Source, Spec};
use crate::command::gate::verdict::build_settings::BuildSettings;
use crate::command::gate::verdict::environment::Environment;
use crate::measure::family::Family;

#[derive(Debug)]
struct BenchTarget {
    executable: Executable,
    collectors: Arc<Collectors>,
}

/// One suite for each package that has the bench target.
pub fn prepare(order: &Order<'_>, bench: &Bench) -> Result<Vec<Suite>, Error> {
    let site = Site::open(&order.spec.folder(order.root), order.build)?;
    let executables = site.build(bench, order.build)?;
    let listings = executables.iter().map(|executable| list(order, executable));
    let listings = listings.collect::<Result<Vec<Listed>, Error>>()?;

    // One call of cargo builds for one target.
    let target = listings.iter().find_map(|listed| listed.target.as_deref());
    let subject = Subject {
        site: &site,
        bench,
        build: order.build,
        plain: &executables,
        listings: &listings,
        target: target.unwrap_or_default(),
        families: order.plan.families_of(order.spec),
        timeout: order.plan.timeout,
    };
    let collectors = Arc::new(Collectors::prepare(&subject).map_err(Error::Collector)?);

    let suite = |(executable, listed): (Executable, Listed)| Suite {
        label: label(order, &executable),
        scenarios: listed.scenarios,
        sweeps: listed.sweeps,
        environment: Environment {
            compiler: listed.compiler,
            target: listed.target,
            profile: Some(bench.profile().to_owned()),
            build: Some(named(order.spec, &executable.speed_settings)),
            machine: None,
        },
        left_out: collectors.left_out.clone(),
        harness: Box::new(BenchTarget {
            executable,
            collectors: Arc::clone(&collectors),
        }),
    };
    Ok(executables.into_iter().zip(listings).map(suite).collect())
}

/// Asks a suite for its scenarios. Its library must know every family that is to be collected.
fn list(order: &Order<'_>, executable: &Executable) -> Result<Listed, Error> {
    let label = label(order, executable);
    let listed = ask::list(executable, order.plan.timeout).map_err(Error::of_suite(&label))?;
    let is_unknown = |family: &&&Family| !listed.families.iter().any(|name| name == family.name);
    match order.plan.families_of(order.spec).iter().find(is_unknown) {
        Some(family) => Err(Error::OldLibrary {
            label,
            family: family.name,
        }),
        None => Ok(listed),
    }
}

fn label(order: &Order<'_>, Executable { name, folder, .. }: &Executable) -> String {
    let package = folder.strip_prefix(order.root).unwrap_or(folder);
    format!("`{name}` of {}", package.join("Cargo.toml").display())
}

/// The settings that decide how fast the code of the plan's bench targets is, for a measurement
/// that does not tell them. `None` if it has none in a Cargo package.
pub fn build_settings(root: &Path, plan: &Plan) -> Result<Option<BuildSettings>, Error> {
    let mut all = None::<BuildSettings>;
    for spec in &plan.suites {
        if let Source::Bench(bench) = &spec.source
            && let Some(settings) = cargo::profile::without_building(&spec.folder(root), bench)?
        {
            all.get_or_insert_default().extend(named(spec, &settings));
        }
    }
    Ok(all)
}

/// Suites in other folders may have workspaces of their own, so their settings are named after the folder.
fn named(spec: &Spec, settings: &BuildSettings) -> BuildSettings {
    let named = |(key, value): (&String, &String)| match &spec.directory {
        Some(folder) => (format!("{key} in {}", folder.display()), value.clone()),
        None => (key.clone(), value.clone()),
    };
    settings.iter().map(named).collect()
}

impl Harness for BenchTarget {
    fn run(&self, scenarios: &[&str], _: Round) -> Result<Vec<Counted>, Error> {
        let run = |name: &&str| self.run_with(&self.executable, Verb::Run, name);
        scenarios.iter().map(run).collect()
    }

    fn runs_apart(&self) -> bool {
        true
    }

    fn executable(&self) -> Option<&Executable> {
        Some(&self.executable)
    }

    fn run_with(&self, suite: &Executable, verb: Verb, scenario: &str) -> Result<Counted, Error> {
        let counted = self.collectors.count(suite, verb, scenario);
        counted.map_err(|cause| Error::Scenario {
            name: scenario.to_owned(),
            cause,
        })
    }

    fn settle(&mut self) {
        self.executable.settle();
    }
}
