//! What a checkout takes from the working tree's surroundings, because no commit holds it: Cargo's
//! settings and the toolchain of this machine, and a lock file that is not committed.
//!
//! Whatever a commit could hold, the checkout has from its own commit alone.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use toml::Value;

use super::build_dirs::BuildDirs;
use super::checkout::Checkout;
use crate::command::base::store::{atomic, text};
use crate::command::base::{git, layout};
use crate::command::gate::runner::{Build, CargoConfig, copy_settings};

/// The files of Cargo's settings that git ignores or that lie above the working tree, and that
/// cargo would not find from the checkout. The strongest comes last.
pub fn settings(checkout: &Checkout, dirs: &BuildDirs) -> Vec<PathBuf> {
    let found = CargoConfig::files_for(checkout.top());
    let mut files = CargoConfig::files_for(&dirs.package);
    files.retain(|file| match checkout.counterpart(file) {
        Some(committed) => !committed.exists() && git::is_ignored(file),
        None => !found.contains(file),
    });
    // Files that are given win over those that cargo finds, so where it matters, the commit's own
    // are given too.
    let package = checkout.counterpart(&dirs.package).unwrap_or_default();
    let mut own = CargoConfig::files_for(&package);
    own.retain(|file| file.starts_with(checkout.top()));
    let keys = |files: &[PathBuf]| BTreeSet::from_iter(files.iter().flat_map(|file| keys_in(file)));
    if !keys(&files).is_disjoint(&keys(&own)) {
        files.splice(..0, own);
    }
    files.reverse();
    files
}

/// The keys that a file of settings gives one value, each with the tables around it. Lists from
/// several files are joined, so they never compete.
fn keys_in(file: &Path) -> Vec<Vec<String>> {
    let table = layout::table(file).unwrap_or_default();
    let (mut keys, mut waiting) = (Vec::new(), vec![(Vec::new(), Value::from(table))]);
    while let Some((key, value)) = waiting.pop() {
        match value {
            Value::Table(table) => waiting.extend(
                (table.into_iter()).map(|(name, value)| ([&key[..], &[name]].concat(), value)),
            ),
            Value::Array(_) => {}
            _ => keys.push(key),
        }
    }
    keys
}

/// The variable that gives rustup this machine's toolchain, unless the commit names its own.
pub fn toolchain(checkout: &Checkout, dirs: &BuildDirs) -> Option<(String, OsString)> {
    const VARIABLE: &str = "RUSTUP_TOOLCHAIN";

    let top = &checkout.revision.top;
    let folders = dirs
        .package
        .ancestors()
        .take_while(|up| up.starts_with(top));
    let files =
        folders.flat_map(|up| ["rust-toolchain", "rust-toolchain.toml"].map(|n| up.join(n)));
    let files = Vec::from_iter(files);
    let is_committed = |file: &PathBuf| checkout.counterpart(file).is_some_and(|own| own.exists());
    if std::env::var_os(VARIABLE).is_some() || files.iter().any(is_committed) {
        return None;
    }
    let folder = match files
        .iter()
        .any(|file| file.exists() && !git::is_ignored(file))
    {
        true => top.parent()?,
        false => &dirs.package,
    };
    let mut rustup = Command::new("rustup");
    rustup
        .args(["show", "active-toolchain"])
        .current_dir(folder);
    // Without rustup, there is one toolchain everywhere.
    let printed = String::from_utf8(rustup.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
    let (name, _reason) = printed.split_once(" (")?;
    Some((VARIABLE.to_owned(), name.into()))
}

/// Gives a member of a workspace whose root is outside the repository that root's settings, since
/// in the checkout it is a workspace by itself.
pub fn outer_workspace(checkout: &Checkout, dirs: &BuildDirs) -> Result<(), atomic::Error> {
    let root = &dirs.workspace.root;
    let (None, Some(folder)) = (
        checkout.counterpart(root),
        checkout.counterpart(&dirs.package),
    ) else {
        return Ok(());
    };
    let path = folder.join("Cargo.toml");
    // A manifest that cannot be read stops the build, which says why.
    let text = text::read(&path, text::SETTINGS_LIMIT).ok();
    let own = text
        .filter(|_| !path.is_symlink())
        .and_then(|text| text.parse().ok());
    let (Some(mut own), Some(outer)) = (own, layout::manifest(root)) else {
        return Ok(());
    };
    match copy_settings(&mut own, &folder, &outer, root, &|_| true) {
        true => atomic::write_unsynced(&path, own.to_string().as_bytes()),
        false => Ok(()),
    }
}

/// Copies the working tree's lock file in if the revision has none, and says whether it did. Cargo
/// would otherwise choose the newest dependencies, and their changes would pass for the user's.
pub fn lock_file(
    checkout: &Checkout,
    dirs: &BuildDirs,
    build: &mut Build,
) -> Result<bool, atomic::Error> {
    let inside = |folder: &Path| checkout.counterpart(folder);
    let Some(workspace) = inside(&dirs.workspace.root).or_else(|| inside(&dirs.package)) else {
        return Ok(false);
    };
    // Settings that cannot be read stop the build, which says why.
    let (Ok(today), Ok(then)) = (CargoConfig::load(&dirs.package), build.config(&workspace)) else {
        return Ok(false);
    };
    let today = today.lock_file(&dirs.workspace.root);
    let mut own = then.lock_file(&workspace);
    if !own.starts_with(checkout.top()) {
        own = (checkout.counterpart(&own)).unwrap_or(checkout.top().join(".git/Cargo.lock"));
        build.settings.push(name_lock_file(checkout, &own)?);
    } else if !own.exists() {
        own = checkout.counterpart(&today).unwrap_or(own);
    }
    if own.exists() || !today.exists() || !workspace.join("Cargo.toml").exists() {
        return Ok(false);
    }
    let content = fs::read(&today).map_err(atomic::Error::at(&own))?;
    atomic::write_unsynced(&own, &content).map(|()| true)
}

/// Writes a file of Cargo's settings that keeps the checkout from using a lock file outside it.
fn name_lock_file(checkout: &Checkout, lock_file: &Path) -> Result<PathBuf, atomic::Error> {
    let path = checkout.top().join(".git/lock-file.toml");
    let value = Value::from(&*lock_file.to_string_lossy());
    let setting = format!("resolver.lockfile-path = {value}");
    atomic::write_unsynced(&path, setting.as_bytes()).map(|()| path)
}
