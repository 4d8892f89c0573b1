//! Measures one tree twice: as the gate builds it, and with debug information for its stacks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::origin::{Origin, Origins};
use super::sites::{Counts, Frame, Sites};
use crate::gate::counters::Counters;
use crate::ledger::BaselineName;
use crate::measure::family::{ALLOC, alloc};
use crate::revision::build_dirs::BuildDirs;
use crate::revision::paths;
use crate::runner::settings::Settings;
use crate::runner::spec::{Plan, Source};
use crate::runner::{self, Build, Suites, protocol};
use crate::store::text;

/// How often the gate's own build is run. In a scenario whose counts vary, a single run could
/// agree with the trace by chance.
const REPEATS: usize = 3;

/// The working tree, or the base's checkout.
pub struct Tree {
    pub root: PathBuf,
    /// Where to build. `None` is where the gate does.
    pub target_folder: Option<PathBuf>,
}

/// The result of looking for a scenario in a tree.
pub enum Search<'a> {
    Found(Box<Suite<'a>>),
    /// No suite has it. These are the scenarios that there are.
    Absent(Vec<String>),
}

/// The suite that has the scenario, built as the gate builds it.
pub struct Suite<'a> {
    root: &'a Path,
    scenario: &'a str,
    plan: Plan,
    built: Suites,
    folder: PathBuf,
}

/// One scenario's counts in one tree, and the sites that they come from.
pub struct Profile {
    /// What the gate measures.
    pub counters: Counts,
    /// The counters that differed between runs of the gate's build.
    pub unstable: Vec<String>,
    /// What the sites add up to, and the traced run's peak.
    pub traced: Counts,
    pub sites: Sites,
    /// Path dependencies that lie outside a checkout.
    pub borrowed_packages: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Settings(#[from] crate::settings::Error),
    #[error(transparent)]
    Runner(#[from] runner::Error),
}

impl Tree {
    /// Builds suites until one has `scenario`.
    pub fn find<'a>(
        &'a self,
        scenario: &'a str,
        baseline: Option<&BaselineName>,
    ) -> Result<Search<'a>, Error> {
        let whole = Settings::load(&self.root)?.plan(baseline);
        let mut specs = whole.suites.clone();
        // A `command` suite has no call sites. It is run last, and only to say so.
        specs.sort_by_key(|spec| matches!(spec.source, Source::Command { .. }));
        let build = Build {
            target_folder: self.target_folder.clone(),
            ..Build::default()
        };

        let mut known = Vec::new();
        for spec in specs {
            let plan = Plan {
                suites: vec![spec],
                ..whole.clone()
            };
            let built = Suites::prepare(&self.root, &plan, &build)?;
            if built.names().any(|name| name == scenario) {
                let folder = built.manifest_folder(scenario).map(Path::to_path_buf);
                let folder =
                    folder.ok_or_else(|| runner::Error::Untraceable(scenario.to_owned()))?;
                let root = &self.root;
                return Ok(Search::Found(Box::new(Suite {
                    root,
                    scenario,
                    plan,
                    built,
                    folder,
                })));
            }
            known.extend(built.names().map(str::to_owned));
        }
        Ok(Search::Absent(known))
    }
}

impl Suite<'_> {
    /// The folder of its package.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs the scenario, builds it with debug information in `target_folder`, and traces it.
    pub fn profile(&self, target_folder: &Path, dirs: &BuildDirs) -> Result<Profile, Error> {
        let samples = self.built.sample(&[self.scenario], REPEATS)?;
        let counters = counts(&samples.first()[self.scenario]);
        let unstable = samples.unstable(self.scenario).keys().cloned().collect();
        let build = Build {
            debug_info: true,
            target_folder: Some(target_folder.to_path_buf()),
            ..Build::default()
        };
        let suites = Suites::prepare(self.root, &self.plan, &build)?;
        let trace = suites.trace(self.scenario)?;
        let reported = counts(&trace.counters);

        let origins = Origins::new(self.root, dirs.target(), suites.packages(self.scenario));
        let checkout = dirs.checkout();
        // The name that the file has, or would have, in the working tree.
        let name = |path: &Path| {
            let from = if path.starts_with(&checkout) {
                self.root
            } else {
                &dirs.root
            };
            paths::relative(from, path)
        };
        let mut own_files = BTreeMap::new();
        let mut looked_up = BTreeMap::new();
        let mut frame = |protocol::Frame {
                             function,
                             file,
                             line,
                         }| {
            let (origin, file) = looked_up
                .entry(file)
                .or_insert_with_key(|file: &Option<String>| {
                    let Some(path) = file.as_deref().and_then(|file| self.locate(file)) else {
                        return (Origin::Standard, None);
                    };
                    let origin = origins.of(&path).clone();
                    let file = (origin == Origin::Own).then(|| name(&path));
                    own_files.extend(file.clone().map(|file| (file, path)));
                    (origin, file)
                })
                .clone();
            Frame {
                origin,
                function,
                file,
                line,
            }
        };
        let mut stacks = Vec::new();
        for protocol::Stack {
            mut counters,
            frames,
        } in trace.stacks
        {
            // What the scenario ignores is not the gate's, and may differ from run to run.
            counters.retain(|counter, count| {
                reported.contains_key(counter) && (*count > 0 || !ALLOC.has(counter))
            });
            if !counters.is_empty() {
                stacks.push((counters, frames.into_iter().map(&mut frame).collect()));
            }
        }
        // A site whose text cannot be read is still a site, and is shown without it.
        let sites = Sites::of(stacks, |file| {
            text::read(own_files.get(file)?, text::SETTINGS_LIMIT).ok()
        });

        let mut traced = sites.totals();
        for (counter, count) in reported {
            let unattributed = if counter == alloc::PEAK_BYTES {
                count
            } else {
                0
            };
            traced.entry(counter).or_insert(unattributed);
        }
        let is_borrowed =
            |folder: &&Path| self.root.starts_with(&checkout) && !folder.starts_with(&checkout);
        let borrowed_packages = origins
            .own_folders()
            .filter(is_borrowed)
            .map(name)
            .collect();
        Ok(Profile {
            counters,
            unstable,
            traced,
            sites,
            borrowed_packages,
        })
    }

    /// Finds a frame's source file. A relative path is from the package's folder or from its workspace's, which is above it.
    /// Only a file that exists counts: libc names its sources `./nptl/…`, as if they were here.
    fn locate(&self, file: &str) -> Option<PathBuf> {
        let mut candidates = self
            .folder
            .ancestors()
            .map(|folder| paths::normal(&folder.join(file)));
        candidates.find(|path| path.is_file())
    }
}

impl Profile {
    pub fn is_exact(&self) -> bool {
        self.unstable.is_empty() && self.counters == self.traced
    }

    /// Whether something was allocated, and none of it could be tied to the user's code.
    pub fn is_blind(&self) -> bool {
        let mut allocating = self
            .sites
            .list
            .iter()
            .filter(|site| site.counters.keys().any(|c| ALLOC.has(c)))
            .peekable();
        allocating.peek().is_some() && allocating.all(|site| site.file.is_none())
    }
}

fn counts(counters: &Counters) -> Counts {
    counters
        .iter()
        .map(|(name, count)| (name.clone(), count.0))
        .collect()
}
