//! `guard run` and `guard probe`, and the guard as the real clients meet it.
#![cfg(target_os = "linux")]

#[path = "../project/mod.rs"]
mod project;

mod fixture;
mod other_clients;
mod other_models;
mod probe;
mod processes;
mod real_client;
mod run;
mod sandbox;
