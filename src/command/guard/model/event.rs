//! What a client tells the guard, in terms that belong to no client.

use std::path::PathBuf;

#[derive(Debug)]
pub struct Event {
    pub session: Option<String>,
    /// The project's root, which may still hold links.
    pub root: PathBuf,
    /// Where the call runs, as an absolute path: relative paths start here.
    pub folder: PathBuf,
    pub moment: Moment,
}

#[derive(Debug)]
pub enum Moment {
    /// A session began.
    Start,
    /// A turn began, on the user's words or on a message of the client's own.
    Prompt { is_typed: bool },
    /// The agent wants to use a tool. Only this can be refused.
    Before(Request),
    /// It has used one.
    After(Request, Outcome),
    /// The agent wants to end its turn.
    Stop {
        /// Whether a hook has sent it back in this turn already.
        was_sent_back: bool,
    },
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

impl Request {
    /// A line of shell that a person asks about, and that no client has sent.
    pub fn shell(line: String) -> Self {
        let background = false;
        Self {
            id: None,
            tool: String::new(),
            action: Action::Shell { line, background },
        }
    }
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
        /// Whether that code is PowerShell.
        is_powershell: bool,
    },
}

/// What a file tool does to one path.
#[derive(Debug, PartialEq)]
pub struct FileWrite {
    pub path: PathBuf,
    /// Empty if the path is removed.
    pub edits: Vec<Edit>,
}

impl FileWrite {
    pub fn removal(path: PathBuf) -> Self {
        Self {
            path,
            edits: Vec::new(),
        }
    }
}

/// New text for a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    /// What it replaces; `None` for the whole file.
    pub old: Option<String>,
    pub new: String,
    /// Whether it replaces every occurrence.
    pub everywhere: bool,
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

impl Outcome {
    /// How a command ended, from its exit status if the client gave one.
    pub fn of_status(status: Option<i64>) -> Self {
        match status {
            Some(0) => Self::Succeeded,
            Some(_) => Self::Failed,
            None => Self::Unfinished,
        }
    }
}
