//! OpenAI's Codex. Its events and settings are shaped as Claude Code's, but it names no root to a
//! hook, and leaves a command's exit status out of the event that follows it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{self, Client, Description, EventKind, HookLayout};
use super::json::{EventError, Object};
use super::shell_command;
use super::tools::Input;
use crate::command::guard::model::client_facts::ClientFiles;
use crate::command::guard::model::event::{Action, Outcome};
use crate::command::guard::model::file_tail;

const HOOKS: &str = ".codex/hooks.json";

/// How much of the transcript's end is searched for a command. The client shortens a command's
/// output to well under this.
const TAIL: u64 = 1 << 20;
/// The client writes the transcript beside the hook, so a record may come a moment late.
const ATTEMPTS: u32 = 20;
const PAUSE: Duration = Duration::from_millis(10);

const DESCRIPTION: Description = Description {
    name: "codex",
    title: "Codex",
    is_default: false,
    programs: &["codex"],
    events: &[
        ("PreToolUse", EventKind::Before),
        ("PostToolUse", EventKind::After),
        ("UserPromptSubmit", EventKind::Prompt),
        ("SessionStart", EventKind::Start),
        ("Stop", EventKind::Stop),
    ],
    other_events: &[("PermissionRequest", EventKind::Before)],
    hook_files: &[HOOKS],
    hook_layout: HookLayout::Grouped,
    allows_comments: false,
    reads_only_top: false,
    after_install: "start Codex in the folder that holds .codex. It skips the hooks until you approve them with /hooks",
    root_variable: None,
    shell_marks: &[
        "CODEX_THREAD_ID",
        "CODEX_SANDBOX",
        "CODEX_SANDBOX_NETWORK_DISABLED",
    ],
    folder_fields: &["workdir"],
    automatic_prompt: None,
    files: ClientFiles {
        settings: &[HOOKS, ".codex/config.toml"],
        worktrees: None,
        user_folder,
        user_settings: &["config.toml", "hooks.json"],
        is_note: |path| path.starts_with("memories"),
    },
    tools: None,
};

pub struct Codex;

impl Client for Codex {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    /// The nearest folder with the client's settings, from the hook's own folder upwards. The
    /// event's `cwd` will not do: the agent chooses it for each command.
    fn root(&self, _: &Object<'_>) -> Option<PathBuf> {
        let (session, home) = (std::env::current_dir().ok()?, std::env::home_dir());
        let mut folders = session
            .ancestors()
            .filter(|folder| Some(*folder) != home.as_deref());
        let has_settings = |folder: &&Path| {
            DESCRIPTION
                .files
                .settings
                .iter()
                .any(|name| folder.join(name).is_file())
        };
        let with_hooks = folders.clone().find(|folder| folder.join(HOOKS).is_file());
        with_hooks
            .or_else(|| folders.find(has_settings))
            .map(PathBuf::from)
    }

    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError> {
        // A tool's namespace is joined to its name with nothing between.
        match tool.strip_prefix("collaboration").unwrap_or(tool) {
            "Bash" => input.shell(|_| false),
            "apply_patch" => input.patch(),
            "view_image" => input.read(),
            "read_mcp_resource" => Ok(Action::Read(None)),
            "web_search" | "list_mcp_resources" | "list_mcp_resource_templates" => {
                Ok(Action::Search)
            }
            "update_plan" => Ok(Action::Plan),
            "request_user_input"
            | "request_user_input_async"
            | "send_message_to_user_async"
            | "clocksleep"
            | "clockcurr_time"
            | "followup_task"
            | "interrupt_agent"
            | "tool_search"
            | "list_agent_models"
            | "list_agents"
            | "spawn_agent"
            | "send_input"
            | "send_message"
            | "wait_agent"
            | "resume_agent"
            | "close_agent"
            | "get_goal"
            | "create_goal"
            | "update_goal" => Ok(Action::Talk),
            _ => input.unknown(tool),
        }
    }

    fn outcome(&self, _: EventKind, event: &Object<'_>, action: &Action) -> Outcome {
        match action {
            Action::Shell { .. } => Outcome::of_status(recorded_status(event)),
            _ => {
                let response = event.text("tool_response").unwrap_or_default();
                match response.strip_prefix("Exit code: ") {
                    Some(status) if !status.starts_with('0') => Outcome::Failed,
                    _ => Outcome::Succeeded,
                }
            }
        }
    }

    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value {
        let command = shell_command::failing_closed(kind, hook);
        json!({ "type": "command", "command": command, "timeout": timeout.as_secs() })
    }
}

fn user_folder() -> Option<PathBuf> {
    client::folder_in("CODEX_HOME", ".codex")
}

/// The exit status of the event's command, from the session's transcript. Without one, the command
/// is not known to have finished, and so it verifies nothing.
fn recorded_status(event: &Object<'_>) -> Option<i64> {
    let (path, id) = (event.text("transcript_path")?, event.text("tool_use_id")?);
    for _ in 0..ATTEMPTS {
        let tail = file_tail::read(File::open(&path).ok()?, TAIL).ok()?;
        let mut records = tail.rsplit('\n');
        if let Some(status) = records.find_map(|record| status_in(record, &id)) {
            return Some(status);
        }
        std::thread::sleep(PAUSE);
    }
    None
}

/// The exit status in a line of the transcript, if that line records the end of the call `id`.
fn status_in(record: &str, id: &str) -> Option<i64> {
    let item = Object::parse(record)
        .ok()?
        .object("payload")?
        .object("item")?;
    (item.text("id")? == id).then(|| item.get("exit_code").ok()?)?
}
