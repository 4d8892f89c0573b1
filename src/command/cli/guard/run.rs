//! `check-perf guard run`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use super::client::ClientFlag;
use crate::command::cli::output::Error;
use crate::command::guard::model::Profile;

const AFTER_HELP: &str = "\
Examples:
  check-perf guard run -- claude -p 'Write reports/night.md' --allowedTools Bash Write
  check-perf guard run -- scripts/nightly
  check-perf guard run --profile workflow -- claude -p 'Do the next task in TODO.md'

Exit code: 1 if a file changed that the profile forbids, or the hook was never heard from;
2 if the run could not start; else the command's own. The summary goes to standard error.";

/// Run an agent unattended: the hook for this run alone, a sandbox, and a closing summary
#[derive(Debug, clap::Args)]
#[command(after_help = AFTER_HELP, mut_arg("client", |flag| flag.hide(true)))]
pub struct Flags {
    #[command(flatten)]
    agent: ClientFlag,
    /// The rules for this run
    #[arg(long, value_enum, default_value_t = Profile::ReadOnly)]
    profile: Profile,
    /// Run without bubblewrap: what a script changes is then reported, not prevented
    #[arg(long)]
    no_sandbox: bool,
    /// Become the client, with the settings of the run that owns this folder
    #[arg(long, hide = true, value_name = "FOLDER")]
    launcher: Option<PathBuf>,
    /// The client, or a script that calls `claude` from PATH, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

#[cfg(unix)]
pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    use crate::command::guard::unattended::{client::Launcher, run::Run};

    if let (Some(folder), [program, arguments @ ..]) = (flags.launcher, &flags.command[..]) {
        match (Launcher { folder }).launch(program, arguments)? {}
    }
    crate::command::guard::unattended::client::check_client(flags.agent.client)?;
    let project =
        super::context::project_under(crate::command::cli::place::root()?, Some(flags.profile))?;
    let hooks = crate::command::guard::clients::all_installed(&project.root);
    let hooks = hooks.unwrap_or_else(|cause| {
        super::context::warn(cause.to_string().trim_end_matches('.'));
        Vec::new()
    });
    let flag = hooks.iter().filter_map(|file| file.profile()).max();
    let usual = project.settings.profile_with(flag);
    if flags.profile < usual {
        super::context::warn(&format!(
            "this run has the {} profile, which is weaker than the project's {usual}",
            flags.profile
        ));
    }
    let summary = Run {
        project: &project,
        here: &crate::command::cli::place::here()?,
        sandboxed: !flags.no_sandbox,
        command: &flags.command,
    }
    .perform()?;
    crate::command::cli::output::tell(&format!("\n{summary}"));
    Ok(summary.exit_code().into())
}

#[cfg(not(unix))]
pub fn run(_: Flags) -> Result<ExitCode, Error> {
    Err(
        "`guard run` needs Linux or macOS. Use it under WSL, or use `check-perf guard install`."
            .into(),
    )
}
