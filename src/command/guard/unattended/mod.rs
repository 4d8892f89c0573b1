//! Unattended runs, and the probe of what a client permits.

#![cfg(unix)]

pub mod client;
mod environment;
mod error;
mod folder;
mod harmless;
pub mod probe;
pub mod run;
mod sandbox;
mod scope;
mod summary;
mod tree_state;
mod working_tree;
