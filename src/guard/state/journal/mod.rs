//! The journal: every decision and outcome, one sealed record a line, each naming the one before.

mod checkpoint;
mod files;
pub mod line;
mod reader;
mod record;
mod sealed_file;
mod writer;

pub use checkpoint::{Checkpoint, Summary};
pub use files::{Error, find_root};
pub use reader::{Line, of_run, read};
pub use record::{Entry, GateVerdict, Mover, Record, Refused};
pub use writer::Journal;
