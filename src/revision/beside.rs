//! Another commit of the project, checked out and ready to be built beside the working tree.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::build_dirs::{self, BuildDirs};
use super::checkout::{self, Checkout};
use super::commit::Revision;
use crate::runner::interrupt::TemporaryFolder;
use crate::runner::spec::{Plan, Source};
use crate::runner::{self, Build};

/// What to tell the user of a revision that was built with a borrowed lock file, after its name.
pub const BORROWED_LOCK: &str = " has no committed Cargo.lock, so it was built with today's: \
    an upgrade that is only in that file does not show.";

/// A commit's files. They stay until the next commit is checked out in the same place.
pub struct Beside {
    /// The project's root in the checkout.
    pub root: PathBuf,
    /// How to build there. All commits share one target folder, and so their dependencies.
    pub build: Build,
    /// Whether it has no `Cargo.lock` of its own, and got a copy of the working tree's.
    pub has_borrowed_lock: bool,
    absent_submodules: Vec<String>,
}

/// Where commits are checked out, one at a time.
pub enum Place {
    /// Under Cargo's target folder, where builds are kept for the next command.
    Cargo(BuildDirs),
    /// For a project that has only `command` suites, and so perhaps no Cargo at all.
    Temporary(TemporaryFolder),
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    BuildDirs(#[from] build_dirs::Error),
    #[error("cannot make a temporary folder for the checkout: {0}")]
    Temporary(#[from] io::Error),
}

impl Place {
    /// The place for the project at `root`, whose suites today are those of `plan`.
    pub fn open(root: &Path, plan: &Plan) -> Result<Self, Error> {
        let mut suites = plan.suites.iter();
        let bench = suites.find(|spec| matches!(spec.source, Source::Bench(_)));
        Ok(match bench {
            Some(spec) => Self::Cargo(BuildDirs::open(root, &spec.folder(root))?),
            None => Self::Temporary(TemporaryFolder::new()?),
        })
    }

    pub fn check_out(&self, revision: &Revision) -> Result<Beside, checkout::Error> {
        match self {
            Self::Cargo(dirs) => Beside::make(revision, dirs),
            Self::Temporary(folder) => {
                let checkout = Checkout::make(revision, &folder.path().join("base"))?;
                Beside::of(checkout, folder.path().join("target"), false)
            }
        }
    }
}

impl Beside {
    pub fn make(revision: &Revision, dirs: &BuildDirs) -> Result<Self, checkout::Error> {
        let checkout = Checkout::make(revision, &dirs.checkout())?;
        let has_borrowed_lock = checkout.borrow_lock_file(&dirs.lock_file())?;
        Self::of(checkout, dirs.base_target(), has_borrowed_lock)
    }

    fn of(
        checkout: Checkout,
        target_folder: PathBuf,
        has_borrowed_lock: bool,
    ) -> Result<Self, checkout::Error> {
        Ok(Self {
            root: checkout.project()?,
            build: Build {
                target_folder: Some(target_folder),
                relocation: checkout.relocation().map(Arc::new),
                ..Build::default()
            },
            has_borrowed_lock,
            absent_submodules: checkout.absent_submodules,
        })
    }

    /// Why the commit could not be measured, given how the runner failed.
    pub fn account(&self, cause: &runner::Error) -> String {
        let mut account = match cause {
            // The runner would advise mending files, and a commit's cannot be.
            runner::Error::Build(_) => "it has no suite that builds.".to_owned(),
            other => other.to_string(),
        };
        for path in &self.absent_submodules {
            account += &format!(
                "\nIts commit of the submodule {path} is not on this machine: \
                 fetch it, or run `git submodule update --init --recursive`."
            );
        }
        account
    }
}
