//! The file system as a sandboxed command sees it: a set of mounts, of which the deepest wins.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

/// As many links as Linux follows in one path.
const MOST_LINKS: usize = 40;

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
        let mut path = path.to_path_buf();
        'links: for _ in 0..MOST_LINKS {
            let (mut real, mut steps) = (PathBuf::new(), path.components());
            while let Some(step) = steps.next() {
                if step == Component::ParentDir {
                    real.pop();
                } else if let Ok(target) = real.join(step).read_link() {
                    self.links.insert(real.join(step), target.clone());
                    path = real.join(target).join(steps.as_path());
                    continue 'links;
                } else {
                    real.push(step);
                }
            }
            return real;
        }
        path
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

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_resolves_as_the_system_resolves_it() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b c")).unwrap();
        symlink("a/b c", top.join("down")).unwrap();
        symlink("../../down/..", top.join("a/b c/up")).unwrap();
        symlink(&top, top.join("a/top")).unwrap();
        let (mut random, mut compared) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5_000 {
            let names = ["a", "b c", "down", "up", "top", "..", "."];
            let steps = (0..random.u8(1..6)).map(|_| random.choice(names).unwrap());
            let path = top.join(steps.collect::<PathBuf>());
            if let Ok(real) = path.canonicalize() {
                assert_eq!(View::default().resolve(&path), real, "{path:?}");
                compared += 1;
            }
        }
        assert!(compared > 500, "{compared}");
    }
}
