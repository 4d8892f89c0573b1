//! The agent clients, each behind the trait [`Client`].
//!
//! To add one, write a module that implements the trait, and put it in `registry::ALL`.

mod agent_shell;
mod arguments;
pub mod claude;
mod client;
mod registry;
pub mod settings_file;

pub use agent_shell::{forbids_update, in_agent_shell, installed_in};
pub use client::{Client, EventError};
pub use registry::{DEFAULT, RootError, facts, find_root};
