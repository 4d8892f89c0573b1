//! Editing a client's file of settings, and leaving all else in it as it was.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use super::client::Client;
use crate::guard::model::Profile;
use crate::store::{atomic, text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
    #[error("{} is not the client's settings: {cause}. It was left as it is. Correct it, then run the command again.", path.display())]
    Invalid { path: PathBuf, cause: String },
}

/// One of the client's files of settings, with the changes that are not saved yet.
pub struct File {
    client: &'static dyn Client,
    path: PathBuf,
    text: String,
    found: Map<String, Value>,
    wanted: Map<String, Value>,
}

impl File {
    /// An absent or blank file holds no settings.
    pub fn read(client: &'static dyn Client, path: PathBuf) -> Result<Self, Error> {
        let text = text::read_if_present(&path, text::SETTINGS_LIMIT)?.unwrap_or_default();
        let found = if text.trim().is_empty() {
            Map::new()
        } else {
            serde_json::from_str(&text).map_err(|cause| invalid(&path, cause))?
        };
        Ok(Self {
            client,
            path,
            text,
            wanted: found.clone(),
            found,
        })
    }

    /// Teammates share the file, so it names the program and not where one of them keeps it.
    pub fn add_guard(&mut self, profile: Option<Profile>) -> Result<(), Error> {
        self.client
            .add_guard(&mut self.wanted, profile)
            .map_err(|cause| invalid(&self.path, cause))
    }

    pub fn remove_guard(&mut self) {
        self.client.remove_guard(&mut self.wanted);
    }

    pub fn has_guard(&self) -> bool {
        self.client.has_guard(&self.wanted)
    }

    pub fn disabling_key(&self) -> Option<&'static str> {
        self.client.disabling_key(&self.wanted)
    }

    pub fn is_changed(&self) -> bool {
        self.found != self.wanted
    }

    /// Writes the settings with the indentation and line ends that the file had.
    pub fn save(&self) -> Result<(), Error> {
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

fn invalid(path: &Path, cause: impl ToString) -> Error {
    Error::Invalid {
        path: path.to_path_buf(),
        cause: cause.to_string(),
    }
}
