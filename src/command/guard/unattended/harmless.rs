//! Making a start of the client harmless for a probe: no key of the user's, and no helper program.

use std::env;
use std::process::Command;

use serde_json::Value;

use crate::command::guard::clients::claude::Claude;
use crate::command::guard::clients::hooks;

/// Prefixes of the variables that hold a key, or could send the client to another model.
const WITHHELD: [&str; 13] = [
    "AI_AGENT",
    "ALL_PROXY",
    "ANTHROPIC_",
    "AWS_",
    "AZURE_",
    "CHECK_PERF_",
    "CLAUDE",
    "CLOUD_ML_",
    "GIT_",
    "GOOGLE_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "XDG_",
];

/// Takes from `command` the user's keys, and all that could send it to another model.
pub fn withhold_keys(command: &mut Command) {
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if WITHHELD.iter().any(|start| upper.starts_with(start)) {
            command.env_remove(name);
        }
    }
}

/// Keeps what decides whether a call runs, but for an installed guard. Keys, helpers and other
/// hooks are dropped.
pub fn keep_harmless(settings: &mut Value) {
    let mut keep = |pointer: &str, keys: &[&str]| {
        if let Some(Value::Object(members)) = settings.pointer_mut(pointer) {
            members.retain(|key, _| keys.contains(&key.as_str()));
        }
    };
    keep("", &["permissions", "hooks", "disableAllHooks", "sandbox"]);
    keep("/hooks", &["PreToolUse", "PermissionRequest"]);
    if let Some(members) = settings.as_object_mut() {
        hooks::remove(&Claude, members);
    }
}
