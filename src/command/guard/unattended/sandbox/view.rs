//! The file system as a sandboxed command sees it: a set of mounts, of which the deepest wins.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::command::guard::paths;

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    /// An empty folder, whose content ends with the run.
    Hidden,
    Read,
    Write,
    /// The real content, whose changes end with the run.
    Scratch,
    /// Read-only, with the content of another file.
    Replaced(PathBuf),
    Link(PathBuf),
}

/// Everything is read-only until it is given another access. Paths are absolute.
#[derive(Debug, Default)]
pub struct View {
    mounts: BTreeMap<PathBuf, Access>,
    /// The links on the way to a mount, which a hidden folder would lose.
    links: BTreeMap<PathBuf, PathBuf>,
}

impl View {
    /// Where `path` leads, whether or not that exists.
    pub fn resolve(&mut self, path: &Path) -> PathBuf {
        let mut note = |link: &Path, target: &Path| {
            self.links.insert(link.into(), target.into());
        };
        // A loop of links leads to nothing that could be mounted.
        paths::resolve_noting(Path::new(""), path, &mut note).unwrap_or_else(|_| path.into())
    }

    /// Gives what is at `path` this access. Nothing happens if nothing is there.
    pub fn set(&mut self, path: &Path, access: Access) {
        let real = self.resolve(path);
        if real.exists() && real.parent().is_some() {
            self.mounts.insert(real, access);
        }
    }

    /// As [`Self::set`], but only inside a hidden folder.
    pub fn reveal(&mut self, path: &Path, access: Access) {
        let real = self.resolve(path);
        if self.is_concealed(&real) {
            self.set(&real, access);
        }
    }

    /// Whether `real` is inside a hidden folder, without being one.
    pub fn is_concealed(&self, real: &Path) -> bool {
        self.access(real) == &Access::Hidden && !self.mounts.contains_key(real)
    }

    /// Makes `real` and all below it read-only, if it was writable.
    pub fn protect(&mut self, real: &Path) {
        for (path, access) in &mut self.mounts {
            if path.starts_with(real) && *access == Access::Write {
                *access = Access::Read;
            }
        }
        if self.is_writable(real) {
            self.pin(real);
            self.mounts.insert(real.to_path_buf(), Access::Read);
        }
    }

    /// Keeps `real` and the folders above it in place: a mount cannot be renamed or removed.
    pub fn pin(&mut self, real: &Path) {
        for step in real.ancestors() {
            if self.is_writable(step) {
                self.mounts.insert(step.to_path_buf(), Access::Write);
            }
        }
    }

    pub fn is_writable(&self, real: &Path) -> bool {
        self.access(real) == &Access::Write
    }

    fn access(&self, real: &Path) -> &Access {
        let deepest = real.ancestors().find_map(|step| self.mounts.get(step));
        deepest.unwrap_or(&Access::Read)
    }

    /// The mounts, in the order in which they must be made.
    pub fn mounts(&self) -> BTreeMap<PathBuf, Access> {
        let mut mounts = self.mounts.clone();
        for (link, target) in &self.links {
            if self.access(link) == &Access::Hidden {
                mounts.insert(link.clone(), Access::Link(target.clone()));
            }
        }
        mounts
    }
}
