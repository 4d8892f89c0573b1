//! The agent of VS Code's own chat, as its source describes it. No test can start it.
//!
//! It has no hook of its own. It runs Copilot CLI's, and Claude Code's if a setting says so, and
//! sends them Claude Code's events with tools of its own. Its sessions that Copilot CLI runs speak
//! as that does.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{self, Client, Description, EventKind, Reply};
use super::json::{EventError, Object};
use super::tools::Input;
use super::{claude, copilot};
use crate::command::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::command::guard::model::event::{Action, Outcome};
use crate::command::guard::wording::is_in;

const READS: &str = "read_file view_image copilot_getNotebookSummary read_notebook_cell_output";
const SEARCHES: &str = "list_dir grep_search file_search test_search semantic_search \
    search_workspace_symbols list_code_usages vscode_listCodeUsages read_project_structure \
    get_errors get_changed_files get_search_view_results fetch_webpage github_repo \
    github_text_search get_vscode_api get_project_setup_info";
const WRITES: &str = "create_file create_directory replace_string_in_file \
    multi_replace_string_in_file insert_edit_into_file edit_notebook_file";
/// `memory` works on the client's own notes.
const TALKS: &str = "runSubagent search_subagent explore_subagent execution_subagent switch_agent \
    vscode_askQuestions vscode_get_confirmation vscode_get_confirmation_with_options \
    vscode_get_terminal_confirmation get_terminal_output get_task_output await_terminal \
    kill_terminal terminal_selection terminal_last_command testFailure test_failure memory \
    resolve_memory_file_uri";

const DESCRIPTION: Description = Description {
    name: "vscode",
    title: "VS Code",
    events: claude::EVENTS,
    root_variable: None,
    automatic_prompt: Some("[Terminal "),
    files: ClientFiles {
        // `chat.useHooks` in the editor's settings switches every hook off.
        settings: &[copilot::HOOKS, ".vscode/settings.json"],
        user_folder,
        user_settings: &["settings.json"],
        is_note: |_| false,
        worktrees: None,
    },
    tools: Some(ToolAdvice {
        read: "the read_file tool",
        search: "the grep_search tool",
        list: "the file_search or list_dir tool",
        edit: "the replace_string_in_file tool to change a file, or the read_file tool to see part of one",
        any: "the read_file, grep_search, file_search or replace_string_in_file tool",
    }),
    ..copilot::DESCRIPTION
};

pub struct VsCode;

impl Client for VsCode {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    /// It stamps its events and, unlike the clients whose hooks it runs, does not name the project.
    fn is_sender(&self, event: &Object<'_>) -> bool {
        let is_own = |tool: String| {
            tool == "run_in_terminal"
                || [READS, SEARCHES, WRITES]
                    .iter()
                    .any(|tools| is_in(tools, &tool))
        };
        let is_stamped = event.text("timestamp").is_some()
            && !event.has("tool_result")
            && !client::is_set(copilot::ROOT_VARIABLE)
            && !client::is_set(claude::ROOT_VARIABLE);
        let name = self.event_name(event);
        name.is_ok_and(|name| DESCRIPTION.kind_of(&name).is_some())
            && (is_stamped || event.text("tool_name").is_some_and(is_own))
    }

    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError> {
        match tool {
            "run_in_terminal" | "send_to_terminal" if cfg!(windows) => input.powershell(),
            "run_in_terminal" => input.shell(|fields| {
                fields.is_set("isBackground")
                    || fields.text("mode").is_some_and(|mode| mode != "sync")
            }),
            "send_to_terminal" => input.shell(|_| true),
            "create_and_run_task" => {
                let fields = input.fields()?;
                let task = fields.object("task").ok_or(EventError::Lacks("task"))?;
                let command: String = task.get("command")?.ok_or(EventError::Lacks("command"))?;
                let arguments: Vec<String> = task.get("args")?.unwrap_or_default();
                let arguments = shlex::try_join(arguments.iter().map(String::as_str));
                Ok(Action::Shell {
                    line: format!("{command} {}", arguments.unwrap_or_default()),
                    background: true,
                })
            }
            "manage_todo_list" | "vscode_reviewPlan" => Ok(Action::Plan),
            "tool_search" => Ok(Action::Talk),
            _ if is_in(READS, tool) => input.read(),
            _ if is_in(SEARCHES, tool) => Ok(Action::Search),
            _ if is_in(WRITES, tool) => input.write(),
            _ if is_in(TALKS, tool) => Ok(Action::Talk),
            _ => copilot::Copilot.action(tool, input),
        }
    }

    /// The client tells of a status only if it is not 0, and puts a note before the output of a
    /// command that has not ended, or that was not run as it was given.
    fn outcome(&self, _: EventKind, event: &Object<'_>, action: &Action) -> Outcome {
        let told = event.text("tool_response").unwrap_or_default();
        let has_line = |start: &str| told.lines().any(|line| line.starts_with(start));
        let is_noted = told.starts_with("Note: ") && !told.starts_with("Note: The tool simplified");
        match action {
            _ if told.starts_with("The user chose to skip") => Outcome::Unfinished,
            Action::Shell { .. } if has_line("Command exited with code ") => Outcome::Failed,
            Action::Shell { .. }
                if is_noted || told.is_empty() || told.contains(" terminal ID ") =>
            {
                Outcome::Unfinished
            }
            _ => Outcome::Succeeded,
        }
    }

    /// It looks for the decision at the end of a turn where Claude Code takes a notice.
    fn reply(&self, name: &str, reply: Reply<'_>) -> Option<Value> {
        match reply {
            Reply::SendBack(text) => Some(json!({
                "hookSpecificOutput": { "hookEventName": name, "decision": "block", "reason": text }
            })),
            other => claude::Claude.reply(name, other),
        }
    }

    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value {
        copilot::Copilot.hook_entry(kind, hook, timeout)
    }
}

fn user_folder() -> Option<PathBuf> {
    let settings = match std::env::consts::OS {
        "macos" => client::folder_in("", "Library/Application Support"),
        "windows" => client::folder_in("APPDATA", "AppData/Roaming"),
        _ => client::folder_in("XDG_CONFIG_HOME", ".config"),
    };
    Some(settings?.join("Code/User"))
}
