//! The guard, through the real command in throwaway projects.

#![cfg(unix)]

#[path = "../project/mod.rs"]
mod project;

mod agent;
mod clients;
mod commands;
mod failing_closed;
mod git;
mod incidents;
mod installing;
mod journal;
mod learning;
mod own_rules;
mod promises;
mod proposing;
mod protecting;
mod replays;
mod secrets;
mod shells;
mod state;
mod stopping;
mod tasks;
mod turns;
mod vscode;
