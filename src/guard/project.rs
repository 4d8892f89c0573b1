//! The project that the guard stands over: its root, its settings and the profile in force.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};

use super::rules::Rule;
use super::settings::Listed;
use super::{Profile, Settings, claude, path};
use crate::layout;

#[derive(Debug)]
pub struct Project {
    /// Absolute, and without links.
    pub root: PathBuf,
    pub settings: Settings,
    pub profile: Profile,
    verify: OnceCell<Vec<Listed>>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as the project's root: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: io::Error,
}

impl Project {
    /// Without a `profile`, the settings name it.
    pub fn new(root: PathBuf, settings: Settings, profile: Option<Profile>) -> Self {
        Self {
            root,
            profile: profile.unwrap_or(settings.profile),
            settings,
            verify: OnceCell::new(),
        }
    }

    /// The client's root; else the nearest folder up from `start` that has a journal, which is
    /// where the client's was, so long as the gate's root is not nearer; else the gate's.
    pub fn find_root(start: &Path) -> Result<PathBuf, Error> {
        let journal = Path::new(layout::STATE).join(super::journal::FILE);
        let marks = [
            &journal,
            Path::new(layout::BASELINE),
            Path::new(layout::SETTINGS),
        ];
        let given = std::env::var_os(claude::ROOT_VARIABLE).filter(|root| !root.is_empty());
        let path = given.map(PathBuf::from).unwrap_or_else(|| {
            let marked = start
                .ancestors()
                .find(|folder| marks.iter().any(|mark| folder.join(mark).exists()));
            marked.map_or_else(|| layout::find_root(start), Path::to_path_buf)
        });
        path::real_root(&path).map_err(|cause| Error { path, cause })
    }

    pub fn verify(&self) -> &[Listed] {
        self.verify.get_or_init(|| self.settings.verify(&self.root))
    }

    pub fn applies(&self, rule: &Rule) -> bool {
        self.settings.rules.is_on(rule, self.profile)
    }

    /// The part of `path` below the root, if it is in the project.
    pub fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        path::below(&self.root, path)
    }

    pub fn shown(&self, path: &Path) -> String {
        path::shown(&self.root, path)
    }
}
