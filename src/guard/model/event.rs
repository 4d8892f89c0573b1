//! What a client tells the guard, in terms that belong to no client.

use std::path::PathBuf;

#[derive(Debug)]
pub struct Event {
    pub session: Option<String>,
    /// Where the agent is: relative paths start here.
    pub folder: Option<PathBuf>,
    pub moment: Moment,
}

#[derive(Debug)]
pub enum Moment {
    /// A session began.
    Start,
    /// The user said something.
    Prompt,
    /// The agent wants to use a tool. Only this can be refused.
    Before(Request),
    /// It has used one.
    After(Request, Outcome),
    /// Nothing that the guard has a use for.
    Idle,
}

#[derive(Debug)]
pub struct Request {
    /// The client's name for this one call.
    pub id: Option<String>,
    pub tool: String,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub enum Action {
    /// Reading a file, or a resource that has no path.
    Read(Option<PathBuf>),
    Search,
    /// Writing or removing files with a file tool. A patch can name several.
    Write(Vec<FileWrite>),
    Shell {
        line: String,
        background: bool,
    },
    Other(Other),
}

/// What a file tool does to one path.
#[derive(Debug, PartialEq)]
pub struct FileWrite {
    pub path: PathBuf,
    /// Empty if the path is removed.
    pub edits: Vec<Edit>,
}

/// New text for a file.
#[derive(Debug, PartialEq)]
pub struct Edit {
    /// What it replaces; `None` for the whole file.
    pub old: Option<String>,
    pub new: String,
    /// Whether it replaces every occurrence.
    pub everywhere: bool,
}

#[derive(Debug, PartialEq)]
pub enum Other {
    /// Recording a plan.
    Plan,
    /// Talking to the user or to a subagent, whose own calls come to the guard in turn.
    Talk,
    /// A tool whose effect is not known.
    Unknown {
        /// Its arguments that could be paths that it changes.
        paths: Vec<String>,
        /// Its arguments that could be commands or code that it runs.
        code: Vec<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// For a command: it ran to its end, with status 0.
    Succeeded,
    Failed,
    /// Interrupted, or still running in the background.
    Unfinished,
}
