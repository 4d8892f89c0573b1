//! Which suites to run, as the settings describe them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;

use crate::command::base::settings::Collect;
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::verdict::environment::Link;
use crate::measure::family::Family;

/// Everything that the runner takes from the settings.
#[derive(Clone, Debug)]
pub struct Plan {
    pub suites: Vec<Spec>,
    /// The time allowed for one scenario, or one run of a `command` suite.
    pub timeout: Duration,
    /// How many scenarios run at once. `None` is one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// What a suite collects if it does not say.
    pub collect: Collect,
    pub optimise: bool,
}

/// One `[[suite]]`. The default is every bench target named `counters`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Table")]
pub struct Spec {
    /// The only baseline that this suite runs for.
    pub baseline: Option<BaselineName>,
    /// Where it is built or run, from the root.
    pub directory: Option<PathBuf>,
    pub collect: Option<Collect>,
    pub optimise: Option<bool>,
    pub source: Source,
}

#[derive(Clone, Debug)]
pub enum Source {
    Bench(Bench),
    Command {
        program: String,
        arguments: Vec<String>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bench {
    pub package: Option<String>,
    name: Option<String>,
    pub features: Vec<String>,
    pub default_features: Option<bool>,
    profile: Option<String>,
    pub target: Option<String>,
}

impl Plan {
    /// The families that one of its suites collects, beside the allocator's.
    pub fn families_of<'a>(&'a self, spec: &'a Spec) -> &'a [&'static Family] {
        &spec.collect.as_ref().unwrap_or(&self.collect).0
    }

    /// One of its suites, with only those of its families that are `wanted`.
    pub fn collecting(&self, spec: &Spec, wanted: impl Fn(&Family) -> bool) -> Spec {
        let families = self.families_of(spec).iter().copied();
        Spec {
            collect: Some(Collect(families.filter(|own| wanted(own)).collect())),
            ..spec.clone()
        }
    }

    /// How the counting build of one of its suites is linked.
    pub fn link_of(&self, spec: &Spec) -> Link {
        match spec.optimise.unwrap_or(self.optimise) {
            true => Link::Optimised,
            false => Link::Unoptimised,
        }
    }
}

impl Spec {
    /// Where the suite is built or run.
    pub fn folder(&self, root: &Path) -> PathBuf {
        match &self.directory {
            Some(directory) => root.join(directory),
            None => root.to_path_buf(),
        }
    }
}

impl Bench {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("counters")
    }

    pub fn profile(&self) -> &str {
        self.profile.as_deref().unwrap_or("bench")
    }
}

impl Default for Source {
    fn default() -> Self {
        Self::Bench(Bench::default())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    baseline: Option<BaselineName>,
    directory: Option<PathBuf>,
    command: Option<Vec<String>>,
    collect: Option<Collect>,
    #[serde(alias = "optimize")]
    optimise: Option<bool>,
    package: Option<String>,
    bench: Option<String>,
    features: Vec<String>,
    #[serde(alias = "default-features")]
    default_features: Option<bool>,
    profile: Option<String>,
    target: Option<String>,
}

impl TryFrom<Table> for Spec {
    type Error = &'static str;

    fn try_from(table: Table) -> Result<Self, Self::Error> {
        let bench = Bench {
            package: table.package,
            name: table.bench,
            features: table.features,
            default_features: table.default_features,
            profile: table.profile,
            target: table.target,
        };
        let source = match table.command.as_deref() {
            None => Source::Bench(bench),
            Some([]) => return Err("`command` needs at least a program"),
            Some(_)
                if bench != Bench::default()
                    || table.collect.is_some()
                    || table.optimise.is_some() =>
            {
                return Err(
                    "a suite with `command` takes no `package`, `bench`, `features`, `default_features`, `profile`, `target`, `collect` or `optimise`",
                );
            }
            Some([program, arguments @ ..]) => Source::Command {
                program: program.clone(),
                arguments: arguments.to_vec(),
            },
        };
        Ok(Self {
            baseline: table.baseline,
            directory: table.directory,
            collect: table.collect,
            optimise: table.optimise,
            source,
        })
    }
}
