//! The protected paths: the baseline, its reviews, and what holds the guard in place.

use std::path::{Path, PathBuf};

use super::{Settings, claude, path};
use crate::layout;

/// Relative to the project's root.
pub const BUILT_IN: [&str; 6] = [
    layout::BASELINE,
    layout::BASELINES,
    layout::SETTINGS,
    layout::STATE,
    claude::SETTINGS,
    claude::LOCAL_SETTINGS,
];

/// Folders of build output, which a pattern's search for existing files does not enter.
const UNSEARCHED: [&str; 4] = [".git", "target", "node_modules", ".venv"];

/// Whether a path in the project, or in one of its worktrees, is protected by its name.
pub fn is_protected(settings: &Settings, relative: &Path) -> bool {
    let (_, relative) = claude::split_worktree(relative);
    BUILT_IN
        .iter()
        .any(|name| path::below(Path::new(name), relative).is_some())
        || settings.protect.matches(relative)
}

/// The protected files and folders that are known without a look at the disk.
pub fn names(root: &Path, settings: &Settings) -> Vec<PathBuf> {
    let plain = settings.protect.iter().filter(|glob| glob.depth() == 0);
    let built_in = BUILT_IN.iter().map(|name| root.join(name));
    built_in
        .chain(plain.map(|glob| root.join(glob.stem())))
        .collect()
}

/// `names`, and the other protected files and folders on the disk: absolute, under their own
/// names and under those that their links lead to.
pub fn places(
    root: &Path,
    settings: &Settings,
    mut names: Vec<PathBuf>,
) -> Result<Vec<PathBuf>, path::Error> {
    for glob in settings.protect.iter().filter(|glob| glob.depth() > 0) {
        let found = walkdir::WalkDir::new(root.join(glob.stem()))
            .max_depth(glob.depth())
            .into_iter()
            .filter_entry(|entry| {
                entry.depth() == 0 || !UNSEARCHED.iter().any(|name| entry.file_name() == *name)
            })
            // A folder that cannot be listed holds nothing that a command could find there.
            .flatten()
            .map(walkdir::DirEntry::into_path);
        names.extend(
            found.filter(|file| path::below(root, file).is_some_and(|rest| glob.matches(rest))),
        );
    }
    // The user's own settings can switch every hook off, and a replaced hook refuses nothing.
    names.extend(claude::user_folder().map(|folder| folder.join(claude::USER_SETTINGS)));
    names.extend(std::env::current_exe().ok());
    let mut places = Vec::new();
    for name in names {
        let real = path::resolve(root, &name)?;
        places.extend((real != name).then_some(real));
        places.push(name);
    }
    Ok(places)
}

/// The protected file that `file` is a hard link to.
#[cfg(unix)]
pub fn twin(places: &[PathBuf], file: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    let own = file
        .metadata()
        .ok()
        .filter(|own| own.is_file() && own.nlink() > 1)?;
    let mut files = places
        .iter()
        .flat_map(walkdir::WalkDir::new)
        .flatten()
        .map(walkdir::DirEntry::into_path);
    files.find(|other| {
        other
            .metadata()
            .is_ok_and(|other| (other.dev(), other.ino()) == (own.dev(), own.ino()))
    })
}

#[cfg(not(unix))]
pub fn twin(_places: &[PathBuf], _file: &Path) -> Option<PathBuf> {
    None
}
