//! Running a command to its end or to a time limit.

#[cfg(not(unix))]
mod plain;
mod terms;
#[cfg(unix)]
mod unix;

#[cfg(not(unix))]
pub use plain::Supervisor;
pub use terms::{Ending, Error, Kind};
#[cfg(unix)]
pub use unix::Supervisor;
