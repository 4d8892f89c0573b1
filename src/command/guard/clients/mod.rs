//! The agent clients: the programs that run a coding agent and call the hook.
//!
//! Each has a file that implements [`Client`]. To add one, write that file and put it in
//! [`ALL`]. What the clients have in common is in the other modules: reading an event and a tool's
//! input, and editing a file of settings.

mod agent_shell;
mod arguments;
pub mod claude;
mod client;
mod codex;
mod copilot;
mod cursor;
mod event;
mod gemini;
pub mod hooks;
mod json;
mod registry;
pub mod settings_file;
mod shell_command;
mod tools;
mod vscode;

pub use agent_shell::{forbids_update, in_agent_shell};
pub use client::{Client, EventKind, PREFIX, Reply};
pub use event::{Parsed, parse};
pub use json::EventError;
pub use registry::{
    ALL, DEFAULT, all_installed, facts, find_root, install_command, installed, installed_in, named,
};
