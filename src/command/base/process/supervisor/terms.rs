//! What a supervisor is told about a command, and what it reports.

// Only unattended runs use all of this, and they need Unix.
#![cfg_attr(not(unix), allow(dead_code))]

use std::ffi::OsString;
use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot start {}: {cause}. Check the command, then try again.", program.display())]
    Start { program: OsString, cause: io::Error },
    #[error("a signal came before the command was started")]
    Interrupted,
    #[error("cannot watch over the command: {0}")]
    Watch(#[from] io::Error),
}

/// How a command is signalled and ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Any program. It is killed at its limit, and nothing that it started outlives it.
    Foreign,
    /// As `Foreign`, but a signal would end it without being passed on, so its children get that.
    Sandbox,
    /// It ends its own children when it is asked to end. A daemon that it starts is left alone.
    Tidy,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ending {
    /// The exit code as a shell gives it: after a signal, 128 plus the signal's number.
    pub code: u8,
    /// Whether it reached its time limit.
    pub is_late: bool,
    /// The first signal that asked for the end.
    pub stopped_by: Option<i32>,
    /// How many processes outlived the command, and were ended.
    pub strays: usize,
}
