//! Measures another commit than the working tree.

use std::path::Path;

use crate::command::gate::ledger::BaselineName;
use crate::command::gate::revision::beside::{self, Beside};
use crate::command::gate::revision::build_dirs::BuildDirs;
use crate::command::gate::revision::checkout;
use crate::command::gate::revision::commit::Revision;
use crate::command::gate::revision::overlay::Overlay;
use crate::command::gate::runner::settings::Settings;
use crate::command::gate::runner::{self, Build, Failures, Suites};
use crate::command::gate::verdict::counters::Scenarios;
use crate::command::gate::verdict::environment::Environment;
use crate::command::gate::verdict::samples::Samples;
use crate::command::gate::verdict::selection::{Pattern, Selection};
use crate::runtime::family::{CEILING_SUFFIX, Family, INSTRUMENTED};

/// How often each scenario is run, so that one whose counts vary does not pass for one that changed.
const REPEATS: usize = 3;

/// The counts of one tree or file.
#[derive(Default)]
pub struct Counts {
    pub samples: Samples,
    /// The benchmarks, tests and programs that failed, and so have no samples.
    pub failures: Failures,
    pub environment: Environment,
    /// Whether it was built with a copy of the working tree's `Cargo.lock`.
    pub has_borrowed_lock: bool,
}

/// The suites that gave some counts. They can run for as long as this lives.
pub struct Built {
    pub suites: Suites,
    _checkout: Option<Beside>,
}

/// Which scenarios to measure.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// Those of all suites that `--only` selects.
    Matching(&'a [Pattern]),
    /// Those that a check has selected.
    Among(&'a Selection),
    /// One scenario. Suites that lack it need not even build.
    Only {
        scenario: &'a str,
        /// Picks the counters that matter. A family with none of them is not collected.
        watches: &'a dyn Fn(&str) -> bool,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Checkout(checkout::Error),
    /// The commit's own files are the cause.
    #[error(
        "cannot measure {revision}: {account}\nThat is about its committed files, not your working tree. Name a revision whose suite runs."
    )]
    Unmeasurable { revision: String, account: String },
}

/// Measures commits of one project, each with its own settings.
pub struct Commits<'a> {
    /// A project with only `command` suites builds nothing.
    dirs: Option<BuildDirs>,
    /// The working tree's root.
    root: &'a Path,
    baseline: Option<&'a BaselineName>,
    /// What is changed in each commit's files, and the families that are not collected.
    pub overlay: Overlay,
    pub without: &'a [&'static Family],
}

impl<'a> Commits<'a> {
    /// `baseline` picks the suites, as for a check.
    pub fn open(root: &'a Path, baseline: Option<&'a BaselineName>) -> Result<Self, runner::Error> {
        let mut suites = Settings::load(root)?.plan(baseline).suites.into_iter();
        let bench = suites.find(|spec| spec.source.cargo().is_some());
        let dirs = bench.map(|spec| BuildDirs::open(root, &spec.folder(root)));
        Ok(Self {
            dirs: dirs.transpose()?,
            root,
            baseline,
            overlay: Overlay::default(),
            without: &[],
        })
    }

    pub fn measure(&self, revision: &Revision, wanted: Wanted<'_>) -> Result<Counts, Error> {
        Ok(self.keep(revision, wanted)?.0)
    }

    /// Builds the commits that follow in another folder, so that one which is kept stays built.
    pub fn make_room(&mut self) {
        self.dirs.iter_mut().for_each(BuildDirs::use_second);
    }

    /// As [`Self::measure`], with the commit's suites.
    pub fn keep(&self, revision: &Revision, wanted: Wanted<'_>) -> Result<(Counts, Built), Error> {
        let unmeasurable = |account| Error::Unmeasurable {
            revision: revision.to_string(),
            account,
        };
        let beside = Beside::make(revision, self.dirs.as_ref(), &self.overlay).map_err(
            |cause| match cause {
                checkout::Error::Incomplete(lack) => unmeasurable(lack.to_string()),
                cause => Error::Checkout(cause),
            },
        )?;
        let (mut counts, mut built) = measure(
            &beside.root,
            self.root,
            self.baseline,
            self.without,
            &beside.build,
            wanted,
        )
        .map_err(|cause| unmeasurable(beside::account(&cause)))?;
        counts.has_borrowed_lock = beside.has_borrowed_lock;
        built._checkout = Some(beside);
        Ok((counts, built))
    }
}

/// Builds the suites of the tree at `root`, and runs the scenarios that are wanted. `today` is the working tree's root.
pub fn measure(
    root: &Path,
    today: &Path,
    baseline: Option<&BaselineName>,
    without: &[&'static Family],
    build: &Build,
    wanted: Wanted<'_>,
) -> Result<(Counts, Built), runner::Error> {
    let mut settings = Settings::for_comparing(root, today)?;
    settings.without = without.to_vec();
    let plan = &settings.plan(baseline);
    let sample = |suites: Suites, is_wanted: &dyn Fn(&str) -> bool| {
        let names = Vec::from_iter(suites.names().filter(|name| is_wanted(name)));
        let (samples, failures) = match wanted {
            Wanted::Matching(_) | Wanted::Among(_) => {
                suites.sample_despite_failures(&names, REPEATS)?
            }
            Wanted::Only { .. } => (suites.sample(&names, REPEATS)?, Failures::new()),
        };
        let counts = Counts {
            samples,
            failures,
            environment: suites.environment.clone(),
            has_borrowed_lock: false,
        };
        let _checkout = None;
        Ok((counts, Built { suites, _checkout }))
    };
    match wanted {
        Wanted::Matching(only) => {
            let suites = Suites::prepare(root, plan, build)?;
            let sweeps = Vec::from_iter(&suites.sweeps);
            let selection = Selection::of_patterns(only.to_vec(), &Scenarios::new(), &sweeps);
            sample(suites, &|name| selection.includes(name))
        }
        Wanted::Among(selection) => sample(Suites::prepare(root, plan, build)?, &|name| {
            selection.includes(name)
        }),
        Wanted::Only { scenario, watches } => {
            let mut failure = None;
            for spec in &plan.suites {
                let plan =
                    plan.with_only(plan.collecting(spec, |family| is_needed(family, watches)));
                match Suites::prepare(root, &plan, build) {
                    Ok(suites) if suites.names().any(|name| name == scenario) => {
                        return sample(suites, &|name| name == scenario);
                    }
                    other => failure = failure.or(other.err()),
                }
            }
            Err(failure.unwrap_or(runner::Error::Unknown(scenario.to_owned())))
        }
    }
}

/// Whether `family` has a counter that `watches` picks. Leaving steps out spares each commit a build.
fn is_needed(family: &Family, watches: &dyn Fn(&str) -> bool) -> bool {
    // `native` adds to the steps, and the three share one build anyway.
    let together = match INSTRUMENTED.contains(&family) {
        true => &INSTRUMENTED[..],
        false => &[family],
    };
    let mut names = together.iter().flat_map(|family| family.names());
    names.any(|name| watches(name) || watches(&format!("{name}{CEILING_SUFFIX}")))
}
