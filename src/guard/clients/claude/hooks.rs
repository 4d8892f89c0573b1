//! The `hooks` object of the client's settings: adding the guard to it, and taking it out.

use serde_json::{Map, Value, json};

use super::event::{AFTER, BEFORE, FAILED, PROMPT, START};
use crate::display::shell_word;
use crate::guard::clients::client::Misshapen;
use crate::guard::model::Profile;
use crate::guard::model::invocation::is_own_program;

const EVENTS: [&str; 5] = [BEFORE, AFTER, FAILED, PROMPT, START];

/// Seconds after which the client gives up on a hook and runs the call. The hook's own deadline
/// must come well before.
const TIMEOUT: u32 = 60;

/// The client runs the call after any status but 2, so the shell turns every other into that.
/// It also shows the agent the whole command with each refusal, so this must be short, and must
/// not read as a reason.
const ON_FAILURE: &str =
    "{ [ $? != 127 ] || echo 'if missing, in its checkout: cargo install --path .' >&2; exit 2; }";

/// Settings that hold only the guard, run as `program`.
pub fn hook_settings(program: &str, profile: Option<Profile>) -> Value {
    let command = command(program, profile);
    let hooks: Map<_, _> = EVENTS
        .iter()
        .map(|event| ((*event).to_owned(), json!([group(event, &command)])))
        .collect();
    json!({ "hooks": hooks })
}

pub fn command(program: &str, profile: Option<Profile>) -> String {
    let flag = profile.map_or(String::new(), |profile| format!(" --profile {profile}"));
    format!("{} guard hook{flag} || {ON_FAILURE}", shell_word(program))
}

fn group(event: &str, command: &str) -> Value {
    let hooks = json!([{ "type": "command", "command": command, "timeout": TIMEOUT }]);
    match event {
        PROMPT | START => json!({ "hooks": hooks }),
        _ => json!({ "matcher": "*", "hooks": hooks }),
    }
}

fn is_guard(hook: &Value) -> bool {
    let words = shlex::Shlex::new(hook["command"].as_str().unwrap_or("")).collect::<Vec<_>>();
    words
        .windows(3)
        .any(|words| is_own_program(&words[0]) && words[1] == "guard" && words[2] == "hook")
}

fn has_guard(group: &Value) -> bool {
    group["hooks"]
        .as_array()
        .is_some_and(|hooks| hooks.iter().any(is_guard))
}

/// Whether the guard judges calls under these settings.
pub fn holds(settings: &Map<String, Value>) -> bool {
    let groups = settings
        .get("hooks")
        .and_then(|hooks| hooks[BEFORE].as_array());
    groups.is_some_and(|groups| groups.iter().any(has_guard))
}

/// Puts the guard on each of its events exactly once, where it stood before if it did.
pub fn add(settings: &mut Map<String, Value>, command: &str) -> Result<(), Misshapen> {
    let misshapen = |key: String, shape| Misshapen { key, shape };
    let hooks = settings.entry("hooks").or_insert_with(|| json!({}));
    let hooks = hooks
        .as_object_mut()
        .ok_or_else(|| misshapen("hooks".into(), "an object"))?;
    for event in EVENTS {
        let groups = hooks.entry(event).or_insert_with(|| json!([]));
        let groups = groups
            .as_array_mut()
            .ok_or_else(|| misshapen(format!("hooks.{event}"), "a list"))?;
        let place = groups.iter().position(has_guard);
        strip(groups);
        groups.insert(place.unwrap_or(groups.len()), group(event, command));
    }
    Ok(())
}

/// Takes out the guard, and any list or object that held nothing else.
pub fn remove(settings: &mut Map<String, Value>) {
    let Some(hooks) = settings.get_mut("hooks").and_then(Value::as_object_mut) else {
        return;
    };
    let events = hooks.len();
    hooks.retain(|_, groups| match groups.as_array_mut() {
        Some(groups) if !groups.is_empty() => {
            strip(groups);
            !groups.is_empty()
        }
        _ => true,
    });
    if hooks.is_empty() && events > 0 {
        settings.shift_remove("hooks");
    }
}

fn strip(groups: &mut Vec<Value>) {
    groups.retain_mut(
        |group| match group.get_mut("hooks").and_then(Value::as_array_mut) {
            Some(hooks) if !hooks.is_empty() => {
                hooks.retain(|hook| !is_guard(hook));
                !hooks.is_empty()
            }
            _ => true,
        },
    );
}
