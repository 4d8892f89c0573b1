//! The protected paths: the baseline, its reviews, and what holds the guard in place.

use std::path::{Path, PathBuf};

use super::project::Project;
use super::repository::Repository;
use crate::command::base::layout;
use crate::command::guard::paths;

/// The gate's and the guard's own files, relative to the project's root.
pub const OWN: [&str; 4] = [
    layout::BASELINE,
    layout::BASELINES,
    layout::SETTINGS,
    layout::STATE,
];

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
    let covers = |name| {
        let rest = paths::below(Path::new(name), relative);
        rest.is_some_and(|rest| name != layout::BASELINES || is_ours_in_baselines(rest))
    };
    built_in(project).any(covers) || project.settings.protect.matches(relative)
}

/// Whether the path `rest` below `baselines/` is the folder itself or one of the gate's files.
/// A project may keep other things there, as many in machine learning do.
pub fn is_ours_in_baselines(rest: &Path) -> bool {
    let Some(first) = rest.iter().next() else {
        return true;
    };
    let (name, is_last) = (
        first.to_string_lossy().to_lowercase(),
        rest.iter().count() == 1,
    );
    // The shell analysis writes `…` for text that it does not know. No baseline starts with a dot.
    let is_unknown = name.ends_with('…') && !name.starts_with('.');
    name == layout::REVIEWS
        || is_unknown
        || is_last && (name == layout::RETIREMENTS || name.ends_with(".json"))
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
    let Repository { top, main, .. } = repository;
    let trees = repository.counterparts(&project.root);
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

/// `names`, and the protected files outside the project: absolute, under their own names and under
/// those that their links lead to.
pub fn places(project: &Project, mut names: Vec<PathBuf>) -> Result<Vec<PathBuf>, paths::Error> {
    let root = &project.root;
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

/// The file that `file` is a hard link to, among those in `places` that are `wanted`. `places` is
/// asked for only if `file` has more than one name.
#[cfg(unix)]
pub fn twin(
    file: &Path,
    places: impl FnOnce() -> Vec<PathBuf>,
    wanted: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;

    let own = file
        .metadata()
        .ok()
        .filter(|own| own.is_file() && own.nlink() > 1)?;
    let mut files = places()
        .into_iter()
        .flat_map(walkdir::WalkDir::new)
        .flatten()
        .map(walkdir::DirEntry::into_path);
    files.find(|other| {
        other
            .metadata()
            .is_ok_and(|other| (other.dev(), other.ino()) == (own.dev(), own.ino()))
            && wanted(other)
    })
}

#[cfg(not(unix))]
pub fn twin(
    _file: &Path,
    _places: impl FnOnce() -> Vec<PathBuf>,
    _wanted: impl Fn(&Path) -> bool,
) -> Option<PathBuf> {
    None
}
