//! The benchmarks, tests and programs that a project already has, through the real command.
#![cfg(target_os = "linux")]

#[path = "../project/mod.rs"]
mod project;

mod benchmarks;
mod comparing;
mod fixture;
mod harnesses;
mod programs;
mod readme;
mod refusals;
