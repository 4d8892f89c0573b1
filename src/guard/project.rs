//! The project that the guard stands over: its root, its settings and the profile in force.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};

use super::rules::Rule;
use super::settings::Listed;
use super::{Profile, Settings, claude, journal, path};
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

    /// The client's root, else the gate's.
    pub fn find_root(start: &Path) -> Result<PathBuf, Error> {
        let given = std::env::var_os(claude::ROOT_VARIABLE).filter(|root| !root.is_empty());
        let path = given.map_or_else(|| layout::find_root(start), PathBuf::from);
        path::real_root(&path).map_err(|cause| Error { path, cause })
    }

    /// The root whose journal the hook writes. The client names it only to hooks, so from a shell
    /// it is looked for further up, though never outside the repository.
    pub fn find_journal(start: &Path) -> Result<PathBuf, Error> {
        let root = Self::find_root(start)?;
        let top = root
            .ancestors()
            .find(|folder| folder.join(".git").is_dir())
            .unwrap_or(&root);
        let mut folders = root
            .ancestors()
            .take_while(|folder| folder.starts_with(top));
        let found = folders.find(|folder| folder.join(layout::STATE).join(journal::FILE).exists());
        Ok(found.unwrap_or(&root).to_path_buf())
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
