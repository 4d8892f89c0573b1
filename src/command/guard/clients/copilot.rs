//! GitHub's Copilot CLI.
//!
//! It has two forms of event. Its own has fields in camel case and no name. To the hooks in Claude
//! Code's settings, which it also runs, it sends Claude Code's names for events and tools, but its
//! own inputs and results.

use std::time::Duration;

use serde_json::{Value, json};

use super::client::{self, Client, Description, EventKind, HookLayout, Reply};
use super::json::{EventError, Object};
use super::shell_command::{self, NO_ANSWER};
use super::tools::Input;
use crate::command::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::command::guard::model::event::{Action, Outcome};

pub const ROOT_VARIABLE: &str = "COPILOT_PROJECT_DIR";
pub const HOOKS: &str = ".github/hooks";
const SETTINGS: &str = ".github/copilot/settings.json";
const LOCAL_SETTINGS: &str = ".github/copilot/settings.local.json";

/// For an event without a name: the first of these fields that it has tells which it is.
const TELLING_FIELDS: [(&str, &str); 6] = [
    ("toolResult", "postToolUse"),
    ("error", "postToolUseFailure"),
    ("toolName", "preToolUse"),
    ("stopReason", "agentStop"),
    ("source", "sessionStart"),
    ("prompt", "userPromptSubmitted"),
];

pub const DESCRIPTION: Description = Description {
    name: "copilot",
    title: "Copilot CLI",
    is_default: false,
    programs: &["copilot"],
    events: &[
        ("preToolUse", EventKind::Before),
        ("postToolUse", EventKind::After),
        ("postToolUseFailure", EventKind::Failed),
        ("userPromptSubmitted", EventKind::Prompt),
        ("sessionStart", EventKind::Start),
        ("agentStop", EventKind::Stop),
    ],
    other_events: super::claude::EVENTS,
    hook_files: &[".github/hooks/check-perf.json", SETTINGS, LOCAL_SETTINGS],
    hook_layout: HookLayout::Flat,
    allows_comments: true,
    reads_only_top: true,
    after_install: "let Copilot CLI trust this folder. Until you do, it skips the hooks.\nVS Code's agent runs this hook too. So does Copilot's cloud agent, which can do nothing until a step in .github/workflows/copilot-setup-steps.yml installs check-perf for it",
    root_variable: Some(ROOT_VARIABLE),
    shell_marks: &["COPILOT_CLI", "COPILOT_AGENT_SESSION_ID", "COPILOT_AGENT"],
    folder_fields: &[],
    automatic_prompt: Some("<system_notification>"),
    files: ClientFiles {
        // Every file in the folder is run, and another hook could rewrite a call that has passed.
        settings: &[HOOKS, SETTINGS, LOCAL_SETTINGS],
        worktrees: None,
        user_folder: || client::folder_in("COPILOT_HOME", ".copilot"),
        user_settings: &["settings.json", "config.json", "hooks"],
        is_note: |path| path.starts_with("session-state") && path.ends_with("plan.md"),
    },
    tools: Some(ToolAdvice {
        read: "the view tool",
        search: "the grep or rg tool",
        list: "the glob tool",
        edit: "the edit or apply_patch tool to change a file, or the view tool to see part of one",
        any: "the view, grep, glob or edit tool",
    }),
};

pub struct Copilot;

impl Client for Copilot {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn is_sender(&self, event: &Object<'_>) -> bool {
        event.has("toolName")
            || event.has("tool_result")
            || (event.has("timestamp") && client::is_set(ROOT_VARIABLE))
    }

    fn event_name(&self, event: &Object<'_>) -> Result<String, EventError> {
        let told = TELLING_FIELDS.iter().find(|(field, _)| event.has(field));
        let name = event.first(&client::EVENT_NAME)?;
        name.or(told.map(|(_, name)| (*name).to_owned()))
            .ok_or(EventError::Lacks("toolName"))
    }

    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError> {
        match tool {
            "bash" | "Bash" => {
                input.shell(|fields| fields.text("mode").is_some_and(|mode| mode != "sync"))
            }
            "powershell" | "PowerShell" => input.powershell(),
            // Earlier releases can type into a shell that is still running.
            "write_bash" | "write_powershell" => {
                Input::Text(input.fields()?.get("input")?.unwrap_or_default()).unknown(tool)
            }
            "view" | "Read" => input.read(),
            "web_fetch" | "WebFetch" | "fetch_copilot_cli_documentation" => Ok(Action::Read(None)),
            "grep" | "rg" | "Grep" | "glob" | "Glob" | "web_search" | "WebSearch" => {
                Ok(Action::Search)
            }
            "create" | "Write" | "edit" | "Edit" => input.write(),
            "apply_patch" => input.patch(),
            "update_todo" | "TodoWrite" | "exit_plan_mode" => Ok(Action::Plan),
            // The `sql` tools work on the client's own notes about the session.
            "ask_user" | "AskUserQuestion" | "report_intent" | "task_complete" | "skill"
            | "Skill" | "task" | "Task" | "Agent" | "read_agent" | "write_agent"
            | "list_agents" | "read_bash" | "stop_bash" | "list_bash" | "read_powershell"
            | "stop_powershell" | "list_powershell" | "sql" | "session_store_sql" => {
                Ok(Action::Talk)
            }
            _ => input.unknown(tool),
        }
    }

    fn outcome(&self, kind: EventKind, event: &Object<'_>, action: &Action) -> Outcome {
        let result = event
            .object("toolResult")
            .or_else(|| event.object("tool_result"));
        let field = |keys: [&str; 2]| result.as_ref()?.first::<String>(&keys).ok()?;
        if kind == EventKind::Failed
            || field(["resultType", "result_type"]).is_some_and(|kind| kind != "success")
        {
            Outcome::Failed
        } else if let Action::Shell { .. } = action {
            let told = field(["textResultForLlm", "text_result_for_llm"]).unwrap_or_default();
            Outcome::of_status(exit_status(&told))
        } else {
            Outcome::Succeeded
        }
    }

    fn reply(&self, _: &str, reply: Reply<'_>) -> Option<Value> {
        Some(match reply {
            Reply::Pass(None) => return None,
            Reply::Pass(Some(text)) | Reply::Notice(text) => json!({ "additionalContext": text }),
            Reply::Refuse(text) => denial(text),
            Reply::SendBack(text) => json!({ "decision": "block", "reason": text }),
            Reply::TellPerson(text) => json!({ "type": "progress", "message": text }),
        })
    }

    /// The client itself refuses a call whose hook crashed or is missing, but gives no reason.
    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value {
        let (mut bash, mut powershell) = (hook.to_owned(), hook.to_owned());
        if kind == EventKind::Before {
            let answer = denial(NO_ANSWER).to_string();
            bash += &format!(" || {{ [ $? = 2 ] || echo '{answer}'; exit 2; }}");
            let tell = format!("'{}' -replace '~', [char]34", answer.replace('"', "~"));
            powershell += &format!(" ; {}", shell_command::powershell_refusal(&tell));
        }
        json!({ "type": "command", "bash": bash, "powershell": powershell, "timeoutSec": timeout.as_secs() })
    }
}

/// A refusal. The client refuses on exit 2 alone, but does not show the agent standard error.
fn denial(reason: &str) -> Value {
    json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
}

/// The status in the last line of a command's result: `<shellId: 0 completed with exit code 3>`.
/// The client calls the tool successful whatever the status.
fn exit_status(told: &str) -> Option<i64> {
    let note = told
        .lines()
        .next_back()?
        .strip_prefix('<')?
        .strip_suffix('>')?;
    note.rsplit_once(" with exit code ")?.1.parse().ok()
}
