//! Claude Code. `sdk-tools.d.ts`, in its npm package, lists its tools and their inputs.

use std::io::IsTerminal;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{self, Client, Description, EventKind, HookLayout};
use super::json::{EventError, Object};
use super::shell_command;
use super::tools::Input;
use crate::command::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::command::guard::model::event::{Action, Outcome};

/// The project's shared settings.
pub const SETTINGS: &str = ".claude/settings.json";
/// The project's settings for one person.
pub const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
/// The settings in [`user_folder`].
pub const USER_SETTINGS: &str = "settings.json";
/// Holds the project's root, for a hook.
pub const ROOT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// The client shows the agent the hook's whole command with each refusal, so this must be short,
/// and must not read as a reason.
const IF_MISSING: &str = "if missing, in its checkout: cargo install --path .";

pub const EVENTS: &[(&str, EventKind)] = &[
    ("PreToolUse", EventKind::Before),
    ("PostToolUse", EventKind::After),
    ("PostToolUseFailure", EventKind::Failed),
    ("UserPromptSubmit", EventKind::Prompt),
    ("SessionStart", EventKind::Start),
    ("Stop", EventKind::Stop),
];

const DESCRIPTION: Description = Description {
    name: "claude",
    title: "Claude Code",
    is_default: true,
    programs: &["claude"],
    events: EVENTS,
    other_events: &[("PermissionRequest", EventKind::Before)],
    hook_files: &[SETTINGS, LOCAL_SETTINGS],
    hook_layout: HookLayout::Grouped,
    allows_comments: false,
    reads_only_top: false,
    after_install: "start Claude Code in the folder that holds .claude",
    root_variable: Some(ROOT_VARIABLE),
    shell_marks: &["CLAUDE_CODE_CHILD_SESSION"],
    folder_fields: &[],
    automatic_prompt: Some("<task-notification>"),
    files: ClientFiles {
        settings: &[SETTINGS, LOCAL_SETTINGS],
        worktrees: Some(".claude/worktrees"),
        user_folder,
        user_settings: &[USER_SETTINGS],
        is_note,
    },
    tools: Some(ToolAdvice {
        read: "the Read tool",
        search: "the Grep tool, or `git grep` where there is none",
        list: "the Glob tool, or `git ls-files` where there is none",
        edit: "the Edit tool to change a file, or the Read tool to see part of one",
        any: "the Read, Grep, Glob or Edit tool",
    }),
};

pub struct Claude;

impl Client for Claude {
    fn description(&self) -> &'static Description {
        &DESCRIPTION
    }

    fn action(&self, tool: &str, input: &Input<'_>) -> Result<Action, EventError> {
        match tool {
            "Bash" => input.shell(|fields| fields.is_set("run_in_background")),
            "Monitor" if input.fields()?.has("command") => input.shell(|_| true),
            "PowerShell" => input.powershell(),
            "Read" | "NotebookRead" => input.read(),
            "WebFetch"
            | "ReadMcpResource"
            | "ReadMcpResourceTool"
            | "ReadMcpResourceDir"
            | "ReadMcpResourceDirTool" => Ok(Action::Read(None)),
            "Grep"
            | "Glob"
            | "LS"
            | "LSP"
            | "WebSearch"
            | "ListMcpResources"
            | "ListMcpResourcesTool" => Ok(Action::Search),
            "Write" | "NotebookEdit" | "Edit" | "MultiEdit" => input.write(),
            "ExitPlanMode" | "TodoWrite" | "TaskCreate" => Ok(Action::Plan),
            // An isolated subagent works in a tree that the client creates, or on another machine.
            "Agent" | "Task" if input.fields()?.has("isolation") => input.unknown(tool),
            "Agent" | "Task" | "SendMessage" | "ListAgents" | "TaskOutput" | "TaskStop"
            | "BashOutput" | "KillShell" | "EnterPlanMode" | "TaskGet" | "TaskList"
            | "TaskUpdate" | "AskUserQuestion" | "Skill" | "ToolSearch" | "StructuredOutput"
            | "ReportFindings" | "ReadNotifications" | "RefreshMcpTools" | "CronList"
            | "ScheduleWakeup" => Ok(Action::Talk),
            _ => input.unknown(tool),
        }
    }

    fn outcome(&self, kind: EventKind, event: &Object<'_>, _: &Action) -> Outcome {
        let response = event.object("tool_response");
        let has = |key| response.as_ref().is_some_and(|response| response.has(key));
        let is_interrupted = event.is_set("is_interrupt")
            || response
                .as_ref()
                .is_some_and(|response| response.is_set("interrupted"));
        // The client calls a command successful that went to the background, or that exited 1 as
        // `grep` and `diff` do to give an answer.
        if is_interrupted || has("backgroundTaskId") {
            Outcome::Unfinished
        } else if kind == EventKind::Failed || has("returnCodeInterpretation") || has("exitMeaning")
        {
            Outcome::Failed
        } else {
            Outcome::Succeeded
        }
    }

    fn hook_entry(&self, kind: EventKind, hook: &str, timeout: Duration) -> Value {
        let command = match kind {
            EventKind::Stop => shell_command::failing_closed(kind, hook),
            _ => shell_command::failing_closed_briefly(hook, IF_MISSING),
        };
        let mut entry =
            json!({ "type": "command", "command": command, "timeout": timeout.as_secs() });
        if kind == EventKind::Before {
            // Without this, the call runs once the hook has timed out.
            entry["onFailure"] = "block".into();
        }
        entry
    }

    /// Editor extensions set `CLAUDECODE` in a person's terminal too, so by itself it marks an
    /// agent only where there is no terminal: in an older client's shell, or in an MCP server.
    fn is_agent_shell(&self) -> bool {
        let is_at_terminal = || std::io::stdin().is_terminal() && std::io::stderr().is_terminal();
        DESCRIPTION
            .shell_marks
            .iter()
            .any(|name| client::is_set(name))
            || (client::is_set("CLAUDECODE") && !is_at_terminal())
    }
}

/// Where the client keeps a user's own files.
pub fn user_folder() -> Option<PathBuf> {
    client::folder_in("CLAUDE_CONFIG_DIR", ".claude")
}

fn is_note(relative: &Path) -> bool {
    let mut names = relative.components().map(Component::as_os_str);
    match names.next() {
        Some(first) if first == "projects" => names.nth(1).is_some_and(|name| name == "memory"),
        first => first.is_some_and(|name| name == "plans"),
    }
}
