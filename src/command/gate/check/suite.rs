//! Finds what a branch's change of the suite may hide, by running the base's suite on today's code.

use toml::Table;

use super::base::Base;
use super::elsewhere::{self, Commits, Wanted};
use super::error::Failure;
use super::options::Options;
use super::provenance;
use super::suite_files::SuiteFiles;
use crate::command::base::display::clipped;
use crate::command::base::git;
use crate::command::gate::report::outcome::Note;
use crate::command::gate::report::phrase::Phrase;
use crate::command::gate::revision::commit::Revision;
use crate::command::gate::revision::overlay::{self, Overlay};
use crate::command::gate::revision::then::Then;
use crate::command::gate::runner::Suites;
use crate::command::gate::runner::spec::Plan;
use crate::command::gate::verdict::selection::Selection;
use crate::command::gate::verdict::suite_change;
use crate::command::gate::verdict::suite_record::SuiteChange;

#[derive(Debug, Default)]
pub struct Changed {
    pub changes: Vec<SuiteChange>,
    /// How the suite differs from the base's.
    pub diff: String,
    /// Whether it was compared with the base's at all.
    pub is_compared: bool,
    /// Why it was not, or why the base's suite cannot run.
    pub note: Option<Note>,
}

pub fn since(
    base: &Base,
    options: &Options,
    (plan, suites): (&Plan, &Suites),
    selection: &Selection,
) -> Result<Changed, Failure> {
    let mut found = Changed {
        is_compared: true,
        ..Changed::default()
    };
    if base.is_release || base.heads.standings().next().is_none() {
        return Ok(found);
    }
    let (top, then) = (&base.fork.top, Then::open(&base.fork)?);
    let files = SuiteFiles::of(&options.root, &base.fork, plan, suites);
    let untracked = provenance::untracked_code(top)?;
    let changed = then.changed(&untracked)?;

    let mut code = then.diffs(changed.iter().filter(|path| files.may_uncount(path)))?;
    found.changes = suite_change::uncounted(&String::from_iter(code.values().map(String::as_str)));
    code.retain(|path, _| found.changes.iter().any(|own| own.is_in(path)));

    let mut diffs = then.diffs(changed.iter().filter(|path| files.is_source(path)))?;
    let mut restored = Vec::new();
    for path in diffs.keys() {
        restored.push((*path, then.content(path)?));
    }
    for path in files
        .manifests
        .intersection(&changed)
        .chain([&files.settings])
    {
        let [earlier, today] = then.tables(path)?.map(Option::unwrap_or_default);
        let features = |table| {
            suite_change::features(table, files.is_apart(path), |name| files.has_package(name))
        };
        let added = &features(&today) - &features(&earlier);
        let table = with_suite_of(&today, &earlier, files.keys_in(path));
        if !added.is_empty() || table != today {
            diffs.extend(then.diffs([path])?);
        }
        found.changes.extend(
            added
                .into_iter()
                .map(|feature| SuiteChange::Feature { feature }),
        );
        restored.extend((table != today).then(|| (&**path, Some(table.to_string().into_bytes()))));
    }
    if !restored.is_empty() {
        let mut overlay = Overlay::default();
        for path in git::changed_since(top, "HEAD")?.iter().chain(&untracked) {
            overlay.take_from_tree(top, path)?;
        }
        restored
            .into_iter()
            .for_each(|(path, content)| overlay.put(path, content));
        match counts(overlay, base, options, selection)? {
            Ok(counts) => found.changes.extend(counts),
            Err(cause) => {
                found.changes.push(suite_change::broken(&String::from_iter(
                    diffs.values().map(String::as_str),
                )));
                let text = Phrase::from("The base's suite cannot be measured on this code: ");
                found.note = Some(Note::new("base-suite", text.name(&clipped(&cause, 400))));
            }
        }
    }
    diffs.append(&mut code);
    found.diff = diffs.into_values().collect();
    Ok(found)
}

/// What HEAD with `overlay` counts otherwise than the base has accepted, or why it cannot run.
fn counts(
    overlay: Overlay,
    base: &Base,
    options: &Options,
    selection: &Selection,
) -> Result<Result<Vec<SuiteChange>, String>, Failure> {
    let mut commits = Commits::open(&options.root, options.baseline.as_ref())?;
    (commits.overlay, commits.without) = (overlay, &selection.without);
    match commits.measure(
        &Revision::find(&options.root, "HEAD", "--base")?,
        Wanted::Among(selection),
    ) {
        Ok(mut counts) => Ok(match counts.failures.pop_first() {
            Some((name, cause)) => Err(format!("{name} failed: {cause}")),
            None => Ok(suite_change::counts(
                &counts.samples,
                &base.heads,
                selection,
            )),
        }),
        Err(elsewhere::Error::Unmeasurable { account, .. }) => Ok(Err(account)),
        Err(cause) => Err(cause.into()),
    }
}

/// `today`'s table with the `keys` of the `earlier` one, but with today's release of the library.
fn with_suite_of(today: &Table, earlier: &Table, keys: &[&str]) -> Table {
    let kept = today
        .iter()
        .filter(|(key, _)| !keys.contains(&key.as_str()));
    let taken = earlier
        .iter()
        .filter(|(key, _)| keys.contains(&key.as_str()));
    let mut table = kept
        .chain(taken)
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    overlay::take_library(&mut table, today);
    table
}
