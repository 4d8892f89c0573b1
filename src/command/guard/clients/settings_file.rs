//! Editing a client's file of settings, and leaving all else in it as it was.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use super::client::{Client, EventKind};
use super::hooks;
use crate::command::base::store::{atomic, text};
use crate::command::guard::model::Profile;
use crate::command::guard::model::invocation::PROGRAM;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
    #[error("{} is not the client's settings: {cause}. It was left as it is. Correct it, then run the command again.", path.display())]
    Invalid { path: PathBuf, cause: String },
    #[error("{} has comments, which would be lost. It was left as it is. Take them out, run the command again, and put them back.", .0.display())]
    Comments(PathBuf),
}

/// One of the client's files of settings, with the changes that are not saved yet.
pub struct File {
    pub client: &'static dyn Client,
    pub path: PathBuf,
    text: String,
    has_comments: bool,
    found: Map<String, Value>,
    wanted: Map<String, Value>,
}

impl File {
    /// An absent or blank file holds no settings.
    pub fn read(client: &'static dyn Client, path: PathBuf) -> Result<Self, Error> {
        let text = text::read_if_present(&path, text::SETTINGS_LIMIT)?.unwrap_or_default();
        let json = if client.description().allows_comments {
            without_comments(&text)
        } else {
            text.clone()
        };
        let found = if json.trim().is_empty() {
            Map::new()
        } else {
            serde_json::from_str(&json).map_err(|cause| invalid(&path, cause))?
        };
        Ok(Self {
            client,
            has_comments: json != text,
            path,
            text,
            wanted: found.clone(),
            found,
        })
    }

    pub fn add_guard(&mut self, profile: Option<Profile>) -> Result<(), Error> {
        // Teammates share the file, so it names the program and not where one of them keeps it.
        hooks::add(self.client, &mut self.wanted, PROGRAM, profile)
            .map_err(|cause| invalid(&self.path, cause))
    }

    pub fn remove_guard(&mut self) {
        hooks::remove(self.client, &mut self.wanted);
    }

    pub fn has_guard(&self) -> bool {
        self.guard_on(EventKind::Before).is_some()
    }

    /// Whether the guard is left out at the end of a turn, as earlier releases installed it.
    pub fn lacks_stop(&self) -> bool {
        self.guard_on(EventKind::Stop).is_none()
    }

    /// The profile that `guard install --profile` wrote into it.
    pub fn profile(&self) -> Option<Profile> {
        hooks::profile(self.guard_on(EventKind::Before)?)
    }

    fn guard_on(&self, kind: EventKind) -> Option<&Value> {
        hooks::find(self.client, &self.wanted, kind)
    }

    pub fn disabling_key(&self) -> Option<&'static str> {
        self.client.disabling_key(&self.wanted)
    }

    pub fn is_changed(&self) -> bool {
        self.found != self.wanted
    }

    /// Writes the settings with the indentation and line ends that the file had. A file of hooks
    /// alone is removed once it has none.
    pub fn save(&self) -> Result<(), Error> {
        if self.has_comments {
            return Err(Error::Comments(self.path.clone()));
        } else if json!({ "version": 1, "hooks": {} }).as_object() == Some(&self.wanted) {
            return Ok(std::fs::remove_file(&self.path).map_err(atomic::Error::at(&self.path))?);
        }
        let mut indents = self
            .text
            .lines()
            .map(|line| &line[..line.len() - line.trim_start().len()]);
        let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
        let mut bytes = Vec::new();
        let mut output =
            Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(indent.as_bytes()));
        self.wanted
            .serialize(&mut output)
            .map_err(|cause| invalid(&self.path, cause))?;
        let mut text = String::from_utf8_lossy(&bytes).into_owned() + "\n";
        if self.text.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        Ok(atomic::write(&self.path, text.as_bytes())?)
    }
}

/// `text` without the `//` and `/* */` comments outside its strings. Its lines keep their numbers.
fn without_comments(text: &str) -> String {
    let (mut json, mut rest) = (String::new(), text);
    let mut is_in_string = false;
    while let Some(letter) = rest.chars().next() {
        let length = match (is_in_string, rest.get(..2)) {
            (false, Some("//")) => rest.find('\n').unwrap_or(rest.len()),
            (false, Some("/*")) => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            (true, Some(escape @ ("\\\"" | "\\\\"))) => {
                json += escape;
                2
            }
            _ => {
                is_in_string ^= letter == '"';
                json.push(letter);
                rest = &rest[letter.len_utf8()..];
                continue;
            }
        };
        json.extend(rest[..length].matches('\n'));
        rest = &rest[length..];
    }
    json
}

fn invalid(path: &Path, cause: impl ToString) -> Error {
    Error::Invalid {
        path: path.to_path_buf(),
        cause: cause.to_string(),
    }
}
