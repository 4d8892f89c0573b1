//! `guard run` and `guard probe`, and the guard as the real Claude Code meets it.
#![cfg(target_os = "linux")]

#[path = "../project/mod.rs"]
mod project;

mod fixture;
mod probe;
mod processes;
mod real_client;
mod run;
mod sandbox;
