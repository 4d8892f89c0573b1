//! The client's tools as actions. `sdk-tools.d.ts`, in its npm package, lists their inputs.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::from_str;

use crate::guard::clients::arguments;
use crate::guard::clients::client::EventError as Error;
use crate::guard::model::event::{Action, Edit, FileWrite, Other};

#[derive(Deserialize)]
struct Shell {
    command: Option<String>,
    run_in_background: Option<bool>,
}

#[derive(Deserialize)]
struct File {
    #[serde(alias = "notebook_path")]
    file_path: PathBuf,
}

#[derive(Deserialize)]
struct Whole {
    #[serde(alias = "new_source", default)]
    content: String,
}

#[derive(Deserialize)]
struct Replacement {
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
}

#[derive(Deserialize)]
struct Replacements {
    edits: Vec<Replacement>,
}

#[derive(Deserialize)]
struct Subagent {
    isolation: Option<String>,
}

/// What `tool` does with `input`, a JSON object.
pub fn action(tool: &str, input: &str) -> Result<Action, Error> {
    let write = |edits| {
        Ok::<_, Error>(Action::Write(vec![FileWrite {
            path: path(input)?,
            edits,
        }]))
    };
    Ok(match tool {
        "Bash" | "Monitor" => {
            let shell: Shell = from_str(input)?;
            let background = tool == "Monitor" || shell.run_in_background == Some(true);
            match shell.command {
                Some(line) => Action::Shell { line, background },
                None if tool == "Monitor" => unknown(tool, input)?,
                None => return Err(Error::Lacks("command")),
            }
        }
        "Read" | "NotebookRead" => Action::Read(Some(path(input)?)),
        "WebFetch"
        | "ReadMcpResource"
        | "ReadMcpResourceTool"
        | "ReadMcpResourceDir"
        | "ReadMcpResourceDirTool" => Action::Read(None),
        "Grep"
        | "Glob"
        | "LS"
        | "LSP"
        | "WebSearch"
        | "ListMcpResources"
        | "ListMcpResourcesTool" => Action::Search,
        "Write" | "NotebookEdit" => {
            let Whole { content } = from_str(input)?;
            write(vec![Edit {
                old: None,
                new: content,
                everywhere: false,
            }])?
        }
        "Edit" => write(vec![from_str::<Replacement>(input)?.into()])?,
        "MultiEdit" => write(
            from_str::<Replacements>(input)?
                .edits
                .into_iter()
                .map(Edit::from)
                .collect(),
        )?,
        "ExitPlanMode" | "TodoWrite" | "TaskCreate" => Action::Other(Other::Plan),
        // An isolated subagent works in a tree that the client creates, or on another machine.
        "Agent" | "Task" if from_str::<Subagent>(input)?.isolation.is_some() => {
            unknown(tool, input)?
        }
        "Agent" | "Task" | "SendMessage" | "ListAgents" | "TaskOutput" | "TaskStop"
        | "BashOutput" | "KillShell" | "EnterPlanMode" | "TaskGet" | "TaskList" | "TaskUpdate"
        | "AskUserQuestion" | "Skill" | "ToolSearch" | "StructuredOutput" | "ReportFindings"
        | "ReadNotifications" | "RefreshMcpTools" | "CronList" | "ScheduleWakeup" => {
            Action::Other(Other::Talk)
        }
        _ => unknown(tool, input)?,
    })
}

fn path(input: &str) -> Result<PathBuf, Error> {
    let File { file_path } = from_str(input)?;
    if file_path.as_os_str().is_empty() {
        return Err(Error::Lacks("file_path"));
    }
    Ok(at_home(file_path))
}

fn at_home(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

fn unknown(tool: &str, input: &str) -> Result<Action, Error> {
    let arguments::Found { paths, code } = arguments::find(input)?;
    let paths = paths
        .into_iter()
        .filter(|_| !only_looks(tool))
        .map(|path| at_home(path.into()).display().to_string())
        .collect();
    Ok(Action::Other(Other::Unknown { paths, code }))
}

/// An MCP tool is named `mcp__SERVER__TOOL`. One that only looks starts with such a verb, and
/// goes on to no other, as `search_and_replace` does.
fn only_looks(tool: &str) -> bool {
    const LOOKS: [&str; 6] = ["read", "get", "list", "search", "view", "stat"];
    const CHANGES: [&str; 11] = [
        "and", "or", "replace", "edit", "write", "modify", "create", "update", "delete", "remove",
        "move",
    ];

    let name = tool.rsplit("__").next().unwrap_or(tool).to_lowercase();
    let mut words = name.split(['_', '-']);
    words.next().is_some_and(|verb| LOOKS.contains(&verb))
        && !words.any(|word| CHANGES.contains(&word))
}

impl From<Replacement> for Edit {
    fn from(edit: Replacement) -> Self {
        Self {
            old: Some(edit.old_string),
            new: edit.new_string,
            everywhere: edit.replace_all == Some(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written_by(tool: &str, path: &str) -> Vec<String> {
        match unknown(tool, &serde_json::json!({ "path": path }).to_string()).unwrap() {
            Action::Other(Other::Unknown { paths, .. }) => paths,
            _ => panic!("{tool} is known"),
        }
    }

    #[test]
    fn a_tool_that_looks_and_then_changes_may_write() {
        assert!(written_by("mcp__files__search_files", "a").is_empty());
        for tool in [
            "mcp__files__search_and_replace",
            "mcp__files__search-replace",
            "mcp__files__get_or_make",
        ] {
            assert_eq!(written_by(tool, "a"), ["a"], "{tool}");
        }
    }

    #[test]
    fn a_tilde_is_the_home_folder_for_any_tool() {
        let home = std::env::home_dir().unwrap();
        assert_eq!(
            written_by("mcp__files__write_file", "~/a"),
            [home.join("a").display().to_string()]
        );
    }
}
