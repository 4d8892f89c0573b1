//! One unattended run, from the checks before it to the summary after it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::FileError;
use super::client::{self, Launcher, Orders};
use super::folder::{self, RunFolder};
use super::process::{self, Ending, Supervisor};
use super::sandbox::{self, Bounds, Bubblewrap, placeholders};
use super::summary::{self, Changed, Summary};
use super::survey::{self, Survey};
use crate::guard::{PROFILE_VARIABLE, Profile, RUN_VARIABLE, Settings, journal, protected};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the agent's instructions have edits that are not committed:\n{}Nobody has reviewed what the run would follow. Commit or stash them, then start it again.", listed(.0))]
    Uncommitted(Vec<PathBuf>),
    #[error("the agent's instructions are not in a git repository:\n{}Nothing shows that they were reviewed. Run `git init`, commit them, then start the run again.", listed(.0))]
    NoRepository(Vec<PathBuf>),
    #[error(transparent)]
    Client(#[from] client::Error),
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Folder(#[from] folder::Error),
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Survey(#[from] survey::Error),
}

fn listed(files: &[PathBuf]) -> String {
    let line = |file: &PathBuf| format!("  {}\n", summary::shown(&file.to_string_lossy()));
    files.iter().map(line).collect()
}

pub struct Run<'a> {
    /// With its links resolved, as is `here`.
    pub root: &'a Path,
    /// Where the command starts.
    pub here: &'a Path,
    pub settings: &'a Settings,
    pub profile: Profile,
    pub sandboxed: bool,
    pub command: &'a [OsString],
}

impl Run<'_> {
    pub fn perform(&self) -> Result<Summary, Error> {
        client::check(self.command)?;
        let mut supervisor = Supervisor::new()?;
        let folder = RunFolder::claim(self.root)?;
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
        let mut survey = Survey::of(self.root, self.settings)?;
        let instructions = Vec::from_iter(survey.uncommitted_instructions());
        if !instructions.is_empty() {
            return Err(match survey.repository {
                Some(_) => Error::Uncommitted(instructions),
                None => Error::NoRepository(instructions),
            });
        }
        let uncommitted = survey.uncommitted();
        folder.keep_uncommitted(self.root, &uncommitted)?;

        let ending = self.start(folder, &survey, supervisor)?;

        placeholders::remove(&folder.path)?;
        // Where nothing can be compared, every copy is kept.
        let after = survey.after().or_else(|error| {
            uncommitted
                .iter()
                .try_for_each(|file| folder.rescue(file).map(drop))?;
            Err(error)
        })?;
        let mut changed = Vec::new();
        for (path, change) in survey.before.changes_to(&after) {
            if survey::is_own_output(&self.root.join(path))
                && !protected::is_protected(self.settings, path)
            {
                continue;
            }
            let had_work = uncommitted
                .binary_search_by(|file| file.as_path().cmp(path))
                .is_ok();
            let copy = folder.rescue(path)?;
            changed.push(Changed {
                path: path.into(),
                change,
                forbidden: summary::forbids(self.settings, self.profile, path, had_work),
                copy: copy.map(|copy| copy.strip_prefix(self.root).unwrap_or(&copy).into()),
            });
        }
        Ok(Summary {
            id: folder.id.clone(),
            profile: self.profile,
            sandboxed: self.sandboxed,
            ending,
            heard: journal::of_run(self.root, &folder.id)
                .map(summary::calls)
                .map_err(|error| error.to_string()),
            changed,
        })
    }

    fn start(
        &self,
        folder: &RunFolder,
        survey: &Survey,
        supervisor: &mut Supervisor,
    ) -> Result<Ending, Error> {
        let orders = Orders {
            settings: client::hook_settings(self.root, &folder.path, self.profile)?,
            scratch: None,
        };
        let launcher = Launcher::create(&folder.path, &orders)?;
        let words = launcher.route(self.command)?;
        let mut supervised = |command: &mut Command| {
            command
                .env("PATH", launcher.path()?)
                .env(RUN_VARIABLE, &folder.path)
                .env(PROFILE_VARIABLE, self.profile.to_string());
            Ok(supervisor.run(command, self.sandboxed, None)?)
        };
        if !self.sandboxed {
            return supervised(Command::new(&words[0]).args(&words[1..]));
        }
        let mut confined = Bubblewrap::find()?.confine(&Bounds {
            root: self.root,
            here: self.here,
            repository: survey.repository.as_ref(),
            protected: survey
                .protected()
                .iter()
                .map(|path| self.root.join(path))
                .collect(),
            further: &self.settings.sandbox,
            launcher: &launcher,
            command: self.command,
        })?;
        supervised(confined.command.args(&words))
    }
}
