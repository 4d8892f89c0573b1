//! Where a project's files are: their names, and the root that they are relative to.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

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
        .or_else(|| {
            let in_crate = start.ancestors().any(|folder| holds(folder, "Cargo.toml"));
            in_crate.then(|| workspace_root(start))?
        })
        .unwrap_or_else(|| start.to_path_buf())
}

/// The `cargo` that started this process, else the one on `PATH`.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Cargo's answer. A broken manifest gives none here; the build that follows reports it.
fn workspace_root(start: &Path) -> Option<PathBuf> {
    let output = cargo()
        .args(["locate-project", "--workspace", "--message-format=plain"])
        .current_dir(start)
        .stderr(Stdio::null())
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    let manifest = String::from_utf8(output.stdout).ok()?;
    Some(Path::new(manifest.trim_end()).parent()?.to_path_buf())
}
