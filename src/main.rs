//! The `check-perf` command.
//!
//! Its modules live in the binary, so that the library exposes only what a scenario's author
//! needs. `docs/architecture.md` says what may depend on what.

mod cli;
mod explain;
mod gate;
mod git;
mod guard;
mod init;
mod layout;
mod ledger;
mod report;
mod runner;
mod settings;
mod store;

fn main() -> std::process::ExitCode {
    cli::main()
}
