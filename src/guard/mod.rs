//! The guard: rules for a coding agent, as mechanism.

pub mod shell;
pub mod unattended;

use std::path::Path;

/// Set for everything that `guard run` starts.
pub const RUN_VARIABLE: &str = "CHECK_PERF_GUARD_RUN";

/// The `[guard]` table of the settings.
#[derive(Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

/// Whether this process was started from a coding agent's shell.
pub fn in_agent_shell() -> bool {
    ["CLAUDECODE", "AI_AGENT"]
        .iter()
        .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
}

/// Why the guard forbids `--update` to this process in the project at `root`, if it does.
pub fn forbids_update(_root: &Path) -> Option<String> {
    std::env::var_os(RUN_VARIABLE).map(|_| "it runs under `check-perf guard run`".to_owned())
}
