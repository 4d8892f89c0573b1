//! What the rules need to know about agent clients, as plain data that each client supplies.

use std::path::{Path, PathBuf};

/// Where one client keeps its files.
#[derive(Debug)]
pub struct ClientFiles {
    /// The files in a project that can install its hooks or switch them off.
    pub settings: &'static [&'static str],
    /// The folder in a project under which it creates git worktrees.
    pub worktrees: Option<&'static str>,
    /// Finds the folder of a user's own files for this client.
    pub user_folder: fn() -> Option<PathBuf>,
    /// The files in that folder that can switch hooks off.
    pub user_settings: &'static [&'static str],
    /// Whether a path in that folder is a plan or a memory, which the agent writes with its
    /// ordinary tools.
    pub is_note: fn(&Path) -> bool,
}

/// What a refusal tells the agent to use in place of a shell command. Each follows the word "use".
#[derive(Debug)]
pub struct ToolAdvice {
    pub read: &'static str,
    pub search: &'static str,
    pub list: &'static str,
    pub edit: &'static str,
    /// For a program that does none of those.
    pub any: &'static str,
}

#[derive(Debug)]
pub struct ClientFacts {
    /// The files of each client that the project uses.
    pub files: Vec<&'static ClientFiles>,
    /// The tools of the client that sent the event. `None` if it reads only through the shell.
    pub tools: Option<&'static ToolAdvice>,
}

impl ClientFacts {
    /// Splits a path in the project into the client's worktree that holds it, and the path within
    /// that. Outside a worktree, the first part is empty.
    pub fn split_worktree<'a>(&self, relative: &'a Path) -> (&'a Path, &'a Path) {
        let is_worktree = |folder: &&Path| {
            let mut parents = self.files.iter().filter_map(|files| files.worktrees);
            parents.any(|parent| folder.parent() == Some(Path::new(parent)))
        };
        let tree = relative
            .ancestors()
            .find(is_worktree)
            .unwrap_or(Path::new(""));
        (tree, relative.strip_prefix(tree).unwrap_or(relative))
    }
}

impl ToolAdvice {
    /// The tool that does what the shell's `program` does to files.
    pub fn in_place_of(&self, program: &str) -> &'static str {
        match program {
            "cat" | "head" | "tail" | "less" | "more" => self.read,
            "grep" | "egrep" | "fgrep" => self.search,
            "find" | "fd" | "ls" => self.list,
            "sed" | "awk" => self.edit,
            _ => self.any,
        }
    }
}
