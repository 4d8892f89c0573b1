//! The `hooks` object of a client's settings: adding the guard to it, and taking it out.

use std::time::Duration;

use serde_json::{Map, Value, json};

use super::client::{Client, EventKind, HookLayout};
use crate::command::base::display::shell_word;
use crate::command::guard::model::Profile;
use crate::command::guard::model::invocation::is_own_program;
use crate::command::guard::model::stop_timeout::StopTimeout;

/// When the client gives up on a hook. The hook's own deadline must come well before.
const TIMEOUT: Duration = Duration::from_secs(60);

/// What a person may have set on the guard's entry, and a new install keeps.
const KEPT: [&str; 2] = ["onFailure", "statusMessage"];

/// A part of the settings is not what the client documents.
#[derive(Debug, thiserror::Error)]
#[error("`{key}` must be {shape}")]
pub struct Misshapen {
    key: String,
    shape: &'static str,
}

/// Puts the guard on each of its events exactly once, where it stood before if it did.
/// Without a `profile`, the choice is left to the project's settings.
pub fn add(
    client: &dyn Client,
    settings: &mut Map<String, Value>,
    program: &str,
    profile: Option<Profile>,
) -> Result<(), Misshapen> {
    let misshapen = |key: String, shape| Misshapen { key, shape };
    let description = client.description();
    if description.hook_layout == HookLayout::Flat {
        settings.entry("version").or_insert(1.into());
    }
    let hooks = settings.entry("hooks").or_insert_with(|| json!({}));
    let hooks = hooks
        .as_object_mut()
        .ok_or_else(|| misshapen("hooks".into(), "an object"))?;
    let command = format!(
        "{} guard hook{}",
        shell_word(program),
        flags(client, profile)
    );
    for &(event, kind) in description.events {
        let timeout = match kind {
            EventKind::Stop => StopTimeout::of_client(),
            _ => TIMEOUT,
        };
        let list = hooks.entry(event).or_insert_with(|| json!([]));
        let list = list
            .as_array_mut()
            .ok_or_else(|| misshapen(format!("hooks.{event}"), "a list"))?;
        let mut entry = client.hook_entry(kind, &command, timeout);
        let place = list.iter().position(|item| guard_in(item).is_some());
        if let Some(old) = list.iter().find_map(guard_in) {
            for key in KEPT.into_iter().filter(|key| old.get(key).is_some()) {
                entry[key] = old[key].clone();
            }
        }
        let item = match (description.hook_layout, kind) {
            (HookLayout::Flat, _) => entry,
            (_, EventKind::Prompt | EventKind::Start | EventKind::Stop) => {
                json!({ "hooks": [entry] })
            }
            _ => json!({ "matcher": "*", "hooks": [entry] }),
        };
        strip(list);
        list.insert(place.unwrap_or(list.len()), item);
    }
    Ok(())
}

/// The flags of `guard hook` and `guard install` for `client` and `profile`, each after a space.
pub fn flags(client: &dyn Client, profile: Option<Profile>) -> String {
    let mut flags = String::new();
    // The default client's command stays one that every release understands.
    if !client.description().is_default {
        flags += &format!(" --client {}", client.description().name);
    }
    if let Some(profile) = profile {
        flags += &format!(" --profile {profile}");
    }
    flags
}

/// Takes out the guard, and any list that held nothing else.
pub fn remove(client: &dyn Client, settings: &mut Map<String, Value>) {
    let Some(hooks) = settings.get_mut("hooks").and_then(Value::as_object_mut) else {
        return;
    };
    let events = hooks.len();
    let mut is_past_calls = false;
    hooks.retain(|name, list| {
        // `add` lists the end of a turn after the calls, so a list before those was there already.
        let kind = client.description().kind_of(name);
        is_past_calls |= kind == Some(EventKind::Before);
        strip_event(list) || kind == Some(EventKind::Stop) && !is_past_calls
    });
    // A file with a `version` must have `hooks`.
    if hooks.is_empty() && events > 0 && client.description().hook_layout == HookLayout::Grouped {
        settings.shift_remove("hooks");
    }
}

/// The guard's entry for events of `kind`, if these settings have one.
pub fn find<'a>(
    client: &dyn Client,
    settings: &'a Map<String, Value>,
    kind: EventKind,
) -> Option<&'a Value> {
    let events = settings.get("hooks")?.as_object()?.iter();
    events
        .filter(|(name, _)| client.description().kind_of(name) == Some(kind))
        .find_map(|(_, list)| list.as_array()?.iter().find_map(guard_in))
}

/// The profile that the guard's entry names, if it names one.
pub fn profile(hook: &Value) -> Option<Profile> {
    let arguments = arguments(hook)?;
    let mut words = arguments.iter().flat_map(|word| word.split(['=', ';']));
    words.find(|word| *word == "--profile")?;
    Profile::named(words.next()?)
}

/// The words after `guard hook` in a hook's command, if it calls the guard.
fn arguments(hook: &Value) -> Option<Vec<String>> {
    let command = hook["command"].as_str().or(hook["bash"].as_str())?;
    let mut words: Vec<_> = shlex::Shlex::new(command).collect();
    let start = words
        .windows(3)
        .position(|words| is_own_program(&words[0]) && words[1] == "guard" && words[2] == "hook")?;
    Some(words.split_off(start + 3))
}

fn is_guard(hook: &Value) -> bool {
    arguments(hook).is_some()
}

/// The guard's entry in one item of an event's list, which is a hook or a group of them.
fn guard_in(item: &Value) -> Option<&Value> {
    let grouped = item["hooks"].as_array().into_iter().flatten();
    grouped.chain([item]).find(|hook| is_guard(hook))
}

/// Takes the guard out of an event's list. Returns false if that has left it empty.
fn strip_event(list: &mut Value) -> bool {
    match list.as_array_mut() {
        Some(list) if !list.is_empty() => {
            strip(list);
            !list.is_empty()
        }
        _ => true,
    }
}

fn strip(list: &mut Vec<Value>) {
    list.retain_mut(|item| !is_guard(item) && item.get_mut("hooks").is_none_or(strip_event));
}
