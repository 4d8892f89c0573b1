//! What the guard's commands share: finding the project, opening its journal, and warning.

use std::path::{Path, PathBuf};

use crate::command::cli::output::Error;
use crate::command::guard::clients::{self, Client, forbids_update};
use crate::command::guard::model::{Profile, Project, Settings, run};
use crate::command::guard::state::{Recorder, journal};

pub fn root() -> Result<PathBuf, Error> {
    Ok(clients::find_root(&crate::command::cli::place::here()?)?)
}

pub fn journal_root() -> Result<PathBuf, Error> {
    Ok(journal::find_root(&root()?).to_path_buf())
}

pub fn project(root: PathBuf) -> Result<Project, Error> {
    project_under(root, None)
}

/// The project at `root`, under `profile` if one is given, and else under that of its settings.
pub fn project_under(root: PathBuf, profile: Option<Profile>) -> Result<Project, Error> {
    let settings = Settings::load(&root)?;
    let clients = clients::facts(clients::DEFAULT, &root);
    Ok(Project::new(root, settings, profile, clients))
}

/// The profile under which the hook of one of `clients` at `root` would judge a call.
pub fn hook_profile(
    root: &Path,
    settings: &Settings,
    clients: &[&'static dyn Client],
) -> Result<Profile, Error> {
    let flag = clients::installed_in(root, clients)?.and_then(|file| file.profile());
    Ok(run::profile().unwrap_or(settings.profile_with(flag)))
}

/// The journal and its state, with a warning for any damage that had to be mended.
pub fn recorder(project: &Project) -> Result<Recorder, Error> {
    let mut recorder = Recorder::open(&project.root, None, None)?;
    recorder.load_state()?;
    recorder.repairs.iter().for_each(|repair| warn(repair));
    Ok(recorder)
}

pub fn warn(text: &str) {
    crate::command::cli::output::tell(&format!("warning: {text}.\n"));
}

/// Stops an agent that has reached a person's command in a way that the hook could not see.
pub fn require_person(root: &Path, command: &str) -> Result<(), Error> {
    match forbids_update(root) {
        None => Ok(()),
        Some(why) => Err(format!(
            "`guard {command}` is refused: {why}. Ask a person to run it in their own terminal."
        )
        .into()),
    }
}
