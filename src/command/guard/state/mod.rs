//! What the guard remembers between calls: the journal, and the summaries that are kept of it.

mod attempts;
mod bans;
pub mod journal;
mod latest;
mod overview;
mod recent;
mod recorder;

pub use overview::Overview;
pub use recorder::{Recorder, peek};
