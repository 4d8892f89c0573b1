//! Why an unattended run or a probe could not be done.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::summary;
use crate::command::base::process::supervisor;
use crate::command::base::store::{atomic, text};
use crate::command::base::{fingerprint, git, layout};
use crate::command::guard::clients::hooks;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}. Check the path and its permissions, then try again.", path.display())]
    File {
        action: &'static str,
        path: PathBuf,
        cause: io::Error,
    },
    #[error("the agent's instructions have edits that are not committed:\n{}Nobody has reviewed what the run would follow. Commit or stash them, then start it again.", listed(.0))]
    Uncommitted(Vec<PathBuf>),
    #[error("the agent's instructions are not in a git repository:\n{}Nothing shows that they were reviewed. Run `git init`, commit them, then start the run again.", listed(.0))]
    NoRepository(Vec<PathBuf>),
    #[error("there is too much uncommitted work to keep a copy of, so the run could destroy files such as:\n{}Commit them, let git ignore them, or give the run a tree of its own with `git worktree add`.", listed(.0.rchunks(5).next().unwrap_or_default()))]
    Uncopied(Vec<PathBuf>),
    #[error("{name} is not a JSON object of settings: {cause}. Correct it, then try again.")]
    Settings {
        name: String,
        cause: serde_json::Error,
    },
    #[error("{0} makes the client skip every hook, the guard's too. Remove it, then try again.")]
    Hookless(&'static str),
    #[error(
        "`guard run` and `guard probe` work only with Claude Code, and not with {title}. Run `check-perf guard install --client {name}`, and start {title} by itself."
    )]
    OtherClient {
        title: &'static str,
        name: &'static str,
    },
    #[error("`--settings` needs a file or a JSON object after it")]
    NoSettings,
    #[error("cannot find a program called {}. Install it, or give its whole path.", .0.display())]
    NotFound(OsString),
    #[error("{} is not UTF-8 or holds a colon, so the client cannot be told of it. Move it to a plainer path.", .0.display())]
    UnquotablePath(PathBuf),
    #[error("another `check-perf guard run` is at work in {}. Wait for it, or give this one a tree of its own with `git worktree add`.", .0.display())]
    Busy(PathBuf),
    #[error(
        "the sandbox needs bubblewrap, and `bwrap` is not on PATH. Install it (Linux only: `apt install bubblewrap`), or pass --no-sandbox to run with the hook and the snapshot alone."
    )]
    NoBubblewrap,
    #[error(
        "bubblewrap cannot build the sandbox here: {0}\nAllow it to create namespaces, or pass --no-sandbox to run with the hook and the snapshot alone."
    )]
    NoSandbox(String),
    #[error("the project's root is {}, so the sandbox would hide nothing. Start the run in a project's folder.", .0.display())]
    Everything(PathBuf),
    #[error("{}, named in [guard.sandbox], does not exist. Create it, or remove it from {}.", .0.display(), layout::SETTINGS)]
    Absent(PathBuf),
    #[error(
        "cannot serve the scripted model on loopback: {0}. Check that the loopback interface is up."
    )]
    Model(io::Error),
    #[error("the probe was interrupted")]
    Interrupted,
    #[error(transparent)]
    Text(#[from] text::Error),
    #[error(transparent)]
    Hooks(#[from] hooks::Misshapen),
    #[error(transparent)]
    State(#[from] atomic::Error),
    #[error(transparent)]
    Process(#[from] supervisor::Error),
    #[error(transparent)]
    Snapshot(#[from] fingerprint::Error),
    #[error(transparent)]
    Git(#[from] git::Error),
}

fn listed(files: &[PathBuf]) -> String {
    let line = |file: &PathBuf| format!("  {}\n", summary::shown(&file.to_string_lossy()));
    files.iter().map(line).collect()
}

/// Says which file operation an I/O error came from, for `map_err`.
pub fn cannot(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::File {
        action,
        path: path.to_path_buf(),
        cause,
    }
}

/// Turns the error for a path that is not there into `None`, and keeps any other.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
        result => result.map(Some),
    }
}
