//! Collectors: the ways in which a scenario of a bench target is counted.
//!
//! Each collector runs the scenario in a process of its own, and reports its own counters. The
//! runner merges them. To add one, implement [`Collector`] in a file or folder here, and give it a
//! line in [`ALL`].

mod alloc;
mod collector;

pub use self::collector::{Collector, Prepare, Subject};

/// How to prepare each collector, in the order in which they run.
pub const ALL: &[Prepare] = &[alloc::prepare];
