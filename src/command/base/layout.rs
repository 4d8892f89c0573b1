//! Where a project's files are: their names, and the root that they are relative to.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use toml::{Table, Value};

/// The default baseline.
pub const BASELINE: &str = ".perf-baseline.json";
/// The folder of reviews, retirements and further baselines.
pub const BASELINES: &str = "baselines";
/// The folder of reviews, and the file of retirements, within that folder.
pub const REVIEWS: &str = "reviews";
pub const RETIREMENTS: &str = "retired.toml";
/// The guard's journal, within the folder of local state.
pub const JOURNAL: &str = "journal.jsonl";
/// The optional settings.
pub const SETTINGS: &str = "check-perf.toml";
/// The folder of local state, which git ignores.
pub const STATE: &str = ".check-perf";
/// How the name of a proposal's file starts, in the folder of local state.
pub const PROPOSAL: &str = "proposal";

/// The root that the gate checks from `start`. It is [`find_root`]'s, but never outside the
/// checkout, and never above a separate workspace that has a suite of its own.
pub fn find_gated_root(start: &Path) -> PathBuf {
    let top = checkout_top(start);
    let is_inside = |folder: &Path| top.is_none_or(|top| folder.starts_with(top));
    let gated = (start.ancestors().take_while(|up| is_inside(up)))
        .find(|up| holds(up, BASELINE) || holds(up, SETTINGS));
    if gated == Some(start) {
        return start.to_path_buf();
    }
    let workspace = workspace_root(start).map(|workspace| match top {
        Some(top) if !is_inside(&workspace) => top.to_path_buf(),
        _ => workspace,
    });
    match (gated, workspace) {
        (Some(gated), Some(workspace))
            if workspace.starts_with(gated)
                && has_suite(&workspace, start)
                && !runs_suite_in(gated, &workspace) =>
        {
            workspace
        }
        (gated, workspace) => {
            (gated.map(Path::to_path_buf).or(workspace)).unwrap_or_else(|| start.to_path_buf())
        }
    }
}

/// The top of the checkout that `start` is in, of git, jj or Mercurial.
pub fn checkout_top(start: &Path) -> Option<&Path> {
    (start.ancestors()).find(|up| [".git", ".jj", ".hg"].iter().any(|name| holds(up, name)))
}

fn holds(folder: &Path, name: &str) -> bool {
    folder.join(name).symlink_metadata().is_ok()
}

/// Whether a bench target named `counters` is in a listed member of `workspace`, or in a package above `start`.
fn has_suite(workspace: &Path, start: &Path) -> bool {
    let own = manifest(workspace).unwrap_or_default();
    let listed = own
        .get("workspace")
        .and_then(|w| w.get("members")?.as_array());
    let within = glob::Pattern::escape(&workspace.to_string_lossy());
    let members = (listed.into_iter().flatten())
        .filter_map(|pattern| glob::glob(&format!("{within}/{}", pattern.as_str()?)).ok())
        .flat_map(Iterator::flatten);
    let above = start.ancestors().filter(|up| up.starts_with(workspace));
    let mut packages = above.map(Path::to_path_buf).chain(members);
    packages.any(|package| {
        let manifest = manifest(&package).unwrap_or_default();
        texts(&manifest, "bench", "name").any(|name| name == "counters")
    })
}

/// Whether the settings at `root` have a suite whose `directory` is in `workspace`.
fn runs_suite_in(root: &Path, workspace: &Path) -> bool {
    let settings = table(&root.join(SETTINGS)).unwrap_or_default();
    texts(&settings, "suite", "directory").any(|directory| {
        real_path(&root.join(directory)).is_ok_and(|folder| folder.starts_with(workspace))
    })
}

/// The text at `key` in each table of the array `tables`.
fn texts<'a>(file: &'a Table, tables: &str, key: &'a str) -> impl Iterator<Item = &'a str> {
    let tables = file.get(tables).and_then(Value::as_array).into_iter();
    tables
        .flatten()
        .filter_map(move |table| table.get(key)?.as_str())
}

/// The nearest folder upwards from `start` with a baseline or settings; else the Cargo
/// workspace's root; else `start`.
pub fn find_root(start: &Path) -> PathBuf {
    start
        .ancestors()
        .find(|folder| holds(folder, BASELINE) || holds(folder, SETTINGS))
        .map(Path::to_path_buf)
        .or_else(|| workspace_root(start))
        .unwrap_or_else(|| start.to_path_buf())
}

/// The `cargo` that started this process, else the one on `PATH`.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Whether `CI` is set, to anything but a word for "no".
pub fn in_ci() -> bool {
    let is_off = |value: &std::ffi::OsStr| {
        (["", "0", "false"].iter()).any(|off| value.eq_ignore_ascii_case(off))
    };
    std::env::var_os("CI").is_some_and(|value| !is_off(&value))
}

/// `folder` as a program that runs in it sees it: absolute, and on Unix with its links resolved.
pub fn real_path(folder: &Path) -> io::Result<PathBuf> {
    match cfg!(unix) {
        true => fs::canonicalize(folder),
        false => std::path::absolute(folder),
    }
}

/// The root of the Cargo workspace that `start` is in, by Cargo's rules, or `None` outside any
/// package.
pub fn workspace_root(start: &Path) -> Option<PathBuf> {
    let mut manifests = (start.ancestors()).filter_map(|up| Some((up, manifest(up)?)));
    let (package, own) = manifests.next()?;
    if own.contains_key("workspace") {
        return Some(package.to_path_buf());
    }
    if let Some(named) = own
        .get("package")
        .and_then(|p| p.get("workspace")?.as_str())
    {
        return real_path(&package.join(named)).ok();
    }
    let takes_package = |(folder, manifest): &(&Path, Table)| {
        manifest.get("workspace").is_some_and(|workspace| {
            let lists = |key| {
                let paths = workspace.get(key).and_then(Value::as_array).into_iter();
                let mut paths = paths.flatten().filter_map(Value::as_str);
                paths.any(|path| package.starts_with(folder.join(path)))
            };
            lists("members") || !lists("exclude")
        })
    };
    let above = manifests.find(takes_package);
    Some(above.map_or(package, |(folder, _)| folder).to_path_buf())
}

/// The `Cargo.toml` in `folder`, if there is one.
pub fn manifest(folder: &Path) -> Option<Table> {
    table(&folder.join("Cargo.toml"))
}

/// A TOML file, if there is one. A broken one is empty here, and is reported by whatever needs it.
pub fn table(path: &Path) -> Option<Table> {
    let text = path.is_file().then(|| fs::read_to_string(path))?;
    Some(
        text.ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or_default(),
    )
}
