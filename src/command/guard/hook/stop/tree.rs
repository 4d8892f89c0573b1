//! Tells whether anything that the gate could read has changed since an earlier moment.
//!
//! Git is not asked: a build also reads files that it ignores, and a project need not be in a
//! repository. Every doubt counts as a change, which costs only another run of the gate.

use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::command::base::fingerprint::{Evidence, Scope, Snapshot, Times};
use crate::command::base::layout;
use crate::command::base::store::text;

const MANIFEST: &str = "Cargo.toml";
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
            digest: digest(root, now),
        }
    }

    /// Whether the project is certainly as it was.
    pub fn is_current(&self, root: &Path) -> bool {
        self.digest.is_some() && self.digest == digest(root, self.taken)
    }
}

fn digest(root: &Path, taken: SystemTime) -> Option<u64> {
    let mut variables: Vec<_> = std::env::vars_os()
        .filter(|(name, _)| {
            let name = name.to_string_lossy();
            VARIABLES.iter().any(|start| name.starts_with(start))
        })
        .collect();
    variables.sort();
    let root = root.canonicalize().ok()?;
    let starts = [
        top(&root).into(),
        root.clone(),
        std::env::current_exe().ok()?,
    ];
    let starts = starts.into_iter().chain(cargo_settings(&root));
    let starts = starts
        .flat_map(fs::canonicalize)
        .chain(proposals(&root))
        .collect();
    let inputs = Inputs {
        root: &root,
        recent: taken.checked_sub(CLOCK_TICK).unwrap_or(taken),
    };
    let files = Snapshot::take(&inputs, &root, starts).ok()?;
    let mut hasher = DefaultHasher::new();
    (&root, variables, compiler(&root), files).hash(&mut hasher);
    Some(hasher.finish())
}

/// The only local state that shows in a report.
fn proposals(root: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(root.join(layout::STATE))
        .into_iter()
        .flatten()
        .flatten();
    entries
        .filter(|entry| {
            entry
                .file_name()
                .to_string_lossy()
                .starts_with(layout::PROPOSAL)
        })
        .map(|entry| entry.path())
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

/// What the gate could read. Every path has its links resolved, so no folder is entered twice.
struct Inputs<'a> {
    root: &'a Path,
    /// A file that changed after this could change again and keep its times, so it is read.
    recent: SystemTime,
}

impl Scope for Inputs<'_> {
    const MOST_FILES: usize = 500_000;

    fn omits(&self, path: &Path) -> bool {
        path.ends_with(layout::STATE)
    }

    fn enters(&self, folder: &Path) -> bool {
        folder == self.root || !is_output(folder)
    }

    fn leads_to(&self, path: &Path, metadata: &Metadata) -> Vec<PathBuf> {
        let mut paths =
            Vec::from_iter((metadata.is_symlink() && !is_output(path)).then(|| path.into()));
        if path.ends_with(MANIFEST) || path.ends_with(layout::SETTINGS) {
            paths.extend(named_folders(path));
        }
        // A broken link is just as closed to the gate.
        paths.into_iter().flat_map(fs::canonicalize).collect()
    }

    fn evidence(&self, times: &Times) -> Evidence {
        match times.changed.is_none_or(|changed| changed >= self.recent) {
            true => Evidence::Both,
            false => Evidence::Times,
        }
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

#[cfg(all(test, unix))]
mod tests {
    use std::fs::File;
    use std::io;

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
