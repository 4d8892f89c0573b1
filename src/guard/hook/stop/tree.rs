//! Tells whether anything that the gate could read has changed since an earlier moment.
//!
//! Git is not asked: a build also reads files that it ignores, and a project need not be in a
//! repository. Every doubt counts as a change, which costs only another run of the gate.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::layout;
use crate::store::text;

const MANIFEST: &str = "Cargo.toml";
/// A tree with more files than this always counts as changed.
const MOST_FILES: usize = 500_000;
/// The longest time over which a file system gives two writes the same time.
const CLOCK_TICK: Duration = Duration::from_secs(3);
/// How the names of the environment variables start that choose a toolchain or steer a build.
const VARIABLES: [&str; 3] = ["CARGO", "RUST", "PATH"];

/// The state of a project's files at one moment.
#[derive(Serialize, Deserialize)]
pub struct Stamp {
    taken: SystemTime,
    /// `None` if the files could not all be looked at.
    digest: Option<u64>,
}

impl Stamp {
    /// The stamp of the project at `root`, taken `now`.
    pub fn take(root: &Path, now: SystemTime) -> Self {
        Self {
            taken: now,
            digest: digest(root, now).ok(),
        }
    }

    /// Whether the project is certainly as it was.
    pub fn is_current(&self, root: &Path) -> bool {
        self.digest.is_some() && self.digest == digest(root, self.taken).ok()
    }
}

fn digest(root: &Path, taken: SystemTime) -> io::Result<u64> {
    let mut walk = Walk {
        hasher: DefaultHasher::new(),
        recent: taken.checked_sub(CLOCK_TICK).unwrap_or(taken),
        pending: vec![top(root).to_path_buf(), root.to_path_buf()],
        entered: HashSet::new(),
    };
    let mut variables: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| {
            let name = name.to_string_lossy();
            VARIABLES.iter().any(|start| name.starts_with(start))
        })
        .collect();
    variables.sort();
    (root, variables, compiler(root)).hash(&mut walk.hasher);
    walk.pending.extend(cargo_settings(root));
    walk.pending.push(std::env::current_exe()?);

    for _ in 0..MOST_FILES {
        let Some(path) = walk.pending.pop() else {
            return Ok(walk.hasher.finish());
        };
        // A broken link, or what we may not read, is just as closed to the gate.
        if let Err(cause) = walk.visit(&path) {
            (&path, cause.kind()).hash(&mut walk.hasher);
        }
    }
    Err(io::Error::other("too many files"))
}

/// What the compiler for `root` says of itself, if there is one. It can be updated in place.
fn compiler(root: &Path) -> Option<Vec<u8>> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    // A project in another language must not make rustup fetch a toolchain.
    rustc.arg("-vV").env("RUSTUP_AUTO_INSTALL", "0");
    Some(rustc.current_dir(root).output().ok()?.stdout)
}

/// Where Cargo looks for settings for a build in `root`.
fn cargo_settings(root: &Path) -> impl Iterator<Item = PathBuf> {
    let named = std::env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = named.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let folders = root.ancestors().map(|up| up.join(".cargo")).chain(home);
    folders.flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)))
}

/// The folder that holds the project at `root` with its neighbours: its repository, or else the
/// outermost Cargo workspace.
fn top(root: &Path) -> &Path {
    let holding = |name| root.ancestors().filter(move |up| up.join(name).exists());
    let repository = holding(".git").next();
    repository.or(holding(MANIFEST).last()).unwrap_or(root)
}

struct Walk {
    hasher: DefaultHasher,
    /// A file that changed after this could change again and keep its times, so it is read.
    recent: SystemTime,
    pending: Vec<PathBuf>,
    /// The folders that were listed, with their links resolved.
    entered: HashSet<PathBuf>,
}

impl Walk {
    fn visit(&mut self, path: &Path) -> io::Result<()> {
        let metadata = path.metadata()?;
        if metadata.is_dir() {
            return self.list(path);
        }
        path.hash(&mut self.hasher);
        if !metadata.is_file() {
            return Ok(());
        }
        let identity = identity(&metadata);
        (metadata.len(), metadata.modified()?, identity).hash(&mut self.hasher);
        if identity.is_none_or(|(changed, _)| changed >= self.recent) {
            self.read(path)?;
        }
        if path.ends_with(MANIFEST) || path.ends_with(layout::SETTINGS) {
            self.pending.extend(named_folders(path));
        }
        Ok(())
    }

    fn list(&mut self, folder: &Path) -> io::Result<()> {
        let real = folder.canonicalize()?;
        // The project's own folder is entered first, whatever it holds.
        if !self.entered.is_empty() && is_output(folder) {
            return Ok(());
        }
        let is_state = folder.ends_with(layout::STATE);
        if !is_state {
            (folder, &real).hash(&mut self.hasher);
        }
        if !self.entered.insert(real.clone()) {
            return Ok(());
        }
        let mut names = fs::read_dir(&real)?
            .map(|entry| Ok(entry?.file_name()))
            .collect::<io::Result<Vec<_>>>()?;
        // Of the local state, only a proposal shows in a report.
        names.retain(|name| !is_state || name.to_string_lossy().starts_with(layout::PROPOSAL));
        names.sort();
        self.pending
            .extend(names.iter().map(|name| real.join(name)));
        Ok(())
    }

    fn read(&mut self, path: &Path) -> io::Result<()> {
        let (mut file, mut block) = (File::open(path)?, Vec::new());
        while file.by_ref().take(1 << 20).read_to_end(&mut block)? > 0 {
            self.hasher.write(&block);
            block.clear();
        }
        Ok(())
    }
}

/// Whether `folder` is git's own, or holds what a tool has built or cached. A Python environment
/// is marked as a cache too, but holds code that runs.
fn is_output(folder: &Path) -> bool {
    let holds = |name| folder.join(name).exists();
    folder.ends_with(".git")
        || folder.ends_with("target")
            && folder.with_file_name(MANIFEST).exists()
            && !holds(MANIFEST)
        || holds("CACHEDIR.TAG") && !holds("pyvenv.cfg")
}

/// The folders that a manifest or the settings name: path dependencies, and suites' directories.
/// They may be outside the tree. A file that does not parse names none, and fails the gate.
fn named_folders(file: &Path) -> Vec<PathBuf> {
    let text = text::read(file, text::SETTINGS_LIMIT).ok();
    let table = text.and_then(|text| text.parse().ok());
    let mut values = Vec::from_iter(table.map(toml::Value::Table));
    let mut folders = Vec::new();
    while let Some(value) = values.pop() {
        match value {
            toml::Value::Array(items) => values.extend(items),
            toml::Value::Table(table) => {
                let named = ["path", "directory"].map(|key| table.get(key)?.as_str());
                folders.extend(named.iter().flatten().map(|name| file.with_file_name(name)));
                values.extend(table.into_iter().map(|(_, value)| value));
            }
            _ => {}
        }
    }
    folders
}

/// When a file last changed, by a time that no program can set, and the file's number.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> Option<(SystemTime, u64)> {
    use std::os::unix::fs::MetadataExt;

    let seconds = metadata.ctime().try_into().ok()?;
    let changed = Duration::new(seconds, metadata.ctime_nsec().try_into().ok()?);
    Some((SystemTime::UNIX_EPOCH.checked_add(changed)?, metadata.ino()))
}

#[cfg(not(unix))]
fn identity(_metadata: &Metadata) -> Option<(SystemTime, u64)> {
    None
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn write(path: &Path, content: &str) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[test]
    fn an_edit_that_keeps_size_and_time_is_seen_wherever_the_gate_could_read_it() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        let inputs = "repo/app/src/lib.rs repo/app/src/target/x.rs repo/app/.perf-baseline.json \
            repo/app/baselines/reviews/a.json repo/app/.check-perf/proposal.json repo/sibling/a.rs \
            repo/app/.venv/a.py dependency/src/lib.rs linked/data";
        let outputs = "repo/.git/index repo/app/target/a repo/app/cache/a unrelated/a \
            repo/app/.check-perf/journal.jsonl";
        let marks =
            "repo/app/cache/CACHEDIR.TAG repo/app/.venv/CACHEDIR.TAG repo/app/.venv/pyvenv.cfg";
        for file in [inputs, outputs, marks].join(" ").split(' ') {
            write(&at(file), "1");
        }
        let manifest = "[dependencies]\nother = { path = '../../dependency' }";
        write(&at("repo/app/Cargo.toml"), manifest);
        for (target, link) in [("linked", "data"), ("repo", "circle"), ("gone", "broken")] {
            std::os::unix::fs::symlink(at(target), at("repo/app").join(link)).unwrap();
        }

        let root = at("repo/app");
        for (files, is_seen) in [(inputs, true), (outputs, false)] {
            for file in files.split(' ') {
                let stamp = Stamp::take(&root, SystemTime::now());
                assert!(stamp.is_current(&root), "{file}");
                let modified = at(file).metadata().unwrap().modified().unwrap();
                write(&at(file), "2");
                let edited = File::options().write(true).open(at(file)).unwrap();
                edited.set_modified(modified).unwrap();
                assert_eq!(!stamp.is_current(&root), is_seen, "{file}");
            }
        }
    }

    #[test]
    fn a_file_that_is_added_moved_or_removed_is_a_change() {
        let folder = tempfile::tempdir().unwrap();
        let at = |path: &str| folder.path().join(path);
        let steps: [&dyn Fn() -> io::Result<()>; 4] = [
            &|| fs::write(at("a"), ""),
            &|| fs::rename(at("a"), at("b")),
            &|| fs::remove_file(at("b")),
            &|| fs::create_dir(at("c")),
        ];
        for (number, step) in steps.iter().enumerate() {
            // A stamp from long after the last change reads no file.
            let stamp = Stamp::take(folder.path(), SystemTime::now() + CLOCK_TICK * 10);
            step().unwrap();
            assert!(!stamp.is_current(folder.path()), "{number}");
        }
    }
}
