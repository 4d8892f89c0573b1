//! The gate's decisions, as pure functions over plain data. Nothing here touches a file, a
//! process or the clock.

pub mod accept;
pub mod baseline;
pub mod build_settings;
pub mod counters;
mod date;
pub mod delta;
pub mod document;
pub mod environment;
pub mod finding;
pub mod heads;
pub mod history;
pub mod machine;
pub mod marks;
pub mod measurement;
pub mod proposal;
pub mod reconcile;
pub mod rename;
pub mod retirement;
pub mod review;
mod review_id;
pub mod samples;
pub mod selection;
pub mod sources;
pub mod sweep;
pub mod timing;
pub mod vanished;

#[cfg(test)]
pub mod examples;
