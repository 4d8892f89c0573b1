//! Claude Code: its events, its tools, its settings and its answers. No other module knows them.

mod event;
mod hooks;
mod tools;

use std::path::{Component, Path, PathBuf};

use serde_json::{Map, Value};

pub use hooks::{hook_settings, remove as remove_hooks};

use super::client::{Client, EventError, Misshapen, Parsed};
use crate::guard::model::Profile;
use crate::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::guard::model::invocation::PROGRAM;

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
fn is_note(relative: &Path) -> bool {
    let mut names = relative.components().map(Component::as_os_str);
    match names.next() {
        Some(first) if first == "projects" => names.nth(1).is_some_and(|name| name == "memory"),
        first => first.is_some_and(|name| name == "plans"),
    }
}

pub struct Claude;

impl Client for Claude {
    fn files(&self) -> &'static ClientFiles {
        &ClientFiles {
            settings: &[SETTINGS, LOCAL_SETTINGS],
            worktrees: Some(".claude/worktrees"),
            user_folder,
            user_settings: &[USER_SETTINGS],
            is_note,
        }
    }

    fn tools(&self) -> &'static ToolAdvice {
        &ToolAdvice {
            read: "the Read tool",
            search: "the Grep tool, or `git grep` where there is none",
            list: "the Glob tool, or `git ls-files` where there is none",
            edit: "the Edit tool to change a file, or the Read tool to see part of one",
            any: "the Read, Grep, Glob or Edit tool",
        }
    }

    fn root(&self) -> Option<PathBuf> {
        std::env::var_os(ROOT_VARIABLE)
            .filter(|root| !root.is_empty())
            .map(PathBuf::from)
    }

    fn is_agent_shell(&self) -> bool {
        std::env::var_os("CLAUDECODE").is_some_and(|value| !value.is_empty())
    }

    fn parse(&self, text: &str) -> Result<Parsed, EventError> {
        event::parse(text)
    }

    fn notice(&self, name: &str, text: &str) -> String {
        event::notice(name, text)
    }

    fn add_guard(
        &self,
        settings: &mut Map<String, Value>,
        profile: Option<Profile>,
    ) -> Result<(), Misshapen> {
        hooks::add(settings, &hooks::command(PROGRAM, profile))
    }

    fn remove_guard(&self, settings: &mut Map<String, Value>) {
        hooks::remove(settings);
    }

    fn has_guard(&self, settings: &Map<String, Value>) -> bool {
        hooks::holds(settings)
    }

    fn disabling_key(&self, settings: &Map<String, Value>) -> Option<&'static str> {
        (settings.get("disableAllHooks") == Some(&Value::Bool(true))).then_some("disableAllHooks")
    }
}
