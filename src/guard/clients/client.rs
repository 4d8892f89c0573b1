//! The trait that each agent client implements, and the types that cross it.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::guard::model::Profile;
use crate::guard::model::client_facts::{ClientFiles, ToolAdvice};
use crate::guard::model::event::Event;

/// A program that runs a coding agent, and calls the hook.
pub trait Client: Sync {
    fn files(&self) -> &'static ClientFiles;

    fn tools(&self) -> &'static ToolAdvice;

    /// The project's root, if the client names it to a hook.
    fn root(&self) -> Option<PathBuf>;

    /// Whether this process runs in the shell of this client's agent.
    fn is_agent_shell(&self) -> bool;

    /// Reads the JSON that the client sends to a hook.
    fn parse(&self, text: &str) -> Result<Parsed, EventError>;

    /// The standard output that gives the agent `text` to read after the event `name`, and
    /// decides nothing.
    fn notice(&self, name: &str, text: &str) -> String;

    /// Puts the guard into the client's settings.
    fn add_guard(
        &self,
        settings: &mut Map<String, Value>,
        profile: Option<Profile>,
    ) -> Result<(), Misshapen>;

    fn remove_guard(&self, settings: &mut Map<String, Value>);

    /// Whether the guard judges calls under these settings.
    fn has_guard(&self, settings: &Map<String, Value>) -> bool;

    /// The key of these settings that switches every hook off, if one does.
    fn disabling_key(&self, settings: &Map<String, Value>) -> Option<&'static str>;
}

/// An event, with what the client needs to hear back about it.
pub struct Parsed {
    /// The client's name for the kind of event.
    pub name: String,
    /// Whether the client waits for a decision.
    pub decisive: bool,
    pub event: Result<Event, EventError>,
}

#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error("the event is empty")]
    Empty,
    #[error("the event is malformed: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the event has no `{0}`")]
    Lacks(&'static str),
}

/// A part of the settings is not what the client documents.
#[derive(Debug, thiserror::Error)]
#[error("`{key}` must be {shape}")]
pub struct Misshapen {
    pub key: String,
    pub shape: &'static str,
}
