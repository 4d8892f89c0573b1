//! Telling an agent's process from a person's, for the commands that only a person may run.

use std::path::Path;

use super::client::is_set;
use super::registry::{ALL, installed_in};
use crate::command::guard::model::run::RUN_VARIABLE;
use crate::command::guard::paths;

/// Whether this process was started from a coding agent's shell.
pub fn in_agent_shell() -> bool {
    ALL.iter().any(|client| client.is_agent_shell()) || is_set("AI_AGENT")
}

/// Why the guard forbids `--update`, and the other commands that are a person's, to this process
/// in the project at `root`, if it does. This holds inside a script, where the hook cannot see.
pub fn forbids_update(root: &Path) -> Option<String> {
    if std::env::var_os(RUN_VARIABLE).is_some() {
        return Some("it runs under `check-perf guard run`".to_owned());
    } else if !in_agent_shell() {
        return None;
    }
    match installed_in(root, ALL) {
        Ok(settings) => settings.map(|file| {
            format!(
                "it runs in an agent's shell, and {} installs the guard",
                paths::shown(root, &file.path)
            )
        }),
        Err(cause) => Some(format!(
            "it runs in an agent's shell, and the guard may be installed ({cause})"
        )),
    }
}
