//! Google's Gemini CLI. Its events have Claude Code's fields under other names, and no call id.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::client::{self, Client, Description, EventKind, HookLayout};
use super::json::{EventError, Object};
use super::shell_command;
use super::tools::Input;
use crate::command::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::command::guard::model::event::{Action, FileWrite, Outcome};

const SETTINGS: &str = ".gemini/settings.json";
/// What the client calls the hook in its messages, and in its list of disabled hooks.
const HOOK_NAME: &str = "check-perf";

const DESCRIPTION: Description = Description {
    name: "gemini",
    title: "Gemini CLI",
    is_default: false,
    programs: &["gemini"],
    events: &[
        ("BeforeTool", EventKind::Before),
        ("AfterTool", EventKind::After),
        ("BeforeAgent", EventKind::Prompt),
        ("SessionStart", EventKind::Start),
        ("AfterAgent", EventKind::Stop),
    ],
    other_events: &[],
    hook_files: &[SETTINGS],
    hook_layout: HookLayout::Grouped,
    allows_comments: true,
    reads_only_top: false,
    after_install: "start Gemini CLI in the folder that holds .gemini. It must trust that folder",
    root_variable: Some("GEMINI_PROJECT_DIR"),
    shell_marks: &["GEMINI_CLI"],
    folder_fields: &["dir_path"],
    automatic_prompt: None,
    files: ClientFiles {
        settings: &[SETTINGS],
        worktrees: Some(".gemini/worktrees"),
        user_folder: || Some(client::folder_in("GEMINI_CLI_HOME", "")?.join(".gemini")),
        user_settings: &["settings.json", "trustedFolders.json"],
        is_note: |path| {
            path.starts_with("tmp") && path.iter().any(|name| name == "plans" || name == "memory")
        },
    },
    tools: Some(ToolAdvice {
        read: "the read_file tool",
        search: "the grep_search tool",
        list: "the glob or list_directory tool",
        edit: "the replace tool to change a file, or the read_file tool to see part of one",
        any: "the read_file, grep_search, glob or replace tool",
    }),
};

pub struct Gemini;

impl Client for Gemini {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError> {
        match tool {
            "run_shell_command" => input.shell(|fields| fields.is_set("is_background")),
            "read_file" => input.read(),
            "read_many_files" | "read_mcp_resource" | "web_fetch" => Ok(Action::Read(None)),
            "glob"
            | "grep_search"
            | "search_file_content"
            | "list_directory"
            | "google_web_search"
            | "list_mcp_resources" => Ok(Action::Search),
            "write_file" | "replace" => input.write().map(with_cleaned_paths),
            "write_todos" | "exit_plan_mode" | "tracker_create_task" => Ok(Action::Plan),
            "ask_user"
            | "activate_skill"
            | "get_internal_docs"
            | "enter_plan_mode"
            | "update_topic"
            | "invoke_agent"
            | "complete_task"
            | "list_background_processes"
            | "read_background_output"
            | "tracker_update_task"
            | "tracker_get_task"
            | "tracker_list_tasks"
            | "tracker_add_dependency"
            | "tracker_visualize" => Ok(Action::Talk),
            _ => input.unknown(tool),
        }
    }

    /// Where a relative path to `replace` names no file, the client searches the project for one
    /// whose path ends so: `parse.json` would reach `baselines/parse.json`.
    fn check_paths(&self, action: &Action, folder: &Path) -> Result<(), EventError> {
        let Action::Write(files) = action else {
            return Ok(());
        };
        let is_searched_for = |file: &FileWrite| {
            let replaces = file
                .edits
                .iter()
                .any(|edit| edit.old.as_ref().is_some_and(|old| !old.is_empty()));
            replaces && file.path.is_relative() && !folder.join(&file.path).exists()
        };
        match files.first() {
            Some(file) if files.iter().all(is_searched_for) => {
                Err(EventError::GuessedPath(file.path.clone()))
            }
            _ => Ok(()),
        }
    }

    fn outcome(&self, _: EventKind, event: &Object<'_>, action: &Action) -> Outcome {
        let response = event.object("tool_response");
        if response
            .as_ref()
            .is_some_and(|response| response.has("error"))
        {
            Outcome::Failed
        } else if let Action::Shell { .. } = action {
            let told = response.and_then(|response| response.text("llmContent"));
            shell_outcome(&told.unwrap_or_default())
        } else {
            Outcome::Succeeded
        }
    }

    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value {
        let command = shell_command::failing_closed(kind, hook);
        json!({ "name": HOOK_NAME, "type": "command", "command": command, "timeout": timeout.as_secs() * 1000 })
    }

    fn disabling_key(&self, settings: &Map<String, Value>) -> Option<&'static str> {
        let config = settings.get("hooksConfig")?;
        let disabled = config["disabled"].as_array();
        if config["enabled"] == false {
            Some("hooksConfig.enabled")
        } else {
            disabled?
                .contains(&HOOK_NAME.into())
                .then_some("hooksConfig.disabled")
        }
    }
}

/// How a command ended, from the text that the model is given. A command that ran to its end has
/// its output first, then a line for a status other than 0 or for a signal, then its process ids.
fn shell_outcome(told: &str) -> Outcome {
    let told = told.trim_start_matches("<untrusted_context>\n");
    let report = told
        .rsplit_once("\nProcess Group PGID: ")
        .map_or(told, |(report, _)| report);
    let is_failure = |line: &str| {
        line.starts_with("Signal: ")
            || line
                .strip_prefix("Exit Code: ")
                .is_some_and(|status| status != "0")
    };
    if report.lines().rev().take(3).any(is_failure) {
        Outcome::Failed
    } else if report.starts_with("Output: ") {
        Outcome::Succeeded
    } else {
        Outcome::Unfinished
    }
}

/// Adds the paths that the client may make of each given one: it drops NULs and a leading `@`, and
/// decodes escapes such as `%20`.
fn with_cleaned_paths(action: Action) -> Action {
    let Action::Write(mut files) = action else {
        return action;
    };
    for index in 0..files.len() {
        let given = files[index].path.to_string_lossy().replace('\0', "");
        let bare = given
            .strip_prefix('@')
            .map_or(&*given, |rest| rest.trim_start_matches(['/', '\\']));
        for path in [bare.into(), percent_decoded(&given), percent_decoded(bare)] {
            if files.iter().all(|file| file.path != path) {
                let edits = files[index].edits.clone();
                files.push(FileWrite { path, edits });
            }
        }
    }
    Action::Write(files)
}

fn percent_decoded(text: &str) -> PathBuf {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    decoded.into_owned().into()
}
