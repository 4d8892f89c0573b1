//! `host-path`: a path of the host does not get into code that runs in a container.

use super::case::{Case, Objection};
use crate::command::guard::model::call::Call;
use crate::command::guard::model::event::Action;
use crate::command::guard::model::settings::Prefix;
use crate::command::guard::wording::code;

pub fn check(Case { call, .. }: &Case<'_>) -> Option<Objection> {
    let texts = written(call);
    // The longest prefix that matches should win. In reverse order, `/a/b/` comes before `/a/`.
    let mut prefixes = call.project.settings.host_paths.iter().rev();
    let (Prefix(host), container) = prefixes.find(|(Prefix(host), container)| {
        // With `/home/` mapped to `/home/dev/`, the container's own path starts with the host's.
        let is_container_path =
            |rest: &str| container.starts_with(host) && rest.starts_with(container.as_str());
        texts.iter().any(|text| {
            text.match_indices(host)
                .any(|(start, _)| !is_container_path(&text[start..]))
        })
    })?;
    Some(Objection {
        why: format!(
            "the text holds {}, a path of the host that the container does not have",
            code(host)
        ),
        instead: format!(
            "write {} in its place, or a path relative to the project",
            code(container)
        ),
    })
}

/// The text that the call would put into files.
fn written<'a>(call: &'a Call<'_>) -> Vec<&'a str> {
    if let Action::Write(files) = &call.request.action {
        return files
            .iter()
            .flat_map(|file| &file.edits)
            .map(|edit| edit.new.as_str())
            .collect();
    }
    let mut texts = Vec::new();
    for command in call
        .line
        .commands
        .iter()
        .filter(|_| !call.targets.is_empty())
    {
        texts.extend(command.input().map(|word| word.text.as_str()));
        if matches!(command.program(), Some("echo" | "printf")) {
            texts.extend(command.arguments().iter().map(|word| word.text.as_str()));
        }
    }
    texts
}
