//! Unattended runs, and the probe of what a client permits.

#![cfg(unix)]

pub mod client;
mod environment;
mod file_error;
mod folder;
mod git;
mod harmless;
pub mod probe;
mod process;
pub mod run;
mod sandbox;
mod snapshot;
mod summary;
mod tree_state;
