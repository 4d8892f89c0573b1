//! Measures the base with today's compiler and today's check-perf, to tell their part of a change from the code's.

use std::path::Path;

use super::base::Base;
use super::elsewhere::{Commits, Counts, Wanted};
use super::error::{Error, Failure};
use super::options::Options;
use crate::command::base::git;
use crate::command::gate::report::outcome::{Comparison, Note, Split};
use crate::command::gate::report::phrase::Phrase;
use crate::command::gate::revision::overlay::{self, Overlay};
use crate::command::gate::revision::then::Then;
use crate::command::gate::verdict::delta::Delta;
use crate::command::gate::verdict::environment::Environment;
use crate::command::gate::verdict::heads::Heads;
use crate::command::gate::verdict::own_part;
use crate::command::gate::verdict::reconcile::Evidence;
use crate::command::gate::verdict::samples::Samples;
use crate::command::gate::verdict::selection::Selection;

/// The selected counts that are accepted here, moved as far as the toolchain of `today` moves those of `base`.
pub fn part(
    options: &Options,
    base: &Base,
    today: &Environment,
    heads: &Heads,
    selection: &Selection,
) -> Result<(Samples, Environment), Failure> {
    let mut commits = Commits::open(&options.root, options.baseline.as_ref())?;
    commits.overlay = todays_toolchain(base)?;
    commits.without = &selection.without;
    let Counts {
        mut samples,
        environment,
        ..
    } = commits.measure(&base.fork, Wanted::Among(selection))?;
    if let Some(drift) = today
        .drift_from(&environment)
        .find(|own| own.is_of_toolchain())
    {
        return Err(Error::OtherToolchain(drift).into());
    }
    let varying = Vec::from_iter(samples.disagreeing().map(str::to_owned));
    samples.retain(|name| !varying.iter().any(|own| own == name));
    let complete = |(name, counters): (&String, _)| {
        (
            name.clone(),
            selection
                .completed(counters, base.heads.last_accepted(name))
                .into_owned(),
        )
    };
    let measured = samples.first().iter().map(complete).collect();
    let mut moved = own_part::of_toolchain(&measured, &environment, &base.heads, heads);
    moved.retain(|name, _| selection.includes(name));
    Ok((Samples::of(moved, Default::default()), environment))
}

/// Gives a failed check the two parts of its change, if the toolchain is not the accepted one.
pub fn split(
    comparison: &mut Comparison,
    options: &Options,
    base: &Base,
    today: &Environment,
    evidence: Evidence<'_>,
) {
    let Evidence {
        heads,
        selection,
        samples,
        ..
    } = evidence;
    if !comparison.drift.iter().any(|own| own.is_of_toolchain()) {
        return;
    }
    let moved = match part(options, base, today, heads, selection) {
        Ok((moved, _)) => moved.into_first(),
        Err(cause) => {
            let text = Phrase::from("The toolchain's part of the change is not known: ")
                .name(&cause.to_string());
            return comparison.notes.push(Note::new("toolchain", text));
        }
    };
    let mut split = Split {
        base: base.name.clone(),
        toolchain: Vec::new(),
        code: Vec::new(),
    };
    for (name, moved) in moved.iter() {
        if let Some((accepted, measured)) = heads
            .standing(name)
            .counters()
            .zip(samples.first().get(name))
        {
            let measured = &*selection.completed(measured, Some(moved));
            split
                .toolchain
                .extend((accepted != moved).then(|| Delta::new(name, Some(accepted), Some(moved))));
            split
                .code
                .extend((moved != measured).then(|| Delta::new(name, Some(moved), Some(measured))));
        }
    }
    match split.toolchain.is_empty() {
        true => {
            let text = Phrase::from("Today's toolchain moves no count of ").name(&base.name);
            comparison.notes.push(Note::new(
                "toolchain",
                text.words(", so the change is the code's."),
            ));
        }
        false => comparison.split = Some(split),
    }
}

/// What gives the base today's compiler, and today's release of the library.
fn todays_toolchain(base: &Base) -> Result<Overlay, Failure> {
    let (top, then) = (&base.fork.top, Then::open(&base.fork)?);
    let changed = then.changed(&git::paths(
        top,
        &[
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            "*rust-toolchain*",
        ],
    )?)?;
    let mut overlay = Overlay::default();
    for path in changed {
        match Path::new(&path).file_name().and_then(|name| name.to_str()) {
            Some("rust-toolchain" | "rust-toolchain.toml") => overlay.take_from_tree(top, &path)?,
            Some("Cargo.toml" | "Cargo.lock") => {
                if let [Some(mut table), Some(today)] = then.tables(&path)? {
                    overlay::take_library(&mut table, &today);
                    overlay.put_table(&path, &table);
                }
            }
            _ => {}
        }
    }
    Ok(overlay)
}
