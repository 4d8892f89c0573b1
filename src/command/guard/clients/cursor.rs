//! Cursor, as its documentation describes it. It cannot be given a scripted model, so no test
//! starts it. It also runs the hooks in Claude Code's settings, and sends them its own events.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{Client, Description, EventKind, HookLayout, Reply};
use super::json::{EventError, Object};
use super::shell_command;
use super::tools::Input;
use crate::command::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::command::guard::model::event::{Action, Outcome};

const HOOKS: &str = ".cursor/hooks.json";

const DESCRIPTION: Description = Description {
    name: "cursor",
    title: "Cursor",
    is_default: false,
    programs: &["cursor", "cursor-agent"],
    events: &[
        ("preToolUse", EventKind::Before),
        ("postToolUse", EventKind::After),
        ("postToolUseFailure", EventKind::Failed),
        ("beforeSubmitPrompt", EventKind::Prompt),
        ("sessionStart", EventKind::Start),
        ("stop", EventKind::Stop),
    ],
    other_events: &[],
    hook_files: &[HOOKS],
    hook_layout: HookLayout::Flat,
    allows_comments: false,
    reads_only_top: false,
    after_install: "open the folder that holds .cursor as a trusted workspace",
    root_variable: Some("CURSOR_PROJECT_DIR"),
    shell_marks: &["CURSOR_AGENT"],
    folder_fields: &["working_directory", "cwd"],
    automatic_prompt: None,
    files: ClientFiles {
        settings: &[HOOKS],
        worktrees: None,
        user_folder: || Some(std::env::home_dir()?.join(".cursor")),
        user_settings: &["hooks.json"],
        is_note: |path| path.starts_with("plans"),
    },
    tools: Some(ToolAdvice {
        read: "the Read tool",
        search: "the Grep tool",
        list: "the Glob tool",
        edit: "your editing tool to change a file, or the Read tool to see part of one",
        any: "the Read, Grep or Glob tool, or your editing tool",
    }),
};

pub struct Cursor;

impl Client for Cursor {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn is_sender(&self, event: &Object<'_>) -> bool {
        event.has("cursor_version")
            || (event.has("conversation_id") && event.has("workspace_roots"))
            || event
                .text("hook_event_name")
                .is_some_and(|name| DESCRIPTION.kind_of(&name).is_some())
    }

    fn root(&self, event: &Object<'_>) -> Option<PathBuf> {
        let first_workspace = || {
            event
                .get::<Vec<PathBuf>>("workspace_roots")
                .ok()??
                .into_iter()
                .next()
        };
        DESCRIPTION.root_from_variable().or_else(first_workspace)
    }

    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError> {
        match tool {
            "Shell" => input.shell(|fields| fields.is_set("is_background")),
            "Read" => input.read(),
            "WebFetch" | "ReadLints" => Ok(Action::Read(None)),
            "Grep" | "Glob" | "List" | "LS" | "SemanticSearch" | "WebSearch" => Ok(Action::Search),
            "Write" | "StrReplace" | "Edit" => input.write(),
            "ApplyPatch" => input.patch(),
            "Delete" => input.remove(),
            "TodoWrite" | "CreatePlan" => Ok(Action::Plan),
            "Task" | "AskQuestion" => Ok(Action::Talk),
            _ => input.unknown(tool),
        }
    }

    fn outcome(&self, kind: EventKind, event: &Object<'_>, action: &Action) -> Outcome {
        // The result is JSON inside a string.
        let status = || {
            Object::parse(&event.text("tool_output")?)
                .ok()?
                .get("exitCode")
                .ok()?
        };
        let was_cut_short = event.is_set("is_interrupt")
            || event
                .text("failure_type")
                .is_some_and(|failure| failure != "error");
        match (kind, action) {
            (EventKind::Failed, _) if was_cut_short => Outcome::Unfinished,
            (EventKind::Failed, _) => Outcome::Failed,
            (_, Action::Shell { .. }) => Outcome::of_status(status()),
            _ => Outcome::Succeeded,
        }
    }

    fn was_sent_back(&self, event: &Object<'_>) -> Option<bool> {
        let has_completed = event
            .text("status")
            .is_none_or(|status| status == "completed");
        has_completed.then(|| event.raw("loop_count").is_some_and(|count| count != "0"))
    }

    fn reply(&self, _: &str, reply: Reply<'_>) -> Option<Value> {
        Some(match reply {
            // Under `failClosed`, the client takes silence for a failure.
            Reply::Pass(_) => json!({ "permission": "allow" }),
            Reply::Refuse(text) => {
                json!({ "permission": "deny", "agent_message": text, "user_message": text })
            }
            Reply::Notice(text) => json!({ "additional_context": text }),
            Reply::SendBack(text) => json!({ "followup_message": text }),
            // The client has no such answer to this event, and shows it only in its log of hooks.
            Reply::TellPerson(text) => json!({ "user_message": text }),
        })
    }

    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value {
        let command = shell_command::failing_closed(kind, hook);
        let mut entry = json!({ "command": command, "timeout": timeout.as_secs() });
        if kind == EventKind::Before {
            entry["failClosed"] = true.into();
        }
        entry
    }
}
