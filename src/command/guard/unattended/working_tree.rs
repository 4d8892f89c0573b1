//! What git knows about the working tree.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::command::base::git::{self, Error};

/// The working tree around a project, as git itself finds it, since the sandbox must show git the
/// folders that it will use. Every path is absolute.
#[derive(Debug)]
pub struct WorkingTree {
    /// The top of the working tree, which may be above the project's root.
    pub top: PathBuf,
    /// Git's folder for this working tree.
    pub own: PathBuf,
    /// Git's folder that all working trees share. It differs from `own` only in a linked worktree.
    pub shared: PathBuf,
}

/// How the working tree stands against the last commit. Every path is absolute.
#[derive(Debug, Default)]
pub struct Status {
    /// Modified, staged, removed or untracked.
    pub uncommitted: BTreeSet<PathBuf>,
    pub ignored: BTreeSet<PathBuf>,
}

impl WorkingTree {
    pub fn around(root: &Path) -> Result<Option<Self>, Error> {
        if !git::is_in_repository(root) {
            return Ok(None);
        }
        let ask = |question| {
            let answer = git::run(root, &["rev-parse", question])?;
            let path = root.join(path_of(answer.strip_suffix(b"\n").unwrap_or(&answer)));
            Ok::<_, Error>(path.canonicalize().unwrap_or(path))
        };
        Ok(Some(Self {
            top: ask("--show-toplevel")?,
            own: ask("--git-dir")?,
            shared: ask("--git-common-dir")?,
        }))
    }

    pub fn status(&self) -> Result<Status, Error> {
        let mut status = Status::default();
        add_status(&self.top, &mut status)?;
        Ok(status)
    }

    /// What git ignores, by the topmost path. Unlike [`Self::status`] this starts no filter that
    /// the repository names, so it is safe after a run.
    pub fn ignored(&self) -> Result<BTreeSet<PathBuf>, Error> {
        let listed = git::run(
            &self.top,
            &["ls-files", "-zoi", "--exclude-standard", "--directory"],
        )?;
        let paths = entries(&listed).map(|entry| self.top.join(path_of(entry)));
        Ok(paths.collect())
    }
}

fn add_status(top: &Path, status: &mut Status) -> Result<(), Error> {
    let flags = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=all",
        "--ignored=matching",
        "--ignore-submodules=none",
    ];
    for entry in entries(&git::run(top, &flags)?) {
        let Some((state, path)) = entry.split_at_checked(3) else {
            continue;
        };
        let path = top.join(path_of(path));
        if state == b"!! " {
            status.ignored.insert(path);
        } else if !path.is_symlink() && path.join(".git").exists() {
            // Git names a submodule or a nested repository, not the files in it.
            add_status(&path, status)?;
        } else {
            status.uncommitted.insert(path);
        }
    }
    Ok(())
}

fn entries(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|entry| !entry.is_empty())
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
