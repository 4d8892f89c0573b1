//! A project's suites: built, listed, and then run as often as the gate asks.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use super::cargo::{self, Build, Executable, Package};
use super::collecting::Collectors;
use super::collectors::{self, Subject};
use super::producer::Producer;
use super::protocol::{Counted, Verb};
use super::spec::{Bench, Plan, Source, Spec};
use super::{ask, pool};
use crate::gate::environment::Environment;
use crate::gate::samples::Samples;
use crate::gate::sweep::Sweep;
use crate::measure::family::Family;

/// Suites that are built, and whose scenarios are known by name.
#[derive(Debug)]
pub struct Suites {
    suites: Vec<Suite>,
    /// For each scenario, the index of its suite in `suites`.
    owners: BTreeMap<String, usize>,
    plan: Plan,
    pub environment: Environment,
    pub sweeps: Vec<Sweep>,
    /// Each family that was asked for and left out, with the target that does not have it.
    pub left_out: BTreeSet<(&'static str, String)>,
}

#[derive(Debug)]
struct Suite {
    /// What messages call it.
    label: String,
    kind: Kind,
}

#[derive(Debug)]
enum Kind {
    Bench {
        executable: Executable,
        collectors: Arc<Collectors>,
    },
    Command(Producer),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Build(#[from] cargo::Error),
    #[error(transparent)]
    Collector(collectors::Error),
    #[error(
        "the suite {label} is built with a release of the check-perf library that cannot collect `{family}`. \
         Run `cargo update check-perf`, or take the family out of `collect` in check-perf.toml."
    )]
    OldLibrary { label: String, family: &'static str },
    #[error("the suite {label} failed: {cause}")]
    Suite { label: String, cause: ask::Error },
    #[error("scenario {name:?} failed: {cause}")]
    Scenario { name: String, cause: ask::Error },
    #[error(
        "the suite {0} has no scenarios, so nothing was measured. Add one with `Suite::scenario`."
    )]
    Empty(String),
    #[error(
        "scenario {name:?} is in both {first} and {second}. Names are unique across suites: rename one."
    )]
    Twice {
        name: String,
        first: String,
        second: String,
    },
    #[error("no suite has a scenario {0:?}")]
    Unknown(String),
    #[error(
        "the suite {label} reported scenario {name:?} in one run and not in another. Make it report the same scenarios every time."
    )]
    ScenarioSetChanged { label: String, name: String },
    #[error("scenario {0:?} comes from a `command` suite, which reports counts and no call sites")]
    Untraceable(String),
}

impl Suites {
    /// Builds every suite of `plan`, and asks each for its scenarios.
    pub fn prepare(root: &Path, plan: &Plan, build: &Build) -> Result<Self, Error> {
        let mut suites = Self {
            suites: Vec::new(),
            owners: BTreeMap::new(),
            plan: plan.clone(),
            environment: Environment::default(),
            sweeps: Vec::new(),
            left_out: BTreeSet::new(),
        };
        for spec in &plan.suites {
            match &spec.source {
                Source::Bench(bench) => suites.add_benches(root, spec, bench, build)?,
                Source::Command { program, arguments } => {
                    suites.add_command(root, spec, program, arguments)?;
                }
            }
        }
        for suite in &mut suites.suites {
            if let Kind::Bench { executable, .. } = &mut suite.kind {
                executable.settle();
            }
        }
        Ok(suites)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.owners.keys().map(String::as_str)
    }

    /// The folder of the package that holds `scenario`, unless a `command` suite has it.
    pub fn manifest_folder(&self, scenario: &str) -> Option<&Path> {
        Some(&self.executable(scenario)?.folder)
    }

    /// The packages that `scenario` is built from.
    pub fn packages(&self, scenario: &str) -> &[Package] {
        self.executable(scenario)
            .map_or(&[], |executable| &executable.packages)
    }

    /// Runs each of `names` `repeats` times.
    pub fn sample(&self, names: &[&str], repeats: usize) -> Result<Samples, Error> {
        let mut samples = Samples::default();
        let mut benched = Vec::new();
        for &name in names {
            match &self.owner(name)?.kind {
                Kind::Bench { .. } => benched.push(name),
                Kind::Command(producer) => {
                    samples.add(name, producer.first.scenarios[name].clone(), 0);
                }
            }
        }
        self.resample(&benched, 1, &mut samples)?;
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
        let (mut benched, mut produced) = (Vec::new(), BTreeMap::<usize, Vec<&str>>::new());
        for &name in names {
            match self.owner(name)?.kind {
                Kind::Bench { .. } => benched.push(name),
                Kind::Command(_) => produced.entry(self.owners[name]).or_default().push(name),
            }
        }
        // A scenario's repeats follow one another, so that it never meets itself over a file or a port.
        let runs = pool::run(benched.len(), self.jobs(), |job| {
            (0..repeats)
                .map(|_| self.count(Verb::Run, benched[job]))
                .collect::<Result<Vec<_>, _>>()
        })?;
        for run in runs.into_iter().flatten() {
            // Like its counts, a scenario's marks are those of its first run.
            if !run.marks.is_empty() && !samples.first().contains_key(&run.scenario) {
                *samples.marks_of(&run.scenario) = run.marks;
            }
            samples.add(&run.scenario, run.counters, run.threads);
        }
        for (index, names) in produced {
            self.rerun_command(&self.suites[index], &names, repeats, samples)?;
        }
        Ok(())
    }

    /// One run of `scenario`, with the call stacks that its counts came from.
    pub fn trace(&self, scenario: &str) -> Result<Counted, Error> {
        self.count(Verb::Trace, scenario)
    }

    /// How many scenarios may run at once.
    pub(super) fn jobs(&self) -> usize {
        let cores = std::thread::available_parallelism().ok();
        self.plan.jobs.or(cores).map_or(1, NonZeroUsize::get)
    }

    fn count(&self, verb: Verb, name: &str) -> Result<Counted, Error> {
        match &self.owner(name)?.kind {
            Kind::Bench { executable, .. } => self.count_with(executable, verb, name),
            Kind::Command(_) => Err(Error::Untraceable(name.to_owned())),
        }
    }

    /// One run of a scenario by `executable`, which is its own or a variation of that.
    pub(super) fn count_with(
        &self,
        executable: &Executable,
        verb: Verb,
        name: &str,
    ) -> Result<Counted, Error> {
        let Kind::Bench { collectors, .. } = &self.owner(name)?.kind else {
            return Err(Error::Untraceable(name.to_owned()));
        };
        collectors
            .count(executable, verb, name)
            .map_err(|cause| Error::Scenario {
                name: name.to_owned(),
                cause,
            })
    }

    fn rerun_command(
        &self,
        Suite { label, kind }: &Suite,
        names: &[&str],
        repeats: usize,
        samples: &mut Samples,
    ) -> Result<(), Error> {
        let Kind::Command(producer) = kind else {
            return Ok(());
        };
        let run_again = |_| {
            let run = producer.run_again(self.plan.timeout);
            let run = run.map_err(Error::of_suite(label))?;
            match producer.odd_scenario(&run) {
                None => Ok(run.scenarios),
                Some(name) => Err(Error::ScenarioSetChanged {
                    label: label.clone(),
                    name: name.to_owned(),
                }),
            }
        };
        for mut run in pool::run(repeats, 1, run_again)? {
            for (name, counters) in names.iter().filter_map(|name| run.remove_entry(*name)) {
                samples.add(&name, counters, 0);
            }
        }
        Ok(())
    }

    fn owner(&self, name: &str) -> Result<&Suite, Error> {
        let index = self
            .owners
            .get(name)
            .ok_or_else(|| Error::Unknown(name.to_owned()))?;
        Ok(&self.suites[*index])
    }

    /// The program that holds `scenario`, unless a `command` suite has it.
    pub fn executable(&self, scenario: &str) -> Option<&Executable> {
        match &self.owner(scenario).ok()?.kind {
            Kind::Bench { executable, .. } => Some(executable),
            Kind::Command(_) => None,
        }
    }

    /// Adds a suite for each package that has the bench target.
    fn add_benches(
        &mut self,
        root: &Path,
        spec: &Spec,
        bench: &Bench,
        build: &Build,
    ) -> Result<(), Error> {
        let (folder, timeout) = (spec.folder(root), self.plan.timeout);
        let families = self.plan.families_of(spec).to_vec();
        let executables = cargo::build(&folder, bench, build)?;
        let mut listings = Vec::new();
        for executable in &executables {
            let package = executable.folder.strip_prefix(root);
            let manifest = package.unwrap_or(&executable.folder).join("Cargo.toml");
            let label = format!("`{}` of {}", executable.name, manifest.display());
            let listed = ask::list(executable, timeout).map_err(Error::of_suite(&label))?;
            let is_unknown =
                |family: &&&Family| !listed.families.iter().any(|name| name == family.name);
            if let Some(family) = families.iter().find(is_unknown) {
                return Err(Error::OldLibrary {
                    label,
                    family: family.name,
                });
            }
            listings.push((label, listed));
        }

        // One call of cargo builds for one target.
        let target = listings
            .iter()
            .find_map(|(_, listed)| listed.target.clone())
            .unwrap_or_default();
        let subject = Subject {
            folder: &folder,
            bench,
            build,
            plain: &executables,
            target: &target,
            families: &families,
            timeout,
        };
        let collectors = Arc::new(Collectors::prepare(&subject).map_err(Error::Collector)?);
        let left_out = collectors.left_out.iter();
        self.left_out
            .extend(left_out.map(|family| (family.name, target.clone())));

        for (executable, (label, listed)) in executables.into_iter().zip(listings) {
            let environment = Environment {
                compiler: listed.compiler,
                target: listed.target,
                profile: Some(bench.profile().to_owned()),
                build: Some(speed_settings(spec, &executable)),
                machine: None,
            };
            let kind = Kind::Bench {
                executable,
                collectors: Arc::clone(&collectors),
            };
            self.sweeps.extend(listed.sweeps);
            self.add(Suite { label, kind }, listed.scenarios, &environment)?;
        }
        Ok(())
    }

    fn add_command(
        &mut self,
        root: &Path,
        spec: &Spec,
        program: &String,
        arguments: &[String],
    ) -> Result<(), Error> {
        let words = [std::slice::from_ref(program), arguments].concat();
        let label = format!("`{}`", words.join(" "));
        let producer = Producer::start(spec.folder(root), program, arguments, self.plan.timeout)
            .map_err(Error::of_suite(&label))?;
        let names = producer.first.scenarios.keys().cloned().collect();
        let environment = producer.first.environment.clone();
        let kind = Kind::Command(producer);
        self.add(Suite { label, kind }, names, &environment)
    }

    fn add(
        &mut self,
        suite: Suite,
        names: Vec<String>,
        environment: &Environment,
    ) -> Result<(), Error> {
        let (index, label) = (self.suites.len(), suite.label.clone());
        self.suites.push(suite);
        self.environment = self.environment.join(environment);
        if names.is_empty() {
            return Err(Error::Empty(label));
        }
        for name in names {
            if let Some(first) = self.owners.insert(name.clone(), index) {
                return Err(Error::Twice {
                    name,
                    first: self.suites[first].label.clone(),
                    second: label,
                });
            }
        }
        Ok(())
    }
}

/// The settings that decide how fast the code of `suite` is. Suites in other folders may have
/// workspaces of their own, so their settings are named after the folder.
fn speed_settings(spec: &Spec, suite: &Executable) -> BTreeMap<String, String> {
    let named = |(key, value): (&String, &String)| match &spec.directory {
        Some(folder) => (format!("{key} in {}", folder.display()), value.clone()),
        None => (key.clone(), value.clone()),
    };
    suite.speed_settings.iter().map(named).collect()
}

impl Error {
    /// For `map_err`: the suite called `label` failed.
    fn of_suite(label: &str) -> impl FnOnce(ask::Error) -> Self {
        |cause| Self::Suite {
            label: label.to_owned(),
            cause,
        }
    }
}
