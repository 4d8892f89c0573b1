//! The guard's shell analysis, in process and against real bash.

#![cfg(unix)]

#[path = "../project/mod.rs"]
mod project;

mod commands;
mod corpora;
mod flags;
mod grammar;
mod hook;
mod limits;
mod scratch;
mod syntax;
mod verdicts;
