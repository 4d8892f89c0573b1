//! `check-perf guard install` and `uninstall`.

use std::path::Path;
use std::process::ExitCode;

use super::client::ClientFlag;
use super::context::{self, require_person, warn};
use crate::command::base::layout;
use crate::command::cli::output::{Error, print};
use crate::command::gate::init;
use crate::command::guard::clients::settings_file::File;
use crate::command::guard::clients::{self, Client};
use crate::command::guard::model::invocation::PROGRAM;
use crate::command::guard::model::{Profile, Project, Rule};
use crate::command::guard::wording::{code, list};

const EXAMPLES: &str = "\
Examples:
  check-perf guard install                     safe to repeat: it keeps the profile
  check-perf guard install --profile workflow  change the profile
  check-perf guard install --client gemini     once for each client that the team uses";

/// Add the hook to the project's settings for a client, keeping all else in them
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    #[command(flatten)]
    agent: ClientFlag,
    /// The rules to apply [default: those that apply already, else protect]
    #[arg(long, value_name = "NAME")]
    profile: Option<Profile>,
}

pub fn run(flags: &Flags) -> Result<ExitCode, Error> {
    // Settings that the hook cannot load would have it refuse every call.
    let mut project = context::project(context::root()?)?;
    let client = flags.agent.client;
    let description = client.description();
    description.check_root(&project.root)?;
    let path = project.root.join(description.hook_files[0]);
    let mut file = File::read(client, path.clone())?;
    // A file that cannot be read may hold the profile that this one is to inherit.
    let mut others = match clients::all_installed(&project.root) {
        Err(_) if flags.profile.is_some() || file.has_guard() => Vec::new(),
        others => others?,
    };
    others.retain(|other| other.path != path);
    let flag = match (flags.profile, project.settings.profile) {
        (Some(asked), Some(set)) if asked < set => {
            return Err(format!(
                "check-perf.toml sets the {set} profile, which is stricter than {asked}, so nothing was changed. Change `profile` there, then run the command again."
            )
            .into());
        }
        // Without a flag, the hook follows the settings when they change.
        (Some(asked), Some(set)) if asked == set => None,
        (Some(asked), _) => Some(asked),
        (None, _) if file.has_guard() => file.profile(),
        (None, _) => others.iter().filter_map(File::profile).max(),
    };
    project.profile = project.settings.profile_with(flag);
    file.add_guard(flag)?;
    let profile = project.profile;
    let place = code(path);
    if file.is_changed() {
        require_person(&project.root, "install")?;
        file.save()?;
        print(&format!(
            "Installed the guard in {place}, with the {profile} profile.\nCommit that file, and {}.\n",
            description.after_install
        ))?;
    } else {
        print(&format!(
            "The guard is already installed in {place}, with the {profile} profile.\n"
        ))?;
    }
    if let Some(set) = project.settings.profile.filter(|set| *set != profile) {
        warn(&format!(
            "check-perf.toml sets the {set} profile, but the hook names {profile}, and the stricter holds. To follow the settings, run `{}`",
            clients::install_command(client, Some(set))
        ));
    }
    for other in others {
        let theirs = project.settings.profile_with(other.profile());
        if theirs != profile {
            warn(&format!(
                "the hook in {} has the {theirs} profile, and not {profile}",
                code(project.shown(&other.path))
            ));
        }
    }
    if project.settings.check_on_stop.is_none() && profile != Profile::ReadOnly {
        check_on_stop(&project.root)?;
    }
    describe_workflow(&project, description.tools.is_some())?;
    if which::which(PROGRAM).is_err() {
        warn(
            "check-perf is not on PATH, so the hook will refuse every call. Install it, or add its folder to PATH",
        );
    }
    for name in description.hook_files {
        match File::read(client, project.root.join(name)).map(|file| file.disabling_key()) {
            Ok(Some(key)) => {
                warn(&format!(
                    "{name} sets {key}, so the guard will not run until that is removed"
                ));
            }
            Ok(None) => {}
            Err(cause) => warn(cause.to_string().trim_end_matches('.')),
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Has the gate run at the end of each turn, if there is a baseline to hold the agent to.
fn check_on_stop(root: &Path) -> Result<(), Error> {
    let reviews = root.join(layout::BASELINES).join(layout::REVIEWS);
    if !root.join(layout::BASELINE).is_file() && !reviews.is_dir() {
        return print(
            "Once the project has a baseline, run this again. The gate then runs whenever the agent ends its turn.\n",
        );
    }
    require_person(root, "install")?;
    init::switch_on(root, "guard", "check_on_stop")?;
    print(
        "Added `check_on_stop = true` to check-perf.toml, so the gate runs whenever the agent ends its turn. Commit that file too.\n",
    )
}

/// Tells a person the two things that most often keep an agent from finishing a task.
fn describe_workflow(project: &Project, has_file_tools: bool) -> Result<(), Error> {
    if project.has_phases() && project.verify().is_empty() {
        warn(
            "no `verify` command was found, so no task can finish. List the project's tests under [guard] in check-perf.toml, as in verify = [\"make test\"]",
        );
    } else if project.has_phases() {
        print(&format!(
            "A task is verified by {}.\n",
            list(project.verify())
        ))?;
    }
    if project.applies(Rule::BannedShell) && has_file_tools {
        print(&format!(
            "The rule banned-shell refuses {} on files. To switch it off, add this to check-perf.toml:\n  [guard.rules]\n  banned-shell = false\n",
            list(&project.settings.banned_shell)
        ))?;
    }
    Ok(())
}

pub fn undo(client: &'static dyn Client) -> Result<ExitCode, Error> {
    let root = context::root()?;
    let path = root.join(client.description().hook_files[0]);
    let mut file = File::read(client, path.clone())?;
    file.remove_guard();
    let place = code(path);
    if file.is_changed() {
        require_person(&root, "uninstall")?;
        file.save()?;
        print(&format!(
            "Removed the guard from {place}. Its journal stays in .check-perf/.\n"
        ))?;
    } else {
        print(&format!("The guard is not installed in {place}.\n"))?;
    }
    match clients::installed_in(&root, clients::ALL) {
        Ok(Some(other)) => warn(&format!("{} still runs the guard", code(other.path))),
        Ok(None) => {}
        Err(cause) => warn(cause.to_string().trim_end_matches('.')),
    }
    Ok(ExitCode::SUCCESS)
}
