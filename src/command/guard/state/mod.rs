//! What the guard remembers between calls: the journal, and the summaries that are kept of it.

mod bans;
pub mod journal;
mod overview;
mod recent;
mod recorder;

pub use overview::Overview;
pub use recorder::{Recorder, peek};
