//! The git repository around a project, and its other working trees.
//!
//! This reads git's own files, since starting git would take longer than a whole decision.

use std::fs;
use std::path::{Path, PathBuf};

use crate::command::base::paths::normal;

/// Every path is absolute.
#[derive(Debug)]
pub struct Repository {
    /// The top of the working tree that holds the project.
    pub top: PathBuf,
    /// The top of the main working tree, if the project is in a linked one.
    pub main: Option<PathBuf>,
    /// The tops of the other linked working trees.
    pub linked: Vec<PathBuf>,
}

impl Repository {
    /// `None` outside a repository. A working tree that git itself could not find is left out.
    pub fn around(root: &Path) -> Option<Self> {
        let (top, is_main) = root.ancestors().find_map(|folder| {
            let found = folder.join(".git").metadata().ok()?;
            Some((folder, found.is_dir()))
        })?;
        let mut shared = top.join(".git");
        if !is_main {
            shared = pointer(&shared).unwrap_or(shared);
            shared = pointer(&shared.join("commondir")).unwrap_or(shared);
        }
        let other_top = |git: &Path| {
            let other = git
                .parent()
                .filter(|other| git.ends_with(".git") && *other != top);
            other.map(PathBuf::from)
        };
        let entries = fs::read_dir(shared.join("worktrees"))
            .into_iter()
            .flatten()
            .flatten();
        Some(Self {
            top: top.into(),
            main: other_top(&shared),
            linked: entries
                .filter_map(|entry| other_top(&pointer(&entry.path().join("gitdir"))?))
                .collect(),
        })
    }

    /// Where the project at `root` is in the working tree that holds `folder`, if one does.
    pub fn counterpart_around(&self, root: &Path, folder: &Path) -> Option<PathBuf> {
        let tops = self.linked.iter().chain(&self.main).chain([&self.top]);
        // One working tree may lie inside another.
        let innermost = tops.filter(|top| folder.starts_with(top)).max()?;
        Some(self.counterpart(root, innermost))
    }

    /// Where the project at `root` is in each of the other working trees.
    pub fn counterparts(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        let tops = self.main.iter().chain(&self.linked);
        tops.map(move |top| self.counterpart(root, top))
    }

    /// Where the project at `root` is in the working tree whose top is `other`.
    fn counterpart(&self, root: &Path, other: &Path) -> PathBuf {
        let below = root.strip_prefix(&self.top).unwrap_or(Path::new(""));
        other.iter().chain(below).collect()
    }
}

/// The path that one of git's pointer files holds.
fn pointer(file: &Path) -> Option<PathBuf> {
    // Opening a pipe would wait for ever.
    let text = fs::read_to_string(Some(file).filter(|file| file.is_file())?).ok()?;
    let path = text.strip_prefix("gitdir: ").unwrap_or(&text);
    Some(normal(
        &file.parent()?.join(path.trim_end_matches(['\r', '\n'])),
    ))
}
