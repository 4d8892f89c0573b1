//! What some files held at one moment, and what differs between two moments.

// Only unattended runs ask which files differ, and they need Unix.
#![cfg_attr(not(unix), allow(dead_code))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::ErrorKind::{NotADirectory, NotFound, PermissionDenied};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}. Check the path and its permissions, then try again.", path.display())]
pub struct Error {
    path: PathBuf,
    cause: io::Error,
}

/// Which files a snapshot covers, and by what it knows each. Paths are relative to the base that
/// the snapshot is taken from, or absolute.
pub trait Scope {
    /// A snapshot of more files than this fails.
    const MOST_FILES: usize = usize::MAX;

    /// Whether `path` is left out, whatever it is.
    fn omits(&self, path: &Path) -> bool;

    fn enters(&self, folder: &Path) -> bool;

    /// The further paths that a file or a link leads to.
    fn leads_to(&self, _path: &Path, _metadata: &Metadata) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether a link is also known by what is behind it, and entered if that is a folder.
    fn follows(&self, _link: &Path) -> bool {
        false
    }

    fn evidence(&self, times: &Times) -> Evidence;

    fn hasher(&self) -> DefaultHasher {
        DefaultHasher::new()
    }
}

/// By what a regular file is known. One that may not be read is known by its times.
#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    Content,
    Times,
    Both,
}

#[derive(Debug, PartialEq, Hash, Serialize, Deserialize)]
pub struct Times {
    pub size: u64,
    modified: Option<SystemTime>,
    /// When it last changed, by a time that no program can set, where the system keeps one.
    pub changed: Option<SystemTime>,
    inode: u64,
}

#[derive(Debug, Default, PartialEq, Hash)]
struct Fingerprint {
    link: Option<PathBuf>,
    times: Option<Times>,
    /// The digest of its content and mode.
    digest: Option<u64>,
}

#[derive(Debug, Default, Hash)]
pub struct Snapshot {
    files: BTreeMap<PathBuf, Fingerprint>,
    folders: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    Added,
    Modified,
    Removed,
}

impl Snapshot {
    /// The snapshot of `starts`, and of what is below them.
    pub fn take<S: Scope>(scope: &S, base: &Path, starts: Vec<PathBuf>) -> Result<Self, Error> {
        let (mut snapshot, mut pending) = (Self::default(), starts);
        while let Some(path) = pending.pop() {
            if scope.omits(&path)
                || snapshot.files.contains_key(&path)
                || snapshot.has_folder(&path)
            {
                continue;
            }
            let absolute = base.join(&path);
            let found = match snapshot.files.len() < S::MOST_FILES {
                true => snapshot.visit(scope, path, &absolute),
                false => Err(io::Error::other("there are too many files")),
            };
            pending.extend(found.map_err(|cause| Error {
                path: absolute,
                cause,
            })?);
        }
        Ok(snapshot)
    }

    /// Adds one file or folder, and returns the paths to visit from there.
    fn visit(
        &mut self,
        scope: &impl Scope,
        path: PathBuf,
        absolute: &Path,
    ) -> io::Result<Vec<PathBuf>> {
        let mut metadata = match absolute.symlink_metadata() {
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => return Ok(Vec::new()),
            metadata => metadata?,
        };
        let mut further = Vec::new();
        if !metadata.is_dir() {
            further = scope.leads_to(&path, &metadata);
            let link = metadata
                .is_symlink()
                .then(|| absolute.read_link())
                .transpose()?;
            if link.is_some() && scope.follows(&path) {
                metadata = absolute.metadata().unwrap_or(metadata);
            }
            let known = match metadata.is_symlink() || metadata.is_dir() {
                true => Fingerprint::default(),
                false => fingerprint(scope, absolute, &metadata)?,
            };
            self.files
                .insert(path.clone(), Fingerprint { link, ..known });
        }
        if metadata.is_dir() && scope.enters(&path) {
            match fs::read_dir(absolute) {
                Err(cause) if cause.kind() == PermissionDenied => {
                    self.files.entry(path.clone()).or_default().times = Some(times(&metadata));
                }
                entries => {
                    for entry in entries? {
                        further.push(path.join(entry?.file_name()));
                    }
                }
            }
            self.folders.insert(path);
        }
        Ok(further)
    }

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

fn fingerprint(scope: &impl Scope, path: &Path, metadata: &Metadata) -> io::Result<Fingerprint> {
    let times = times(metadata);
    let evidence = scope.evidence(&times);
    let digest = match (metadata.is_file() && evidence != Evidence::Times).then(|| File::open(path))
    {
        None => None,
        Some(Err(cause)) if cause.kind() == PermissionDenied => None,
        Some(file) => {
            #[cfg_attr(not(unix), allow(unused_mut))]
            let mut hasher = scope.hasher();
            #[cfg(unix)]
            hasher.write_u32(std::os::unix::fs::MetadataExt::mode(metadata));
            Some(hash(file?.take(times.size), hasher)?)
        }
    };
    Ok(Fingerprint {
        link: None,
        times: (evidence != Evidence::Content || digest.is_none()).then_some(times),
        digest,
    })
}

/// A digest of a file's content or of the names in a folder, or `None` if it cannot be read.
pub fn digest(path: &Path) -> Option<u64> {
    let (found, mut hasher) = (path.metadata().ok()?, DefaultHasher::new());
    if found.is_dir() {
        let entries = fs::read_dir(path).ok()?.flatten();
        BTreeSet::from_iter(entries.map(|entry| entry.file_name())).hash(&mut hasher);
        return Some(hasher.finish());
    }
    hash(found.is_file().then(|| File::open(path))?.ok()?, hasher).ok()
}

fn hash(mut content: impl Read, mut hasher: DefaultHasher) -> io::Result<u64> {
    let mut block = Vec::new();
    while content.by_ref().take(1 << 20).read_to_end(&mut block)? > 0 {
        hasher.write(&block);
        block.clear();
    }
    Ok(hasher.finish())
}

pub fn times(metadata: &Metadata) -> Times {
    #[cfg(unix)]
    let (changed, inode) = {
        use std::os::unix::fs::MetadataExt;

        let seconds = metadata.ctime().try_into().ok();
        let since =
            seconds.map(|seconds| std::time::Duration::new(seconds, metadata.ctime_nsec() as u32));
        (
            since.and_then(|since| SystemTime::UNIX_EPOCH.checked_add(since)),
            metadata.ino(),
        )
    };
    #[cfg(not(unix))]
    let (changed, inode) = (None, 0);
    Times {
        size: metadata.len(),
        modified: metadata.modified().ok(),
        changed,
        inode,
    }
}
