//! Finds the files on the disk that match the `protect` patterns with wildcards.
//!
//! A path can be matched against a pattern by its name alone. The disk is needed only to learn
//! whether a folder holds a match, so only the folders that a call asks about are searched, for
//! all patterns at once, and none of them twice.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::project::Project;
use crate::command::guard::paths::{self, Glob};

/// Folders of build output, which are searched only for a pattern that names them.
const UNSEARCHED: [&str; 4] = [".git", "target", "node_modules", ".venv"];

pub struct PatternSearch<'a> {
    project: &'a Project,
    /// The project's root in each working tree. Patterns start at the innermost.
    trees: Vec<PathBuf>,
    /// Each pattern with a wildcard, its stem, and its depth below that.
    patterns: Vec<(&'a Glob, PathBuf, usize)>,
    searched: RefCell<Vec<PathBuf>>,
    found: RefCell<Vec<PathBuf>>,
}

impl<'a> PatternSearch<'a> {
    pub fn new(project: &'a Project) -> Self {
        let wild = project
            .settings
            .protect
            .iter()
            .filter(|glob| glob.depth() > 0);
        Self {
            project,
            trees: vec![project.root.clone()],
            patterns: wild.map(|glob| (glob, glob.stem(), glob.depth())).collect(),
            searched: RefCell::default(),
            found: RefCell::default(),
        }
    }

    /// Lets the search go into the working trees where the project's root is one of `roots`.
    pub fn add_trees(&mut self, roots: impl Iterator<Item = PathBuf>) {
        if !self.patterns.is_empty() {
            self.trees.extend(roots);
        }
    }

    /// For each pattern, a made-up path in the folder where its matches start.
    pub fn stems(&self) -> impl Iterator<Item = PathBuf> {
        self.patterns
            .iter()
            .map(|(_, stem, _)| self.project.root.join(stem).join("…"))
    }

    /// The matches at or below `start`, which is absolute and has no links.
    pub fn below(&self, start: &Path) -> Vec<PathBuf> {
        if self.patterns.is_empty() {
            return Vec::new();
        }
        // A client's worktree counts even if git no longer lists it.
        let of_client = Some(self.project.tree_of(start)).filter(|tree| tree != start);
        let trees = self.trees.iter().chain(&of_client);
        let around = trees.filter(|tree| paths::below(tree, start).is_some());
        if let Some(tree) = around.max() {
            self.walk(tree, start);
        }
        for tree in self.trees.iter().filter(|tree| tree.starts_with(start)) {
            self.walk(tree, tree);
        }
        let found = self.found.borrow();
        found
            .iter()
            .filter(|path| path.starts_with(start))
            .cloned()
            .collect()
    }

    /// Every match that has been found so far.
    pub fn found(&self) -> Vec<PathBuf> {
        self.found.borrow().clone()
    }

    /// Searches `start` in the working tree at `tree`, and leaves out any other that lies in it.
    fn walk(&self, tree: &Path, start: &Path) {
        let mut searched = self.searched.borrow_mut();
        let is_done = |folder: &PathBuf| start.starts_with(folder) && folder.starts_with(tree);
        if searched.iter().any(is_done) {
            return;
        }
        let mut entries = walkdir::WalkDir::new(start)
            .follow_root_links(false)
            .into_iter();
        while let Some(entry) = entries.next() {
            // A folder that cannot be listed holds nothing that a command could find there.
            let Ok(entry) = entry else { continue };
            let relative = paths::below(tree, entry.path()).unwrap_or(entry.path());
            let text = relative.to_string_lossy();
            let is_match = self.patterns.iter().any(|(glob, ..)| glob.names(&text));
            if is_match {
                self.found.borrow_mut().push(entry.path().to_path_buf());
            }
            if entry.file_type().is_dir()
                && (is_match
                    || entry.depth() > 0
                        && searched
                            .iter()
                            .chain(&self.trees)
                            .any(|folder| folder == entry.path())
                    || !self.may_hold_match(relative))
            {
                entries.skip_current_dir();
            }
        }
        searched.push(start.to_path_buf());
    }

    fn may_hold_match(&self, folder: &Path) -> bool {
        self.patterns
            .iter()
            .any(|(_, stem, depth)| match paths::below(stem, folder) {
                Some(rest) => {
                    rest.iter().count() < *depth
                        && !rest
                            .iter()
                            .any(|name| UNSEARCHED.iter().any(|skipped| name == *skipped))
                }
                None => paths::below(folder, stem).is_some(),
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::guard::fixture::{Fixture, bash, write};
    use crate::command::guard::model::Profile;
    use crate::command::guard::model::call::Call;

    fn fixture() -> Fixture {
        let fixture = Fixture::new(Profile::Protect, "protect = ['**/*.snap', '**/*.gold']");
        for file in ["a/one.snap", "b/two.gold", "b/c/three.snap"] {
            fixture.put(file, "");
        }
        fixture
    }

    #[test]
    fn only_the_folders_that_a_call_reaches_into_are_searched() {
        let fixture = fixture();
        let project = &fixture.hook.project;
        for (request, expected) in [
            (write("src/lib.rs"), 0),
            (bash("git commit -am x && cargo build > log; rm a/x"), 0),
            (bash("find . | xargs wc -l"), 0),
            (bash("rm -r a"), 1),
            (bash("find b | xargs touch"), 2),
        ] {
            let call = Call::examine(project, &request, &project.root).unwrap();
            let is_match = |path: &&PathBuf| {
                path.extension()
                    .is_some_and(|end| end == "snap" || end == "gold")
            };
            assert_eq!(
                call.protected.iter().filter(is_match).count(),
                expected,
                "{request:?}"
            );
        }
    }

    #[test]
    fn no_folder_is_searched_twice() {
        let fixture = fixture();
        let (search, root) = (
            PatternSearch::new(&fixture.hook.project),
            &fixture.hook.project.root,
        );
        assert_eq!(search.below(&root.join("b")).len(), 2);
        fixture.put("b/c/late.snap", "");
        assert_eq!(search.below(&root.join("b/c")).len(), 1);
        assert_eq!(search.below(root).len(), 3);
    }
}
