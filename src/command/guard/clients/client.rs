//! The trait that each agent client implements, and the types that cross it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::json::{EventError, Object};
use super::tools::Input;
use crate::command::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::command::guard::model::event::{Action, Outcome};

/// Starts every text that the guard sends to an agent or a person, other than a refusal.
pub const PREFIX: &str = "check-perf guard: ";

/// The fields that may hold an event's name.
pub const EVENT_NAME: [&str; 2] = ["hook_event_name", "hookEventName"];

/// A program that runs a coding agent, and calls the hook.
pub trait Client: Sync {
    fn description(&self) -> &'static Description;

    /// Whether an event that came through another client's settings is this client's.
    fn is_sender(&self, _event: &Object<'_>) -> bool {
        false
    }

    /// The client's name for an event.
    fn event_name(&self, event: &Object<'_>) -> Result<String, EventError> {
        let name = event.first(&EVENT_NAME)?;
        name.ok_or(EventError::Lacks("hook_event_name"))
    }

    /// The project's root, if the client tells a hook where that is.
    fn root(&self, _event: &Object<'_>) -> Option<PathBuf> {
        self.description().root_from_variable()
    }

    /// What `tool` does with `input`.
    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError>;

    /// Fails if the client might apply `action`, in `folder`, to other paths than it names.
    fn check_paths(&self, _action: &Action, _folder: &Path) -> Result<(), EventError> {
        Ok(())
    }

    /// How a call ended, from the event that follows it.
    fn outcome(&self, kind: EventKind, event: &Object<'_>, action: &Action) -> Outcome;

    /// For the end of a turn: whether a hook has sent the agent back in this turn already, or
    /// `None` if the agent did not stop by itself.
    fn was_sent_back(&self, event: &Object<'_>) -> Option<bool> {
        Some(event.is_set("stop_hook_active"))
    }

    /// The JSON for standard output that gives `reply` to the event `name`, if any is needed. A
    /// refusal also goes to standard error, with exit status 2.
    fn reply(&self, name: &str, reply: Reply<'_>) -> Option<Value> {
        match reply {
            Reply::Pass(None) | Reply::Refuse(_) => None,
            Reply::Pass(Some(text)) | Reply::Notice(text) => Some(json!({
                "hookSpecificOutput": { "hookEventName": name, "additionalContext": text }
            })),
            Reply::SendBack(text) => Some(json!({ "decision": "block", "reason": text })),
            Reply::TellPerson(text) => Some(json!({ "systemMessage": text })),
        }
    }

    /// The entry in the client's settings that runs the shell command `hook` on an event.
    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value;

    /// The key of these settings that switches the guard off, if one does.
    fn disabling_key(&self, settings: &Map<String, Value>) -> Option<&'static str> {
        (settings.get("disableAllHooks") == Some(&Value::Bool(true))).then_some("disableAllHooks")
    }

    /// Whether this process runs in the shell of this client's agent.
    fn is_agent_shell(&self) -> bool {
        self.description()
            .shell_marks
            .iter()
            .any(|name| is_set(name))
    }
}

impl fmt::Debug for dyn Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.description().name)
    }
}

/// All about a client that is plain data.
pub struct Description {
    /// The value of `--client`.
    pub name: &'static str,
    /// The product's name, for messages.
    pub title: &'static str,
    /// Whether it is meant where no client is named.
    pub is_default: bool,
    /// The programs that start it.
    #[cfg_attr(not(unix), allow(dead_code))]
    pub programs: &'static [&'static str],
    /// The events that `guard install` registers.
    pub events: &'static [(&'static str, EventKind)],
    /// Further names that are understood.
    pub other_events: &'static [(&'static str, EventKind)],
    /// The JSON files in a project that can hold the guard. `guard install` writes the first.
    pub hook_files: &'static [&'static str],
    pub hook_layout: HookLayout,
    /// Whether its JSON files may have comments.
    pub allows_comments: bool,
    /// Whether it reads a project's hooks only at the top of the repository.
    pub reads_only_top: bool,
    /// What a person must do after `guard install`, besides committing the file.
    pub after_install: &'static str,
    /// The variable that holds the project's root, for a hook.
    pub root_variable: Option<&'static str>,
    /// The variables that it sets for its agent's commands.
    pub shell_marks: &'static [&'static str],
    /// The fields of its shell tool's input that name the folder to run in.
    pub folder_fields: &'static [&'static str],
    /// How a prompt starts that the client sent by itself.
    pub automatic_prompt: Option<&'static str>,
    pub files: ClientFiles,
    /// `None` if its agent reads files only through the shell.
    pub tools: Option<ToolAdvice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    /// A call is about to run. Only this event can be refused.
    Before,
    After,
    /// Follows a call in place of `After`, on clients that have an event for failures.
    Failed,
    Prompt,
    Start,
    /// The agent wants to end its turn.
    Stop,
}

/// How a client's settings list the hooks of one event.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HookLayout {
    /// A list of groups, each with a `matcher` and its own list of `hooks`.
    Grouped,
    /// A list of hooks, in a file that has a `version`.
    Flat,
}

/// What the hook says about an event.
#[derive(Clone, Copy, Debug)]
pub enum Reply<'a> {
    /// No objection to a call, perhaps with a text for the agent.
    Pass(Option<&'a str>),
    Refuse(&'a str),
    /// A text for the agent, after any event but a call or the end of a turn.
    Notice(&'a str),
    /// At the end of a turn: the agent must go on, and reads this text.
    SendBack(&'a str),
    /// At the end of a turn: the agent stops, and the person reads this text.
    TellPerson(&'a str),
}

impl Description {
    pub fn kind_of(&self, name: &str) -> Option<EventKind> {
        let mut events = self.events.iter().chain(self.other_events);
        events.find(|(own, _)| *own == name).map(|(_, kind)| *kind)
    }

    /// Fails if the client would never read hooks that are installed in `root`.
    pub fn check_root(&self, root: &Path) -> Result<(), String> {
        match root.ancestors().find(|folder| folder.join(".git").exists()) {
            Some(top) if self.reads_only_top && top != root => Err(format!(
                "{} reads hooks only at the top of the repository, {}. Create a check-perf.toml there that lists this project's baseline, `baselines` and settings under `protect`, and run the command in that folder.",
                self.title,
                top.display()
            )),
            _ => Ok(()),
        }
    }

    pub fn root_from_variable(&self) -> Option<PathBuf> {
        let root = std::env::var_os(self.root_variable?)?;
        (!root.is_empty()).then(|| root.into())
    }
}

/// Whether an environment variable has a value.
pub fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// The folder that `variable` names, or else the folder `default` in the user's home.
pub fn folder_in(variable: &str, default: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).map(PathBuf::from);
    named
        .filter(|folder| folder.is_absolute())
        .or_else(|| Some(std::env::home_dir()?.join(default)))
}
