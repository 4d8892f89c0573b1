//! The gate, through the real command in throwaway projects.

#[path = "../project/mod.rs"]
mod project;

mod accepting;
#[cfg(unix)]
mod action;
mod bad_input;
#[cfg(unix)]
mod comparing;
mod counts;
mod docs;
#[cfg(unix)]
mod faults;
mod findings;
mod formats;
#[cfg(unix)]
mod fresh_builds;
mod history;
mod promises;
mod proposing;
mod reading;
#[cfg(unix)]
mod release;
mod renaming;
mod retiring;
mod reviewing;
mod saved_files;
mod selecting;
mod setup;
mod suites;
mod teams;
