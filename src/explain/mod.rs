//! Where a scenario's counts come from, and which of those places changed since a revision.
//!
//! `profile` builds and traces one tree, `sites` turns its stacks into call sites, `compare` pairs
//! the sites of two trees, and `human` and `json` show the result.

mod compare;
mod explanation;
pub mod human;
pub mod json;
mod names;
mod origin;
mod profile;
mod sites;
mod suggestion;
mod table;

use std::path::Path;

use self::explanation::{Base, Explanation};
use self::profile::{Search, Tree};
use crate::display::shell_word;
use crate::ledger::BaselineName;
use crate::revision::build_dirs::{self, BuildDirs};
use crate::revision::checkout::{self, Checkout};
use crate::revision::commit::{self, Revision};
use crate::runner;

/// Which scenario to explain, and against which revision.
pub struct Request<'a> {
    pub root: &'a Path,
    pub scenario: &'a str,
    pub baseline: Option<&'a BaselineName>,
    pub base: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Profile(#[from] profile::Error),
    #[error(transparent)]
    BuildDirs(#[from] build_dirs::Error),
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

pub fn explain(request: &Request) -> Result<Explanation, Error> {
    let Request { root, scenario, .. } = *request;
    // Before any build, so that a slip in the name costs no time.
    let revision = request.base.map(|name| Revision::find(root, name));
    let revision = revision.transpose()?;

    let tree = Tree {
        root: root.to_path_buf(),
        target_folder: None,
    };
    let suite = match tree.find(scenario, request.baseline)? {
        Search::Found(suite) => suite,
        Search::Absent(known) => {
            let name = scenario.to_owned();
            return Err(Error::Unknown { name, known });
        }
    };
    let dirs = BuildDirs::open(root, suite.folder())?;
    let now = suite.profile(&dirs.traced_target(), &dirs)?;

    let mut notes = Vec::new();
    if now.is_blind() {
        notes.push(
            "No stack has a frame in your code. Check that no `-C strip`, `-C debuginfo`, \
             `--remap-path-prefix` or override of the profile removes file names."
                .to_owned(),
        );
    }
    let base = revision.map(|revision| measure_base(request, revision, &dirs, &mut notes));
    Ok(Explanation {
        scenario: scenario.to_owned(),
        now,
        base: base.transpose()?,
        notes,
    })
}

fn measure_base(
    request: &Request,
    revision: Revision,
    dirs: &BuildDirs,
    notes: &mut Vec<String>,
) -> Result<Base, Error> {
    let checkout = Checkout::make(&revision, &dirs.checkout())?;
    if checkout.borrow_lock_file(&dirs.lock_file())? {
        notes.push(
            "The base has no committed Cargo.lock, so it was built with today's: \
             an upgrade that is only in that file does not show."
                .to_owned(),
        );
    }
    if let Some(fork) = &revision.fork {
        notes.push(format!(
            "{} has commits that HEAD lacks, and their changes show here reversed. \
             For this branch's alone, use `--base {fork}`.",
            shell_word(&revision.name)
        ));
    }

    let target = dirs.base_target();
    let tree = Tree {
        root: checkout.project()?,
        target_folder: Some(target.clone()),
    };
    let measure = || match tree.find(request.scenario, request.baseline)? {
        Search::Found(suite) => suite.profile(&target, dirs).map(Some),
        Search::Absent(_) => Ok(None),
    };
    let profile = measure().map_err(|cause| Error::Base {
        revision: revision.to_string(),
        account: account(&cause, &checkout.absent_submodules),
    })?;

    match &profile {
        None => notes.push("The base has no such scenario, so every site is new.".to_owned()),
        Some(profile) => notes.extend(profile.borrowed_packages.iter().map(|folder| {
            format!("The repository does not hold {folder}, so both sides use it as it is today.")
        })),
    }
    Ok(Base { revision, profile })
}

/// Why the base could not be measured.
fn account(cause: &profile::Error, absent_submodules: &[String]) -> String {
    let mut account = match cause {
        // The runner would advise mending files, and a commit's cannot be.
        profile::Error::Runner(runner::Error::Build(_)) => {
            "it has no suite that builds.".to_owned()
        }
        other => other.to_string(),
    };
    for path in absent_submodules {
        account += &format!(
            "\nThe base's commit of the submodule {path} is not on this machine: \
             fetch it, or run `git submodule update --init --recursive`."
        );
    }
    account
}
