//! Measures one tree twice: as the gate builds it, and with debug information for its stacks.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::origin::{Origin, Origins};
use super::sampling::{self, Sampling};
use super::sites::{Counts, Frame, Sites};
use super::stacks::{self, Stacks};
use super::varying::{self, Varying};
use crate::command::base::paths;
use crate::command::base::store::text;
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::revision::build_dirs::BuildDirs;
use crate::command::gate::runner::settings::Settings;
use crate::command::gate::runner::spec::{Plan, Source, Spec};
use crate::command::gate::runner::{Build, Error, Suites, protocol};
use crate::command::gate::verdict::counters::Counters;
use crate::command::gate::verdict::samples::Samples;
use crate::command::gate::verdict::selection::Pattern;
use crate::measure::family::{ALLOC, CEILING_SUFFIX, IO, alloc, work};
use crate::measure::growth::DEGREE;

/// How often the gate's own build is run. In a scenario whose counts vary, a single run could
/// agree with the trace by chance.
const REPEATS: usize = 3;

/// The result of looking for scenarios in a tree.
pub enum Search<'a> {
    Found(Vec<Suite<'a>>),
    /// No suite has any. These are the scenarios that there are.
    Absent(Vec<String>),
}

/// One `[[suite]]` that has some of the scenarios, built as the gate builds it.
pub struct Suite<'a> {
    root: &'a Path,
    build: &'a Build,
    /// The scenarios to explain.
    pub scenarios: Vec<String>,
    plan: Plan,
    built: Suites,
}

/// One scenario's counts in one tree, and the sites that they come from.
pub struct Profile {
    /// What the gate measures.
    pub counters: Counts,
    /// The counters that differed between runs of the gate's build.
    pub unstable: Vec<String>,
    /// What the sites add up to, and the traced run's peak.
    pub traced: Counts,
    /// How the steps were sampled, unless each has its stack.
    pub sampling: Option<Sampling>,
    pub sites: Sites,
    pub stacks: Stacks,
    /// Where further traces differed. They are taken only if this one is not exact.
    pub varying: Vec<Varying>,
    /// Path dependencies that lie outside a checkout.
    pub borrowed_packages: Vec<String>,
}

/// Builds the suites at `root`, the working tree's or the base's, until one has a scenario whose name
/// is `pattern`. If none has, it gives those that `pattern` matches.
pub fn find<'a>(
    root: &'a Path,
    build: &'a Build,
    pattern: &Pattern,
    baseline: Option<&BaselineName>,
) -> Result<Search<'a>, Error> {
    let whole = Settings::load(root)?.plan(baseline);
    let is_command = |spec: &Spec| matches!(spec.source, Source::Command { .. });
    let mut specs = whole.suites.clone();
    // A `command` suite has no call sites. It is run last, and only to say so.
    specs.sort_by_key(is_command);

    let (mut found, mut known) = (Vec::new(), Vec::new());
    for spec in &specs {
        if is_command(spec) && !found.is_empty() {
            break;
        }
        let plan = Plan {
            suites: vec![spec.clone()],
            ..whole.clone()
        };
        let built = Suites::prepare(root, &plan, build)?;
        known.extend(built.names().map(str::to_owned));
        let matching = built.names().filter(|name| pattern.matches(name));
        let mut suite = Suite {
            root,
            build,
            scenarios: matching.map(str::to_owned).collect(),
            plan,
            built,
        };
        match suite.scenarios.first() {
            None => {}
            Some(name) if is_command(spec) => {
                return Err(Error::Untraceable(name.clone()));
            }
            Some(_) if suite.scenarios.contains(&pattern.text) => {
                suite.scenarios = vec![pattern.text.clone()];
                return Ok(Search::Found(vec![suite]));
            }
            Some(_) => found.push(suite),
        }
    }
    Ok(match found.is_empty() {
        true => Search::Absent(known),
        false => Search::Found(found),
    })
}

impl Suite<'_> {
    /// The folder of the package that has `scenario`.
    pub fn folder(&self, scenario: &str) -> &Path {
        let executable = self.built.executable(scenario);
        executable.map_or(self.root, |executable| &executable.folder)
    }

    /// Builds the suite with debug information in `target_folder`, and runs and traces each scenario.
    pub fn profiles(
        &self,
        target_folder: &Path,
        dirs: &BuildDirs,
    ) -> Result<BTreeMap<String, Profile>, Error> {
        let names = Vec::from_iter(self.scenarios.iter().map(String::as_str));
        let samples = self.built.sample(&names, REPEATS)?;
        let build = Build {
            debug_info: true,
            target_folder: Some(target_folder.to_path_buf()),
            ..self.build.clone()
        };
        let suites = Suites::prepare(self.root, &self.plan, &build)?;

        let mut profiles = BTreeMap::new();
        for scenario in names {
            let trace = || self.trace(&suites, scenario, &samples, dirs);
            let mut profile = trace()?;
            if !profile.is_exact() {
                let again = (1..varying::TRACES).map(|_| trace());
                let again = again.collect::<Result<Vec<_>, _>>()?;
                let all = again
                    .iter()
                    .map(|trace| &trace.sites)
                    .chain([&profile.sites]);
                profile.varying = varying::among(&Vec::from_iter(all));
            }
            profiles.insert(scenario.to_owned(), profile);
        }
        Ok(profiles)
    }

    /// Traces `scenario` once in `suites`, the build with debug information. `samples` are the gate's runs.
    fn trace(
        &self,
        suites: &Suites,
        scenario: &str,
        samples: &Samples,
        dirs: &BuildDirs,
    ) -> Result<Profile, Error> {
        let trace = suites.trace(scenario)?;
        let capped = counts(&trace.capped);
        let reported = own_counts(&trace.counters, &capped);

        let packages = suites
            .executable(scenario)
            .map_or(&[][..], |suite| &suite.packages);
        let origins = Origins::new(self.root, &dirs.workspace.target_folder, packages);
        let checkout = crate::command::base::layout::checkout_top(self.root).unwrap_or(self.root);
        // The name that the file has, or would have, in the working tree.
        let name = |path: &Path| {
            let from = if path.starts_with(checkout) {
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
                    let Some(path) = file
                        .as_deref()
                        .and_then(|file| locate(self.folder(scenario), file))
                    else {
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
        let steps = reported.get(work::STEPS);
        let sampling = steps.and_then(|&steps| sampling::scale(&mut stacks, steps));
        stacks.extend(unattributed_io(&stacks, &reported).map(|counts| (counts, Vec::new())));
        let by_function = stacks::of(&stacks);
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
        let is_borrowed = |folder: &&Path| !folder.starts_with(checkout);
        let borrowed_packages = origins
            .own_folders()
            .filter(is_borrowed)
            .map(name)
            .collect();
        Ok(Profile {
            counters: own_counts(&samples.first()[scenario], &capped),
            unstable: samples.unstable(scenario).keys().cloned().collect(),
            traced,
            varying: Vec::new(),
            sampling,
            sites,
            stacks: by_function,
            borrowed_packages,
        })
    }
}

/// Finds a frame's source file. A relative path is from the `package`'s folder or from its workspace's, which is above it.
/// Only a file that exists counts: libc names its sources `./nptl/…`, as if they were here.
fn locate(package: &Path, file: &str) -> Option<PathBuf> {
    let mut candidates = package
        .ancestors()
        .map(|folder| paths::normal(&folder.join(file)));
    candidates.find(|path| path.is_file())
}

impl Profile {
    pub fn is_exact(&self) -> bool {
        self.unstable.is_empty() && self.counters == self.traced
    }

    /// Whether there were allocations or steps, and none could be tied to the user's code.
    pub fn is_blind(&self) -> bool {
        let mut allocating = self
            .sites
            .list
            .iter()
            .filter(|site| {
                site.counters
                    .keys()
                    .any(|c| ALLOC.has(c) || c == work::STEPS)
            })
            .peekable();
        allocating.peek().is_some() && allocating.all(|site| site.file.is_none())
    }
}

/// The I/O of threads that block the signal by which a stack is taken, if there was any.
fn unattributed_io(stacks: &[(Counts, Vec<Frame>)], reported: &Counts) -> Option<Counts> {
    let missing = |counter: &str| {
        let found: u64 = stacks
            .iter()
            .filter_map(|(counts, _)| counts.get(counter))
            .sum();
        let missing = reported.get(counter)?.saturating_sub(found);
        (missing > 0).then(|| (counter.to_owned(), missing))
    };
    Some(Counts::from_iter(IO.names().filter_map(missing))).filter(|counts| !counts.is_empty())
}

/// What a scenario counted, without what it only declares. The gate does not learn the count of a
/// counter that is within its ceiling, so that comes from `capped`.
fn own_counts(reported: &Counters, capped: &Counts) -> Counts {
    let mut own = counts(reported);
    own.remove(DEGREE);
    for (counter, count) in capped {
        own.remove(&format!("{counter}{CEILING_SUFFIX}"));
        own.insert(counter.clone(), *count);
    }
    own
}

fn counts(counters: &Counters) -> Counts {
    counters
        .iter()
        .map(|(name, count)| (name.clone(), count.0))
        .collect()
}
