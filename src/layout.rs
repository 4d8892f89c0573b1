//! Where a project's files are: their names, and the root that they are relative to.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use toml::{Table, Value};

/// The default baseline.
pub const BASELINE: &str = ".perf-baseline.json";
/// The folder of reviews, retirements and further baselines.
pub const BASELINES: &str = "baselines";
/// The optional settings.
pub const SETTINGS: &str = "check-perf.toml";
/// The folder of local state, which git ignores.
pub const STATE: &str = ".check-perf";
/// How the name of a proposal's file starts, in the folder of local state.
pub const PROPOSAL: &str = "proposal";

/// The nearest folder upwards from `start` with a baseline or settings; else the Cargo
/// workspace's root; else `start`.
pub fn find_root(start: &Path) -> PathBuf {
    let holds = |folder: &Path, name: &str| folder.join(name).symlink_metadata().is_ok();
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
/// package. A broken manifest counts as an empty one here, and the build that follows reports it.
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
fn manifest(folder: &Path) -> Option<Table> {
    let path = folder.join("Cargo.toml");
    let text = path.is_file().then(|| fs::read_to_string(path))?;
    Some(
        text.ok()
            .and_then(|text| text.parse().ok())
            .unwrap_or_default(),
    )
}
