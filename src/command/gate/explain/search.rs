//! Finds the scenarios that are to be explained among a tree's suites.

use std::path::Path;

use crate::command::gate::ledger::BaselineName;
use crate::command::gate::runner::settings::Settings;
use crate::command::gate::runner::spec::{Plan, Source, Spec};
use crate::command::gate::runner::{Build, Error, Suites};
use crate::command::gate::verdict::environment::Link;
use crate::command::gate::verdict::selection::Pattern;

/// Which scenarios are meant.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// A scenario's name or, if no scenario has that name, a glob.
    Asked(&'a Pattern),
    /// Those of these names that have call sites.
    Named(&'a [String]),
}

/// The result of looking for scenarios in a tree.
pub enum Search<'a> {
    Found(Vec<Suite<'a>>),
    /// No suite has any. These are the scenarios that there are.
    Absent(Vec<String>),
}

/// One `[[suite]]` that has some of the scenarios, built as the gate builds it but for `optimise`.
pub struct Suite<'a> {
    pub root: &'a Path,
    pub build: &'a Build,
    /// The scenarios to explain.
    pub scenarios: Vec<String>,
    pub plan: Plan,
    pub built: Suites,
    /// Whether the gate counts its steps in an optimised build, which has no stacks to tell.
    pub is_optimised: bool,
}

/// Builds the suites at `root`, the working tree's or the base's, until it has those that are wanted.
pub fn find<'a>(
    root: &'a Path,
    today: &Path,
    build: &'a Build,
    wanted: Wanted<'_>,
    baseline: Option<&BaselineName>,
) -> Result<Search<'a>, Error> {
    let whole = Settings::for_comparing(root, today)?.plan(baseline);
    let is_command = |spec: &Spec| matches!(spec.source, Source::Command { .. });
    let mut specs = whole.suites.clone();
    // A `command` suite has no call sites. It is run last, and only to say so.
    specs.sort_by_key(is_command);

    let (mut found, mut known) = (Vec::<Suite<'a>>::new(), Vec::new());
    for spec in &specs {
        let is_done = match wanted {
            Wanted::Asked(_) => is_command(spec) && !found.is_empty(),
            Wanted::Named(names) => {
                is_command(spec) || names.iter().all(|name| known.contains(name))
            }
        };
        if is_done {
            break;
        }
        let link = whole.link_of(spec);
        let plan = whole.with_only(Spec {
            optimise: Some(false),
            ..whole.collecting(spec, |family| link.has(family))
        });
        let built = Suites::prepare(root, &plan, build)?;
        known.extend(built.names().map(str::to_owned));
        let matching = built.names().filter(|name| match wanted {
            Wanted::Asked(pattern) => pattern.matches(name),
            Wanted::Named(names) => names.iter().any(|wanted| wanted == name),
        });
        let mut suite = Suite {
            root,
            build,
            scenarios: matching.map(str::to_owned).collect(),
            is_optimised: link == Link::Optimised && built.environment.link.is_some(),
            plan,
            built,
        };
        match (suite.scenarios.first(), wanted) {
            (None, _) => {}
            (Some(name), _) if is_command(spec) => return Err(Error::Untraceable(name.clone())),
            (Some(_), Wanted::Asked(pattern)) if suite.scenarios.contains(&pattern.text) => {
                suite.scenarios = vec![pattern.text.clone()];
                return Ok(Search::Found(vec![suite]));
            }
            (Some(_), _) => found.push(suite),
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
}
