//! Claude Code: its events, its tools, its settings and its answers. No other module knows them.

mod arguments;
mod event;
mod hooks;
pub mod install;
mod tools;

use std::path::{Component, Path, PathBuf};

pub use event::{Error, notice, parse};
pub use hooks::{hook_settings, remove as remove_hooks};

/// The project's shared settings.
pub const SETTINGS: &str = ".claude/settings.json";
/// The project's settings for one person.
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
/// The settings in [`user_folder`].
pub const USER_SETTINGS: &str = "settings.json";
/// Holds the project's root, for a hook.
pub const ROOT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// Where the client keeps a user's own files.
pub fn user_folder() -> Option<PathBuf> {
    std::env::var_os("CLAUDE_CONFIG_DIR")
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(".claude")))
}

/// Whether a path in [`user_folder`] is a plan or a memory, which the client has the agent write
/// with its ordinary tools.
pub fn is_note(relative: &Path) -> bool {
    let mut names = relative.components().map(Component::as_os_str);
    match names.next() {
        Some(first) if first == "projects" => names.nth(1).is_some_and(|name| name == "memory"),
        first => first.is_some_and(|name| name == "plans"),
    }
}

/// Splits a path in the project where a worktree of the client's begins: the worktree, and the
/// path within it. Outside one, the first part is empty.
pub fn split_worktree(relative: &Path) -> (&Path, &Path) {
    let is_worktree = |folder: &&Path| folder.parent() == Some(Path::new(".claude/worktrees"));
    let tree = relative
        .ancestors()
        .find(is_worktree)
        .unwrap_or(Path::new(""));
    (tree, relative.strip_prefix(tree).unwrap_or(relative))
}

/// The tool that does what a shell `program` does to files.
pub fn tool_for(program: &str) -> &'static str {
    match program {
        "cat" | "head" | "tail" | "less" | "more" => "the Read tool",
        "grep" | "egrep" | "fgrep" => "the Grep tool, or `git grep` where there is none",
        "find" | "fd" | "ls" => "the Glob tool, or `git ls-files` where there is none",
        "sed" | "awk" => "the Edit tool to change a file, or the Read tool to see part of one",
        _ => "the Read, Grep, Glob or Edit tool",
    }
}
