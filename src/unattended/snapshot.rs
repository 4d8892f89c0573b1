//! What the files of a project held at one moment, and what differs between two moments.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::hash::{BuildHasher, Hasher, RandomState};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::file_error::{FileError, cannot, if_present};
use crate::layout;

/// A larger file is known by its size and times, so that a data set does not delay the run.
const LARGEST_READ: u64 = 64 << 20;

/// Which files a snapshot covers. All paths are relative to the root.
#[derive(Debug)]
pub struct Scope {
    pub root: PathBuf,
    /// Folders that are left out.
    pub ignored: BTreeSet<PathBuf>,
    /// Paths that are covered even in such a folder, or behind a link.
    pub watched: Vec<PathBuf>,
    /// The random key of the digests, so that a command cannot craft a file with an old one's digest.
    key: RandomState,
}

#[derive(Debug, Default)]
pub struct Snapshot {
    files: BTreeMap<PathBuf, Fingerprint>,
    folders: BTreeSet<PathBuf>,
}

#[derive(Debug, PartialEq)]
enum Fingerprint {
    Read { mode: u32, digest: u64 },
    Unread { size: u64, changed: (i64, i64) },
    Link(PathBuf, Option<Box<Fingerprint>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Added,
    Modified,
    Removed,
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

    pub fn snapshot(&self) -> Result<Snapshot, FileError> {
        let mut snapshot = Snapshot::default();
        let mut pending = self.watched.clone();
        pending.push(PathBuf::new());
        while let Some(path) = pending.pop() {
            if path.ends_with(".git") || path.starts_with(layout::STATE) {
                continue;
            }
            let absolute = self.root.join(&path);
            self.visit(path, &absolute, &mut snapshot, &mut pending)
                .map_err(cannot("read", &absolute))?;
        }
        Ok(snapshot)
    }

    fn visit(
        &self,
        path: PathBuf,
        absolute: &Path,
        snapshot: &mut Snapshot,
        pending: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        let Some(metadata) = if_present(absolute.symlink_metadata())? else {
            return Ok(());
        };
        let watched = self.watched.iter().any(|start| path.starts_with(start));
        if !metadata.is_dir() {
            let fingerprint = self.fingerprint(absolute, &metadata, watched)?;
            snapshot.files.insert(path.clone(), fingerprint);
            if !(self.watched.contains(&path) && absolute.is_dir()) {
                return Ok(());
            }
        }
        let skipped = self.ignored.contains(&path) || absolute.join("CACHEDIR.TAG").exists();
        let wanted = !skipped
            || self.watched.contains(&path)
            || path.starts_with(layout::BASELINES)
            || path.as_os_str().is_empty();
        if !wanted || !snapshot.folders.insert(path.clone()) {
            return Ok(());
        }
        match fs::read_dir(absolute) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                snapshot.files.insert(path, unread(&metadata));
            }
            entries => {
                for entry in entries? {
                    pending.push(path.join(entry?.file_name()));
                }
            }
        }
        Ok(())
    }

    fn fingerprint(
        &self,
        path: &Path,
        metadata: &Metadata,
        follow: bool,
    ) -> io::Result<Fingerprint> {
        if metadata.is_symlink() {
            let behind = match path.metadata() {
                Ok(target) if follow && target.is_file() => {
                    Some(Box::new(self.fingerprint(path, &target, false)?))
                }
                _ => None,
            };
            return Ok(Fingerprint::Link(path.read_link()?, behind));
        }
        if !metadata.is_file() || metadata.len() > LARGEST_READ {
            return Ok(unread(metadata));
        }
        let mut content = Vec::with_capacity(metadata.len() as usize);
        match File::open(path) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                return Ok(unread(metadata));
            }
            file => file?.take(LARGEST_READ).read_to_end(&mut content)?,
        };
        let mut hasher = self.key.build_hasher();
        hasher.write(&content);
        Ok(Fingerprint::Read {
            mode: metadata.mode(),
            digest: hasher.finish(),
        })
    }
}

fn unread(metadata: &Metadata) -> Fingerprint {
    Fingerprint::Unread {
        size: metadata.len(),
        changed: (metadata.ctime(), metadata.ctime_nsec()),
    }
}

impl Snapshot {
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.keys().map(PathBuf::as_path)
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().map(PathBuf::as_path)
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        self.folders.contains(path)
    }

    pub fn changes_to<'a>(&'a self, later: &'a Self) -> BTreeMap<&'a Path, Change> {
        let change = |path| match (self.files.get(path), later.files.get(path)) {
            (None, _) => Some((path, Change::Added)),
            (_, None) => Some((path, Change::Removed)),
            (old, new) => (old != new).then_some((path, Change::Modified)),
        };
        self.files()
            .chain(later.files())
            .filter_map(change)
            .collect()
    }
}
