//! Checks a revision out into a folder of its own.
//!
//! Git writes the files through a scratch index. Unlike `git worktree`, that records nothing in the
//! repository, so there is nothing to clean up after a crash.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::commit::Revision;
use super::manifests;
use crate::runner::Relocation;
use crate::runner::interrupt::TemporaryFolder;
use crate::store::atomic;
use crate::{git, layout};

/// A folder that holds the files of a revision, with those of its submodules.
pub struct Checkout {
    revision: Revision,
    folder: PathBuf,
    /// Submodules whose commit is not on this machine. They matter only if the build needs them.
    pub absent_submodules: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the base, {revision}, has no folder {}. Name a revision that has the project there.", folder.display())]
    NoProject { revision: String, folder: PathBuf },
    #[error("cannot check the revision out: {0}")]
    Git(#[from] git::Error),
    #[error("cannot check the revision out: {0}")]
    Write(#[from] atomic::Error),
}

impl Checkout {
    /// Makes `folder` hold `revision`. A folder that holds it already is left alone, so that cargo
    /// need not build it again.
    pub fn make(revision: &Revision, folder: &Path) -> Result<Self, Error> {
        let mut checkout = Self {
            revision: revision.clone(),
            folder: folder.to_path_buf(),
            absent_submodules: Vec::new(),
        };
        let stamp = folder.with_extension("commit");
        if fs::read(&stamp).is_ok_and(|commit| commit == revision.commit.as_bytes())
            && folder.is_dir()
        {
            return Ok(checkout);
        }
        // The stamp goes first and comes back last: an interrupted checkout is never taken as whole.
        removed(fs::remove_file(&stamp), &stamp)?;
        let former = folder.with_extension("former");
        removed(fs::remove_dir_all(&former), &former)?;
        removed(fs::rename(folder, &former), folder)?;
        let git_folder = git::line(&revision.top, &["rev-parse", "--absolute-git-dir"])?;
        let manifests = checkout.export(Path::new(&git_folder), &revision.commit, Path::new(""))?;
        for manifest in manifests {
            manifests::repoint(&manifest, &revision.top, folder)?;
        }
        keep_times(&former, folder).map_err(atomic::Error::at(folder))?;
        removed(fs::remove_dir_all(&former), &former)?;
        if checkout.absent_submodules.is_empty() {
            atomic::write(&stamp, revision.commit.as_bytes())?;
        }
        Ok(checkout)
    }

    /// Makes the checkout appear at a path as long as the working tree's, if that can be arranged.
    /// A count that depends on the path's length is then the same in both.
    pub fn relocation(&self) -> Option<Relocation> {
        let folder = layout::real_path(&self.folder).ok()?;
        Relocation::new(&folder, self.revision.top.as_os_str().len()).ok()
    }

    /// The project's root in the checkout.
    pub fn project(&self) -> Result<PathBuf, Error> {
        let Revision { prefix, .. } = &self.revision;
        let root: PathBuf = self.folder.join(prefix).components().collect();
        if !root.is_dir() {
            return Err(Error::NoProject {
                revision: self.revision.to_string(),
                folder: prefix.clone(),
            });
        }
        Ok(root)
    }

    /// Copies the working tree's lock file in, if the revision has none: cargo would otherwise
    /// choose the newest dependencies, and their changes would pass for the user's.
    pub fn borrow_lock_file(&self, lock_file: &Path) -> Result<bool, Error> {
        let Revision { top, commit, .. } = &self.revision;
        let Ok(within) = lock_file.strip_prefix(top) else {
            return Ok(false);
        };
        let copy = self.folder.join(within);
        let listed = git::run(
            top,
            &[
                "--literal-pathspecs",
                "ls-tree",
                commit,
                "--",
                &within.to_string_lossy(),
            ],
        )?;
        if !listed.is_empty() || !lock_file.exists() || !copy.with_file_name("Cargo.toml").exists()
        {
            return Ok(false);
        }
        fs::copy(lock_file, &copy).map_err(atomic::Error::at(&copy))?;
        Ok(true)
    }

    /// Writes a commit and its submodules at `within`, and returns where their manifests are.
    fn export(
        &mut self,
        git_folder: &Path,
        commit: &str,
        within: &Path,
    ) -> Result<Vec<PathBuf>, Error> {
        let folder = self.folder.join(within);
        fs::create_dir_all(&folder).map_err(atomic::Error::at(&folder))?;
        let scratch = TemporaryFolder::new().map_err(atomic::Error::at(&std::env::temp_dir()))?;
        let git = |arguments: &[&str]| git_apart(git_folder, &folder, scratch.path(), arguments);
        git(&["read-tree", "--no-recurse-submodules", commit])?;
        git(&["checkout-index", "--all", "--force"])?;

        let mut manifests = Vec::new();
        for entry in git(&["ls-files", "--stage", "-z"])?.split_terminator('\0') {
            let Some((about, path)) = entry.split_once('\t') else {
                continue;
            };
            let within = within.join(path);
            match about.split(' ').collect::<Vec<_>>()[..] {
                ["160000", commit, _] => {
                    // In the working tree, or else where git keeps one that has since been removed.
                    let mut homes = vec![self.revision.top.join(&within).join(".git")];
                    if let Some(name) = submodule_name(&folder, path) {
                        let kept = ["rev-parse", "--git-path", &format!("modules/{name}")];
                        homes.push(git(&kept)?.trim_end().into());
                    }
                    let has_commit = |home: &&PathBuf| {
                        git_apart(home, &folder, scratch.path(), &["cat-file", "-e", commit])
                            .is_ok()
                    };
                    match homes.iter().find(has_commit) {
                        Some(home) => manifests.extend(self.export(home, commit, &within)?),
                        None => self.absent_submodules.push(within.display().to_string()),
                    }
                }
                // Not a link: writing through one could reach the working tree.
                ["100644" | "100755", ..] if within.ends_with("Cargo.toml") => {
                    manifests.push(within)
                }
                _ => {}
            }
        }
        Ok(manifests)
    }
}

/// Gives each file in `folder` that `former` holds unchanged the time that it had there, so that
/// cargo builds again only the crates that differ between two commits.
fn keep_times(former: &Path, folder: &Path) -> io::Result<()> {
    for entry in walkdir::WalkDir::new(folder) {
        let entry = entry?;
        let old = former.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        if entry.file_type().is_file()
            && let Ok(about) = old.symlink_metadata()
            && about.is_file()
            && about.len() == entry.metadata()?.len()
            && fs::read(&old)? == fs::read(entry.path())?
        {
            let file = fs::File::options().write(true).open(entry.path())?;
            file.set_modified(about.modified()?)?;
        }
    }
    Ok(())
}

/// Takes a file that was already absent as removed.
fn removed(result: io::Result<()>, path: &Path) -> Result<(), atomic::Error> {
    match result {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(atomic::Error::at(path)(cause))
        }
        _ => Ok(()),
    }
}

/// What the `.gitmodules` in `folder` calls the submodule at `path`, if anything.
fn submodule_name(folder: &Path, path: &str) -> Option<String> {
    let query = [
        "config",
        "--file=.gitmodules",
        "-z",
        "--get-regexp",
        r"^submodule\..*\.path$",
    ];
    let settings = git::line(folder, &query).ok()?;
    let ending = format!(".path\n{path}");
    let mut settings = settings.split('\0');
    settings.find_map(|setting| {
        Some(
            setting
                .strip_prefix("submodule.")?
                .strip_suffix(&ending)?
                .to_owned(),
        )
    })
}

/// Runs git on a repository's objects, with another working tree and index, and without the
/// settings that would write to the repository, run its hooks or leave files out.
fn git_apart(
    git_folder: &Path,
    tree: &Path,
    scratch: &Path,
    arguments: &[&str],
) -> Result<String, git::Error> {
    let mut command = Command::new("git");
    for setting in [
        "core.sparseCheckout",
        "index.sparse",
        "core.splitIndex",
        "core.fsmonitor",
    ] {
        command.args(["-c", &format!("{setting}=false")]);
    }
    command
        .args(["-c", &format!("core.hooksPath={}", scratch.display())])
        .current_dir(tree)
        .env("GIT_DIR", git_folder)
        .env("GIT_WORK_TREE", tree)
        .env("GIT_INDEX_FILE", scratch.join("index"))
        .stdin(Stdio::null());
    Ok(String::from_utf8_lossy(&git::output(&mut command, arguments)?).into_owned())
}
