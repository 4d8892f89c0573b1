//! The `check-perf` command. `docs/architecture.md` says which part may use which.

mod base;
mod cli;
mod gate;
mod guard;
pub mod internal;
