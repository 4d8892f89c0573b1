//! The journal: a file that records every decision and outcome, one on each line.
//!
//! Each record has a checksum, and names the checksum of the one before. So a line that was
//! edited, removed or moved can be found.

mod checkpoint;
mod files;
mod key;
pub mod line;
mod reader;
mod record;
mod sealed_file;
mod trim;
mod writer;

pub use checkpoint::{Checkpoint, Summary};
pub use files::{Error, find_root};
pub use key::{KEY, peek_key};
#[cfg(unix)]
pub use reader::of_run;
pub use reader::read;
pub use record::{Entry, GateVerdict, Mover, Record, Refused};
pub use writer::Journal;
