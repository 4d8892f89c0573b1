//! One unattended run, from the checks before it to the summary after it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::client::{self, Launcher, Orders};
use super::environment;
use super::error::Error;
use super::folder::RunFolder;
use super::sandbox::{self, Bounds, placeholders};
use super::summary::{self, Changed, Summary};
use super::tree_state::{self, TreeState};
use crate::command::base::process::supervisor::{Ending, Kind, Supervisor};
use crate::command::guard::model::Project;
use crate::command::guard::model::run::{PROFILE_VARIABLE, RUN_VARIABLE};
use crate::command::guard::state::journal;

/// How many uncommitted files that have no copy the sandbox makes read-only. Each needs a mount.
const MOST_UNCOPIED: usize = 1_000;

pub struct Run<'a> {
    pub project: &'a Project,
    /// Where the command starts, with its links resolved.
    pub here: &'a Path,
    pub sandboxed: bool,
    pub command: &'a [OsString],
}

impl Run<'_> {
    pub fn perform(&self) -> Result<Summary, Error> {
        client::check(self.command)?;
        let mut supervisor = Supervisor::new()?;
        let folder = RunFolder::claim(&self.project.root)?;
        let summary = self.perform_in(&folder, &mut supervisor);
        let released = folder.release();
        let summary = summary?;
        released?;
        Ok(summary)
    }

    fn perform_in(
        &self,
        folder: &RunFolder,
        supervisor: &mut Supervisor,
    ) -> Result<Summary, Error> {
        let mut tree = TreeState::of(self.project)?;
        let instructions = Vec::from_iter(tree.uncommitted_instructions());
        if !instructions.is_empty() {
            return Err(match tree.repository {
                Some(_) => Error::Uncommitted(instructions),
                None => Error::NoRepository(instructions),
            });
        }
        let uncommitted = tree.uncommitted();
        let uncopied = folder.keep_uncommitted(&self.project.root, &uncommitted)?;
        if !uncopied.is_empty() && (!self.sandboxed || uncopied.len() > MOST_UNCOPIED) {
            return Err(Error::Uncopied(uncopied));
        }

        let ending = self.start(folder, &tree, &uncopied, supervisor)?;

        placeholders::remove(&folder.path)?;
        // Where nothing can be compared, every copy is kept.
        let after = tree.after().or_else(|error| -> Result<_, Error> {
            uncommitted
                .iter()
                .try_for_each(|file| folder.rescue(file).map(drop))?;
            Err(error)
        })?;
        let mut changed = Vec::new();
        for (path, change) in tree.before.changes_to(&after) {
            let is_protected = tree.is_protected(path);
            if tree_state::is_own_output(&self.project.root.join(path)) && !is_protected {
                continue;
            }
            let had_work = uncommitted
                .binary_search_by(|file| file.as_path().cmp(path))
                .is_ok();
            let copy = folder.rescue(path)?;
            changed.push(Changed {
                path: path.into(),
                change,
                forbidden: summary::forbids(self.project, path, is_protected, had_work),
                copy: copy.map(|copy| {
                    copy.strip_prefix(&self.project.root)
                        .unwrap_or(&copy)
                        .into()
                }),
            });
        }
        let records = journal::of_run(&self.project.root, &folder.id);
        Ok(Summary {
            id: folder.id.clone(),
            profile: self.project.profile,
            sandboxed: self.sandboxed,
            ending,
            gate: records.as_deref().ok().and_then(summary::last_verdict),
            heard: records
                .map(summary::calls)
                .map_err(|error| error.to_string()),
            changed,
        })
    }

    fn start(
        &self,
        folder: &RunFolder,
        tree: &TreeState,
        uncopied: &[PathBuf],
        supervisor: &mut Supervisor,
    ) -> Result<Ending, Error> {
        let orders = Orders {
            settings: client::hook_settings(
                &self.project.root,
                &folder.path,
                self.project.profile,
            )?,
            scratch: None,
        };
        let launcher = Launcher::create(&folder.path, &orders)?;
        let words = launcher.route(self.command)?;
        let mut supervised = |command: &mut Command, kind| {
            command
                .env_clear()
                .envs(environment::passed(&self.project.settings.pass_env))
                .env("PATH", launcher.path()?)
                .env(RUN_VARIABLE, &folder.path)
                .env(PROFILE_VARIABLE, self.project.profile.to_string());
            Ok(supervisor.run(command, kind, None)?)
        };
        if !self.sandboxed {
            return supervised(Command::new(&words[0]).args(&words[1..]), Kind::Foreign);
        }
        let mut confined = sandbox::confine(&Bounds {
            root: &self.project.root,
            here: self.here,
            repository: tree.repository.as_ref(),
            protected: tree
                .protected()
                .iter()
                .chain(&tree.protected_elsewhere)
                .chain(uncopied)
                .map(|path| self.project.root.join(path))
                .collect(),
            further: &self.project.settings.sandbox,
            launcher: &launcher,
            command: self.command,
        })?;
        supervised(confined.command.args(&words), Kind::Sandbox)
    }
}
