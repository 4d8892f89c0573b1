//! The guard: rules for a coding agent, as mechanism.

pub mod bans;
mod call;
pub mod claude;
pub mod detectors;
pub mod event;
mod globs;
pub mod hook;
mod invocation;
pub mod journal;
pub mod last_resort;
pub mod path;
mod profile;
mod project;
pub mod protected;
pub mod recorder;
pub mod rules;
mod settings;
#[cfg(test)]
mod stage;
pub mod survey;
mod tally;
pub mod wording;
pub mod workflow;

use std::path::Path;

pub use profile::Profile;
pub use project::Project;
pub use settings::Settings;

/// Set for everything that `guard run` starts.
pub const RUN_VARIABLE: &str = "CHECK_PERF_GUARD_RUN";
/// The profile of that run. Within a run it holds for every hook, an installed one too.
pub const PROFILE_VARIABLE: &str = "CHECK_PERF_GUARD_PROFILE";

/// This program, as `PATH` knows it.
pub const PROGRAM: &str = "check-perf";

/// Whether a word of shell names this program, by any path.
fn is_own_program(word: &str) -> bool {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe")
        .unwrap_or(name)
        .eq_ignore_ascii_case(PROGRAM)
}

/// Whether this process was started from a coding agent's shell.
pub fn in_agent_shell() -> bool {
    ["CLAUDECODE", "AI_AGENT"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Why the guard forbids `--update`, and the other commands that are a person's, to this process
/// in the project at `root`, if it does. This holds inside a script, where the hook cannot see.
pub fn forbids_update(root: &Path) -> Option<String> {
    if std::env::var_os(RUN_VARIABLE).is_some() {
        return Some("it runs under `check-perf guard run`".to_owned());
    } else if !in_agent_shell() {
        return None;
    }
    match claude::install::installed_in(root) {
        Ok(settings) => settings.map(|path| {
            format!(
                "it runs in an agent's shell, and {} installs the guard",
                path::shown(root, &path)
            )
        }),
        Err(cause) => Some(format!(
            "it runs in an agent's shell, and the guard may be installed ({cause})"
        )),
    }
}
