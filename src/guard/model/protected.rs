//! The protected paths: the baseline, its reviews, and what holds the guard in place.

use std::path::{Path, PathBuf};

use super::project::Project;
use super::repository::Repository;
use crate::guard::paths;
use crate::layout;

/// The gate's and the guard's own files, relative to the project's root.
const OWN: [&str; 4] = [
    layout::BASELINE,
    layout::BASELINES,
    layout::SETTINGS,
    layout::STATE,
];

/// Folders of build output, which a pattern's search for existing files does not enter.
const UNSEARCHED: [&str; 4] = [".git", "target", "node_modules", ".venv"];

/// What is protected whatever the settings say, relative to the project's root.
fn built_in(project: &Project) -> impl Iterator<Item = &'static str> {
    let clients = project
        .clients
        .files
        .iter()
        .flat_map(|files| files.settings);
    OWN.into_iter().chain(clients.copied())
}

/// Whether a path in the project, or in one of its worktrees, is protected by its name.
pub fn is_protected(project: &Project, relative: &Path) -> bool {
    let (_, relative) = project.clients.split_worktree(relative);
    built_in(project).any(|name| paths::below(Path::new(name), relative).is_some())
        || project.settings.protect.matches(relative)
}

/// The protected files and folders of the working tree at `tree` that are known without a look at
/// the disk.
pub fn names(project: &Project, tree: &Path) -> Vec<PathBuf> {
    let plain = project
        .settings
        .protect
        .iter()
        .filter(|glob| glob.depth() == 0);
    let built_in = built_in(project).map(|name| tree.join(name));
    built_in
        .chain(plain.map(|glob| tree.join(glob.stem())))
        .collect()
}

/// What is protected in `repository` outside the project: its files in every other working tree,
/// and the clients' settings at the top, which they read from a subfolder or a worktree too.
pub fn in_repository(project: &Project, repository: &Repository) -> Vec<PathBuf> {
    let Repository { top, main, linked } = repository;
    let trees = main
        .iter()
        .chain(linked)
        .map(|other| repository.counterpart(&project.root, other));
    let mut places: Vec<_> = trees.flat_map(|tree| names(project, &tree)).collect();
    if *top != project.root {
        for files in &project.clients.files {
            for top in main.iter().chain([top]) {
                places.extend(files.settings.iter().map(|name| top.join(name)));
            }
        }
    }
    places
}

/// `names`, and the other protected files and folders on the disk: absolute, under their own
/// names and under those that their links lead to.
pub fn places(project: &Project, mut names: Vec<PathBuf>) -> Result<Vec<PathBuf>, paths::Error> {
    let Project { root, settings, .. } = project;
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
            found.filter(|file| paths::below(root, file).is_some_and(|rest| glob.matches(rest))),
        );
    }
    // The user's own settings can switch every hook off, and a replaced hook refuses nothing.
    for files in &project.clients.files {
        if let Some(folder) = (files.user_folder)() {
            names.extend(files.user_settings.iter().map(|name| folder.join(name)));
        }
    }
    names.extend(std::env::current_exe().ok());
    let mut places = Vec::new();
    for name in names {
        let real = paths::resolve(root, &name)?;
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
