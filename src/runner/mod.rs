//! Cargo and child processes, turned into counts.

mod ask;
mod cargo;
mod child;
pub mod files;
pub mod interrupt;
mod pool;
pub mod protocol;
pub mod settings;
pub mod spec;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use self::cargo::Executable;
pub use self::cargo::Package;
use self::protocol::Counted;
use self::spec::{Plan, Source, Spec};
use crate::gate::counters::Scenarios;
use crate::gate::environment::Environment;
use crate::gate::samples::Samples;

/// How to build, beyond what the settings say. The default is the gate's own build.
#[derive(Debug, Default)]
pub struct Build {
    pub debug_info: bool,
    pub target_folder: Option<PathBuf>,
}

/// Suites that are built, and whose scenarios are known by name.
#[derive(Debug)]
pub struct Suites {
    suites: Vec<Suite>,
    /// Each scenario's index in `suites`.
    owners: BTreeMap<String, usize>,
    plan: Plan,
    pub environment: Environment,
}

#[derive(Debug)]
enum Suite {
    Bench {
        label: String,
        executable: Executable,
    },
    Command(Producer),
}

/// A `command` suite. Only running it tells its scenarios, so that first run is kept.
#[derive(Debug)]
struct Producer {
    label: String,
    folder: PathBuf,
    program: String,
    arguments: Vec<String>,
    first: Scenarios,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Build(#[from] cargo::Error),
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
    Fickle { label: String, name: String },
    #[error("scenario {0:?} comes from a `command` suite, which reports counts and no call sites")]
    Untraceable(String),
}

impl Suites {
    pub fn prepare(root: &Path, plan: &Plan, build: &Build) -> Result<Self, Error> {
        let mut suites = Self {
            suites: Vec::new(),
            owners: BTreeMap::new(),
            plan: plan.clone(),
            environment: Environment::default(),
        };
        for spec in &plan.suites {
            suites.prepare_one(root, spec, build)?;
        }
        Ok(suites)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.owners.keys().map(String::as_str)
    }

    /// The folder of the package that holds `scenario`.
    pub fn manifest_folder(&self, scenario: &str) -> Option<&Path> {
        match self.owner(scenario).ok()? {
            Suite::Bench { executable, .. } => Some(&executable.folder),
            Suite::Command(_) => None,
        }
    }

    /// The packages that `scenario` is built from.
    pub fn packages(&self, scenario: &str) -> &[Package] {
        match self.owner(scenario) {
            Ok(Suite::Bench { executable, .. }) => &executable.packages,
            _ => &[],
        }
    }

    /// Runs each of `names` `repeats` times.
    pub fn sample(&self, names: &[&str], repeats: usize) -> Result<Samples, Error> {
        let mut samples = Samples::default();
        let mut benched = Vec::new();
        for &name in names {
            match self.owner(name)? {
                Suite::Bench { .. } => benched.push(name),
                Suite::Command(producer) => samples.add(name, producer.first[name].clone(), 0),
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
            match self.owner(name)? {
                Suite::Bench { .. } => benched.push(name),
                Suite::Command(_) => produced.entry(self.owners[name]).or_default().push(name),
            }
        }
        let threads = self
            .plan
            .jobs
            .or(std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get);
        // A scenario's repeats follow one another, so that it never meets itself over a file or a port.
        let runs = pool::run(benched.len(), threads, |job| {
            (0..repeats)
                .map(|_| self.count("run", benched[job]))
                .collect::<Result<Vec<_>, _>>()
        })?;
        for run in runs.into_iter().flatten() {
            samples.add(&run.scenario, run.counters, run.threads);
        }
        for (index, names) in produced {
            if let Suite::Command(producer) = &self.suites[index] {
                for mut run in pool::run(repeats, 1, |_| producer.run_again(&self.plan))? {
                    names
                        .iter()
                        .filter_map(|name| run.remove_entry(*name))
                        .for_each(|(name, counters)| samples.add(&name, counters, 0));
                }
            }
        }
        Ok(())
    }

    /// One run of `scenario`, with the call stacks that its counts came from.
    pub fn trace(&self, scenario: &str) -> Result<Counted, Error> {
        self.count("trace", scenario)
    }

    fn count(&self, verb: &str, name: &str) -> Result<Counted, Error> {
        let Suite::Bench { executable, .. } = self.owner(name)? else {
            return Err(Error::Untraceable(name.to_owned()));
        };
        ask::count(executable, verb, name, self.plan.timeout).map_err(|cause| Error::Scenario {
            name: name.to_owned(),
            cause,
        })
    }

    fn owner(&self, name: &str) -> Result<&Suite, Error> {
        let index = self
            .owners
            .get(name)
            .ok_or_else(|| Error::Unknown(name.to_owned()))?;
        Ok(&self.suites[*index])
    }

    fn prepare_one(&mut self, root: &Path, spec: &Spec, build: &Build) -> Result<(), Error> {
        let folder = spec
            .directory
            .as_ref()
            .map_or(root.to_path_buf(), |directory| root.join(directory));
        let timeout = self.plan.timeout;
        match &spec.source {
            Source::Bench(bench) => cargo::build(&folder, bench, build)?
                .into_iter()
                .try_for_each(|executable| {
                    let manifest = executable
                        .folder
                        .strip_prefix(root)
                        .unwrap_or(&executable.folder)
                        .join("Cargo.toml");
                    let label = format!("`{}` of {}", bench.name(), manifest.display());
                    let listed = ask::list(&executable, timeout).map_err(|cause| Error::Suite {
                        label: label.clone(),
                        cause,
                    })?;
                    let profile = Some(bench.profile().to_owned());
                    let environment = Environment {
                        compiler: listed.compiler,
                        target: listed.target,
                        profile,
                    };
                    self.admit(
                        Suite::Bench { label, executable },
                        listed.scenarios,
                        &environment,
                    )
                }),
            Source::Command { program, arguments } => {
                let label = format!(
                    "`{}`",
                    [std::slice::from_ref(program), arguments]
                        .concat()
                        .join(" ")
                );
                let first =
                    ask::produce(&folder, program, arguments, timeout).map_err(|cause| {
                        Error::Suite {
                            label: label.clone(),
                            cause,
                        }
                    })?;
                let names = first.scenarios.keys().cloned().collect();
                let producer = Producer {
                    label,
                    folder,
                    program: program.clone(),
                    arguments: arguments.clone(),
                    first: first.scenarios,
                };
                self.admit(Suite::Command(producer), names, &first.environment)
            }
        }
    }

    fn admit(
        &mut self,
        suite: Suite,
        names: Vec<String>,
        environment: &Environment,
    ) -> Result<(), Error> {
        let (index, label) = (self.suites.len(), suite.label().to_owned());
        self.suites.push(suite);
        self.environment = self.environment.join(environment);
        if names.is_empty() {
            return Err(Error::Empty(label));
        }
        for name in names {
            if let Some(first) = self.owners.insert(name.clone(), index) {
                return Err(Error::Twice {
                    name,
                    first: self.suites[first].label().to_owned(),
                    second: label,
                });
            }
        }
        Ok(())
    }
}

impl Suite {
    fn label(&self) -> &str {
        match self {
            Self::Bench { label, .. } | Self::Command(Producer { label, .. }) => label,
        }
    }
}

impl Producer {
    fn run_again(&self, plan: &Plan) -> Result<Scenarios, Error> {
        let label = self.label.clone();
        let run = match ask::produce(&self.folder, &self.program, &self.arguments, plan.timeout) {
            Ok(measurement) => measurement.scenarios,
            Err(cause) => return Err(Error::Suite { label, cause }),
        };
        if let Some((name, ..)) = self
            .first
            .beside(&run)
            .find(|(_, first, again)| first.is_none() || again.is_none())
        {
            return Err(Error::Fickle {
                label,
                name: name.to_owned(),
            });
        }
        Ok(run)
    }
}
