//! `check-perf explain`, run as the real command in throwaway crates and real git repositories.

#[path = "../project/mod.rs"]
mod project;

mod base;
mod errors;
mod example;
mod layouts;
mod several;
mod sites;
mod subject;
