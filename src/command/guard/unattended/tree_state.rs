//! A project as it stands before a run: its files, its uncommitted work and what is protected.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::scope::Scope;
use super::working_tree::{Status, WorkingTree};
use crate::command::base::fingerprint::Snapshot;
use crate::command::base::layout;
use crate::command::guard::model::repository::Repository;
use crate::command::guard::model::{Project, protected};

/// The working tree before a run. Its paths are relative to the project's root.
pub struct TreeState<'a> {
    project: &'a Project,
    scope: Scope,
    /// The project's root in each other working tree that lies inside it.
    inner_trees: Vec<PathBuf>,
    /// What exists and is protected in the rest of the repository, as absolute paths.
    pub protected_elsewhere: Vec<PathBuf>,
    pub repository: Option<WorkingTree>,
    pub before: Snapshot,
    /// The files with uncommitted work in the whole repository, as absolute paths.
    uncommitted: BTreeSet<PathBuf>,
}

impl<'a> TreeState<'a> {
    pub fn of(project: &'a Project) -> Result<Self, Error> {
        let Project { root, settings, .. } = project;
        let repository = WorkingTree::around(root)?;
        let status = repository.as_ref().map(WorkingTree::status).transpose()?;
        let Status {
            uncommitted,
            ignored,
        } = status.unwrap_or_default();
        let others = Repository::around(root);
        let inside = |path: &PathBuf| path.strip_prefix(root).ok().map(PathBuf::from);
        let trees = others.iter().flat_map(|others| others.counterparts(root));
        let inner_trees: Vec<_> = trees.filter_map(|tree| inside(&tree)).collect();
        let mut elsewhere = others.map_or(Vec::new(), |others| {
            protected::in_repository(project, &others)
        });
        // The gate keeps its state in whichever tree it runs in.
        elsewhere.retain(|path| !path.ends_with(layout::STATE));

        let globs = settings.protect.iter().chain(settings.writable.iter());
        let mut watched: Vec<_> = globs.map(|glob| glob.stem()).collect();
        watched.retain(|stem| stem.file_name().is_some());
        watched.extend(protected::names(project, Path::new("")));
        watched.extend(elsewhere.iter().filter_map(inside));
        for tree in &inner_trees {
            let stems = settings.protect.iter().map(|glob| glob.stem());
            let stems = stems.filter(|stem| stem.file_name().is_some());
            watched.extend(stems.map(|stem| tree.join(stem)));
        }
        // A placeholder in another tree would be committed with the work there.
        elsewhere.retain(|path| path.exists());
        let scope = Scope::new(root, &ignored, watched);
        Ok(Self {
            before: scope.snapshot()?,
            project,
            scope,
            inner_trees,
            protected_elsewhere: elsewhere,
            repository,
            uncommitted,
        })
    }

    /// The project's files with uncommitted work, leaving out any that takes this process's output.
    pub fn uncommitted(&self) -> Vec<PathBuf> {
        let root = &self.scope.root;
        let files = self.uncommitted.iter().filter(|file| !is_own_output(file));
        let files = files.flat_map(|file| file.strip_prefix(root));
        files.map(PathBuf::from).collect()
    }

    /// The instruction files with uncommitted edits. Outside a repository, that is all of them.
    pub fn uncommitted_instructions(&self) -> BTreeSet<PathBuf> {
        let leads_to_edits = |file: &&Path| {
            let real = self.scope.root.join(file).canonicalize();
            self.repository.is_none() || real.is_ok_and(|real| self.uncommitted.contains(&real))
        };
        let is_instruction = |file: &Path| {
            self.project.settings.instructions.matches(file) && self.is_in_this_tree(file)
        };
        let present = self.before.files().filter(|file| is_instruction(file));
        let mut files = self.uncommitted();
        files.retain(|file| is_instruction(file));
        files
            .into_iter()
            .chain(present.filter(leads_to_edits).map(PathBuf::from))
            .collect()
    }

    /// The topmost protected paths: those that exist, and those that a pattern names outright.
    pub fn protected(&self) -> Vec<PathBuf> {
        let named = protected::names(self.project, Path::new("")).into_iter();
        let present = self.before.files().chain(self.before.folders());
        let present = present.filter(|path| self.is_protected(path));
        let mut paths: Vec<_> = named.chain(present.map(PathBuf::from)).collect();
        paths.retain(|path| !path.starts_with(layout::STATE));
        paths.sort();
        paths.dedup_by(|below, above| below.starts_with(above));
        paths
    }

    /// Whether `path` is protected, in this working tree or in one inside it. The files of a tree
    /// that has been removed as a whole are not.
    pub fn is_protected(&self, path: &Path) -> bool {
        let trees = self.inner_trees.iter();
        match trees.filter(|tree| path.starts_with(tree)).max() {
            Some(tree) => {
                let rest = path.strip_prefix(tree).unwrap_or(path);
                protected::is_protected(self.project, rest)
                    && !rest.starts_with(layout::STATE)
                    && self.scope.root.join(tree).exists()
            }
            None => protected::is_protected(self.project, path),
        }
    }

    /// Whether `file` is outside the worktrees that clients keep in the project.
    pub fn is_in_this_tree(&self, file: &Path) -> bool {
        self.project
            .clients
            .split_worktree(file)
            .0
            .as_os_str()
            .is_empty()
    }

    /// Takes the snapshot after the run. A folder that has appeared is left out if git ignores it.
    pub fn after(&mut self) -> Result<Snapshot, Error> {
        if let Some(repository) = &self.repository {
            for path in repository.ignored()? {
                if let Ok(path) = path.strip_prefix(&self.scope.root)
                    && !self.before.has_folder(path)
                {
                    self.scope.ignored.insert(path.into());
                }
            }
        }
        Ok(self.scope.snapshot()?)
    }
}

/// Whether standard output or error goes to `file`, as after `> night.log`.
pub fn is_own_output(file: &Path) -> bool {
    let streams = [
        rustix::fs::fstat(std::io::stdout()),
        rustix::fs::fstat(std::io::stderr()),
    ];
    rustix::fs::lstat(file).is_ok_and(|file| {
        let mut streams = streams.iter().flatten();
        streams.any(|stream| (stream.st_dev, stream.st_ino) == (file.st_dev, file.st_ino))
    })
}
