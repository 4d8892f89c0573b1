//! `check-perf guard install` and `uninstall`.

use std::process::ExitCode;

use super::context::{self, require_person, warn};
use crate::cli::output::{Error, print};
use crate::guard::clients::claude::{LOCAL_SETTINGS, SETTINGS};
use crate::guard::clients::settings_file::File;
use crate::guard::clients::{DEFAULT, installed_in};
use crate::guard::model::Profile;
use crate::guard::model::invocation::PROGRAM;
use crate::guard::wording::code;

const EXAMPLES: &str = "\
Examples:
  check-perf guard install                     follow `profile` in check-perf.toml, else protect
  check-perf guard install --profile workflow  safe to repeat, and to change the profile with";

/// Add the hook to the project's .claude/settings.json, keeping all else in it
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// The rules to apply [default: `profile` in check-perf.toml, else protect]
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
}

pub fn run(flags: &Flags) -> Result<ExitCode, Error> {
    // Settings that the hook cannot load would have it refuse every call.
    let project = context::project(context::root()?)?;
    let mut file = File::read(DEFAULT, project.root.join(SETTINGS))?;
    file.add_guard(flags.profile)?;
    let profile = flags.profile.unwrap_or(project.profile);
    let place = code(project.root.join(SETTINGS));
    if file.is_changed() {
        require_person(&project.root, "install")?;
        file.save()?;
        print(&format!(
            "Installed the guard in {place}, with the {profile} profile.\nCommit that file, and start Claude Code in the folder that holds .claude.\n"
        ))?;
    } else {
        print(&format!(
            "The guard is already installed in {place}, with the {profile} profile.\n"
        ))?;
    }
    if which::which(PROGRAM).is_err() {
        warn(
            "check-perf is not on PATH, so the hook will refuse every call. Install it, or add its folder to PATH",
        );
    }
    for name in [SETTINGS, LOCAL_SETTINGS] {
        match File::read(DEFAULT, project.root.join(name)) {
            Ok(file) if file.disabling_key().is_some() => {
                warn(&format!(
                    "{name} sets disableAllHooks, so the guard will not run until that is removed"
                ));
            }
            Ok(_) => {}
            Err(cause) => warn(cause.to_string().trim_end_matches('.')),
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn undo() -> Result<ExitCode, Error> {
    let root = context::root()?;
    let mut file = File::read(DEFAULT, root.join(SETTINGS))?;
    file.remove_guard();
    let place = code(root.join(SETTINGS));
    if file.is_changed() {
        require_person(&root, "uninstall")?;
        file.save()?;
        print(&format!(
            "Removed the guard from {place}. Its journal stays in .check-perf/.\n"
        ))?;
    } else {
        print(&format!("The guard is not installed in {place}.\n"))?;
    }
    match installed_in(&root) {
        Ok(Some(other)) => warn(&format!("{} still runs the guard", code(other))),
        Ok(None) => {}
        Err(cause) => warn(cause.to_string().trim_end_matches('.')),
    }
    Ok(ExitCode::SUCCESS)
}
