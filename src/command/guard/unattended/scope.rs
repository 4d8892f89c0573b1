//! Which files of a project the snapshots around a run cover.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, DefaultHasher, RandomState};
use std::path::{Path, PathBuf};

use crate::command::base::fingerprint::{self, Evidence, Snapshot, Times};
use crate::command::base::layout;

/// A larger file is known by its size and times, so that a data set does not delay the run.
const LARGEST_READ: u64 = 64 << 20;

/// All paths are relative to the root.
#[derive(Debug)]
pub struct Scope {
    pub root: PathBuf,
    /// Folders that are left out.
    pub ignored: BTreeSet<PathBuf>,
    /// Paths that are covered even in such a folder, or behind a link.
    watched: Vec<PathBuf>,
    /// The random key of the digests, so that a command cannot craft a file with an old one's digest.
    key: RandomState,
}

impl Scope {
    pub fn new(root: &Path, ignored: &BTreeSet<PathBuf>, watched: Vec<PathBuf>) -> Self {
        let relative = ignored.iter().flat_map(|path| path.strip_prefix(root));
        Self {
            root: root.to_path_buf(),
            ignored: relative.map(PathBuf::from).collect(),
            watched,
            key: RandomState::new(),
        }
    }

    pub fn snapshot(&self) -> Result<Snapshot, fingerprint::Error> {
        let starts = self.watched.iter().cloned().chain([PathBuf::new()]);
        Snapshot::take(self, &self.root, starts.collect())
    }

    fn is_watched(&self, path: &Path) -> bool {
        self.watched.iter().any(|start| start == path)
    }
}

impl fingerprint::Scope for Scope {
    fn omits(&self, path: &Path) -> bool {
        path.ends_with(".git") || path.starts_with(layout::STATE)
    }

    fn enters(&self, folder: &Path) -> bool {
        let is_cache = || self.root.join(folder).join("CACHEDIR.TAG").exists();
        self.is_watched(folder)
            || folder.starts_with(layout::BASELINES)
            || folder.as_os_str().is_empty()
            || !(self.ignored.contains(folder) || is_cache())
    }

    /// A link to a folder is followed only where it is watched itself, so there is no circle.
    fn follows(&self, link: &Path) -> bool {
        let is_below = self.watched.iter().any(|start| link.starts_with(start));
        self.is_watched(link) || is_below && self.root.join(link).is_file()
    }

    fn evidence(&self, times: &Times) -> Evidence {
        match times.size > LARGEST_READ {
            true => Evidence::Times,
            false => Evidence::Content,
        }
    }

    fn hasher(&self) -> DefaultHasher {
        self.key.build_hasher()
    }
}
