//! The guard's shell analysis, in process and against real bash.

#![cfg(unix)]

#[path = "../project/mod.rs"]
mod project;
// The rules use the rest of it.
#[allow(dead_code, unused_imports)]
#[path = "../../src/guard/shell/mod.rs"]
mod shell;

mod commands;
mod corpora;
mod flags;
mod grammar;
mod hook;
mod limits;
mod scratch;
mod verdicts;
