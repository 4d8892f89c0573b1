//! Reading a tool's input as an action. The clients name their tools differently, but the inputs
//! of tools that do the same thing differ only in the names of a few fields.

use std::borrow::Cow;
use std::path::PathBuf;

use super::arguments;
use super::json::{EventError, Object};
use crate::command::guard::model::event::{Action, Edit, FileWrite};
use crate::command::guard::model::patch;

const PATH: [&str; 6] = [
    "file_path",
    "path",
    "notebook_path",
    "target_file",
    "filePath",
    "dirPath",
];
const OLD_TEXT: [&str; 3] = ["old_string", "old_str", "oldString"];
const NEW_TEXT: [&str; 9] = [
    "new_string",
    "new_str",
    "content",
    "contents",
    "file_text",
    "new_source",
    "newString",
    "newCode",
    "code",
];
const PATCH: [&str; 3] = ["command", "input", "patch"];

/// What a tool is given.
pub enum Input<'a> {
    /// The JSON text of an object.
    Fields(Cow<'a, str>),
    /// Plain text, as a patch tool may take.
    Text(String),
}

impl<'a> Input<'a> {
    /// Reads the JSON value of an event's field. Some clients wrap an object in a string.
    pub fn new(json: &'a str) -> Result<Self, EventError> {
        if json.starts_with('{') {
            return Ok(Self::Fields(json.into()));
        } else if !json.starts_with('"') {
            return Err(EventError::Lacks("tool_input"));
        }
        let mut text: String = serde_json::from_str(json)?;
        if !text.trim_start().starts_with('{') {
            return Ok(Self::Text(text));
        }
        super::json::replace_lone_surrogates(&mut text);
        Ok(Self::Fields(text.into()))
    }

    pub fn fields(&self) -> Result<Object<'_>, EventError> {
        match self {
            Self::Fields(json) => Object::parse(json),
            Self::Text(_) => Err(EventError::Lacks("tool_input")),
        }
    }

    /// As a line of bash. `is_background` looks at the other fields.
    pub fn shell(
        &self,
        is_background: impl FnOnce(&Object<'_>) -> bool,
    ) -> Result<Action, EventError> {
        let fields = self.fields()?;
        Ok(Action::Shell {
            line: fields.get("command")?.ok_or(EventError::Lacks("command"))?,
            background: is_background(&fields),
        })
    }

    /// As a line of PowerShell.
    pub fn powershell(&self) -> Result<Action, EventError> {
        let mut action = self.unknown("")?;
        if let Action::Unknown { is_powershell, .. } = &mut action {
            *is_powershell = true;
        }
        Ok(action)
    }

    pub fn read(&self) -> Result<Action, EventError> {
        Ok(Action::Read(paths(&self.fields()?)?.into_iter().next()))
    }

    /// As new text for a file, in whole or in part, or as a patch where it is plain text.
    pub fn write(&self) -> Result<Action, EventError> {
        if let Self::Text(_) = self {
            return self.patch();
        }
        let fields = self.fields()?;
        let mut parts: Vec<Object<'_>> = Vec::new();
        for list in ["edits", "replacements"]
            .iter()
            .filter_map(|key| fields.raw(key))
        {
            parts.extend(serde_json::from_str::<Vec<_>>(list)?);
        }
        let mut files: Vec<FileWrite> = Vec::new();
        for part in parts.iter().chain(parts.is_empty().then_some(&fields)) {
            // An edit in a list may name a file of its own.
            let named = match (paths(&fields), paths(part)) {
                (Ok(outer), Ok(own)) if outer != own => [outer, own].concat(),
                (outer, own) => outer.or(own)?,
            };
            for path in named {
                match files.iter_mut().find(|file| file.path == path) {
                    Some(file) => file.edits.push(edit(part)?),
                    None => files.push(FileWrite {
                        path,
                        edits: vec![edit(part)?],
                    }),
                }
            }
        }
        Ok(Action::Write(files))
    }

    pub fn remove(&self) -> Result<Action, EventError> {
        let files = paths(&self.fields()?)?.into_iter().map(FileWrite::removal);
        Ok(Action::Write(files.collect()))
    }

    /// As a patch that starts with `*** Begin Patch`.
    pub fn patch(&self) -> Result<Action, EventError> {
        let files = match self {
            Self::Text(text) => patch::files(text)?,
            Self::Fields(_) => {
                let text: Option<String> = self.fields()?.first(&PATCH)?;
                patch::files(&text.ok_or(EventError::Lacks("command"))?)?
            }
        };
        Ok(Action::Write(files))
    }

    /// As the input of `tool`, whose effect is not known.
    pub fn unknown(&self, tool: &str) -> Result<Action, EventError> {
        let arguments::Found { paths, code } = match self {
            Self::Fields(json) => arguments::find(json)?,
            Self::Text(text) => arguments::Found {
                paths: Vec::new(),
                code: vec![text.clone()],
            },
        };
        let paths = paths
            .into_iter()
            .filter(|_| !only_looks(tool))
            .map(|path| at_home(path.into()).display().to_string())
            .collect();
        Ok(Action::Unknown {
            paths,
            code,
            is_powershell: false,
        })
    }
}

/// Every field that names a file, and at least one. If there are several, the guard cannot know
/// which the client heeds.
fn paths(fields: &Object<'_>) -> Result<Vec<PathBuf>, EventError> {
    let mut paths = Vec::new();
    for key in PATH {
        let path = fields.get::<PathBuf>(key)?;
        paths.extend(
            path.filter(|path| !path.as_os_str().is_empty())
                .map(at_home),
        );
    }
    if paths.is_empty() {
        return Err(EventError::Lacks("file_path"));
    }
    Ok(paths)
}

fn edit(fields: &Object<'_>) -> Result<Edit, EventError> {
    Ok(Edit {
        old: fields.first(&OLD_TEXT)?,
        new: fields.first(&NEW_TEXT)?.unwrap_or_default(),
        everywhere: fields.is_set("replace_all") || fields.is_set("allow_multiple"),
    })
}

pub fn at_home(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

/// Whether the name of an MCP tool, `mcp__SERVER__TOOL`, `mcp_SERVER_TOOL` or `MCP:TOOL`, starts
/// with a verb that only looks, and goes on to no other verb as `search_and_replace` does.
fn only_looks(tool: &str) -> bool {
    const LOOKS: [&str; 6] = ["read", "get", "list", "search", "view", "stat"];
    const CHANGES: [&str; 11] = [
        "and", "or", "replace", "edit", "write", "modify", "create", "update", "delete", "remove",
        "move",
    ];

    let split = tool.rsplit_once("__");
    let split = split.or_else(|| tool.strip_prefix("mcp_")?.split_once('_'));
    let name = split.map_or(tool, |(_, name)| name);
    let name = name.rsplit(':').next().unwrap_or(name).to_lowercase();
    let mut words = name.split(['_', '-']);
    words.next().is_some_and(|verb| LOOKS.contains(&verb))
        && !words.any(|word| CHANGES.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written_by(tool: &str, path: &str) -> Vec<String> {
        let input = serde_json::json!({ "path": path }).to_string();
        match Input::new(&input).unwrap().unknown(tool).unwrap() {
            Action::Unknown { paths, .. } => paths,
            _ => panic!("{tool} is known"),
        }
    }

    #[test]
    fn a_tool_that_looks_and_then_changes_may_write() {
        assert!(written_by("mcp__files__search_files", "a").is_empty());
        assert!(written_by("MCP:read_file", "a").is_empty());
        assert!(written_by("mcp_fs_read_file", "a").is_empty());
        for tool in [
            "mcp_read_write_file",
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
