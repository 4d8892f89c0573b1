//! Where a scenario's counts come from, and which of those places changed since a revision.
//!
//! `profile` builds and traces one tree, `sites` turns its stacks into call sites, `compare` pairs
//! the sites of two trees, and `human`, `json` and `flame` show the result.

mod compare;
mod explanation;
pub mod flame;
pub mod human;
pub mod json;
mod names;
mod origin;
mod profile;
mod sampling;
mod sites;
mod stacks;
mod suggestion;
mod table;
mod varying;

use std::collections::BTreeMap;
use std::path::Path;

use self::explanation::{Base, Explanation};
use self::profile::{Profile, Search};
use crate::command::base::display::shell_word;
use crate::command::gate::ledger::BaselineName;
use crate::command::gate::revision::beside::{self, BORROWED_LOCK, Beside};
use crate::command::gate::revision::build_dirs::BuildDirs;
use crate::command::gate::revision::checkout;
use crate::command::gate::revision::commit::{self, Revision};
use crate::command::gate::runner::{self, Build};
use crate::command::gate::verdict::selection::Pattern;

/// Which scenarios to explain, and against which revision.
pub struct Request<'a> {
    pub root: &'a Path,
    /// A scenario's name or, if no scenario has that name, a glob.
    pub scenarios: &'a Pattern,
    pub baseline: Option<&'a BaselineName>,
    pub base: Option<&'a str>,
}

type Profiles = BTreeMap<String, Profile>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Runner(#[from] runner::Error),
    #[error(transparent)]
    BuildDirs(#[from] runner::BuildError),
    #[error(transparent)]
    Revision(#[from] commit::Error),
    #[error(transparent)]
    Checkout(#[from] checkout::Error),
    #[error(
        "no suite has a scenario {name:?}. {}",
        suggestion::suggest(name, known)
    )]
    Unknown { name: String, known: Vec<String> },
    #[error(
        "cannot measure the base, {revision}: {account}\n\
         That is about the base's committed files, not your working tree. \
         Name a revision whose suite runs, or leave out `--base` to see all of today's sites."
    )]
    Base { revision: String, account: String },
}

/// Explains each scenario that the request means, in order of name. There is at least one.
pub fn explain(request: &Request) -> Result<Vec<Explanation>, Error> {
    let Request {
        root, scenarios, ..
    } = *request;
    // Before any build, so that a slip in the name costs no time.
    let revision = request
        .base
        .map(|name| Revision::find(root, name, "--base"));
    let revision = revision.transpose()?;

    let build = Build::default();
    let suites = match profile::find(root, &build, scenarios, request.baseline)? {
        Search::Found(suites) => suites,
        Search::Absent(known) => {
            let name = scenarios.text.clone();
            return Err(Error::Unknown { name, known });
        }
    };
    let dirs = BuildDirs::open(root, suites[0].folder(&suites[0].scenarios[0]))?;
    let mut today = Profiles::new();
    for suite in &suites {
        today.append(&mut suite.profiles(&dirs.traced_target(), &dirs)?);
    }
    let (mut at_base, shared_notes) = match &revision {
        Some(revision) => measure_base(request, revision, &today, &dirs)?,
        None => Default::default(),
    };

    let explain = |(scenario, now): (String, Profile)| {
        let base = revision.clone().map(|revision| Base {
            revision,
            profile: at_base.remove(&scenario),
        });
        Explanation {
            notes: [&shared_notes[..], &notes(&now, base.as_ref())].concat(),
            scenario,
            now,
            base,
        }
    };
    Ok(today.into_iter().map(explain).collect())
}

/// The base's profiles of those of `today`'s scenarios that it has, and notes that hold for all.
fn measure_base(
    request: &Request,
    revision: &Revision,
    today: &Profiles,
    dirs: &BuildDirs,
) -> Result<(Profiles, Vec<String>), Error> {
    let beside = Beside::make(revision, Some(dirs)).map_err(|cause| match cause {
        checkout::Error::Incomplete(lack) => Error::Base {
            revision: revision.to_string(),
            account: lack.to_string(),
        },
        cause => cause.into(),
    })?;
    let mut notes = Vec::new();
    if beside.has_borrowed_lock {
        notes.push(format!("The base{BORROWED_LOCK}"));
    }
    if let Some(fork) = &revision.fork {
        notes.push(format!(
            "{} has commits that HEAD lacks, and their changes show here reversed. \
             For this branch's alone, use `--base {fork}`.",
            shell_word(&revision.name)
        ));
    }

    let measure = || {
        let mut profiles = Profiles::new();
        if let Search::Found(suites) = profile::find(
            &beside.root,
            &beside.build,
            request.scenarios,
            request.baseline,
        )? {
            for mut suite in suites {
                suite.scenarios.retain(|name| today.contains_key(name));
                profiles.append(&mut suite.profiles(&dirs.base_target(), dirs)?);
            }
        }
        Ok(profiles)
    };
    let profiles = measure().map_err(|cause| Error::Base {
        revision: revision.to_string(),
        account: beside::account(&cause),
    })?;
    Ok((profiles, notes))
}

/// What the reader must know to trust one scenario's result.
fn notes(now: &Profile, base: Option<&Base>) -> Vec<String> {
    let mut notes = Vec::new();
    if now.is_blind() {
        notes.push(
            "No stack has a frame in your code. Check that no `-C strip`, `-C debuginfo`, \
             `--remap-path-prefix` or override of the profile removes file names."
                .to_owned(),
        );
    }
    match base.map(|base| &base.profile) {
        None => {}
        Some(None) => notes.push("The base has no such scenario, so every site is new.".to_owned()),
        Some(Some(profile)) => notes.extend(profile.borrowed_packages.iter().map(|folder| {
            format!("The repository does not hold {folder}, so both sides use it as it is today.")
        })),
    }
    notes
}
