//! The places in the program that call `count!`.

use std::{env, fs, io};

/// What `count!` puts before a name in [`Site::label`].
const LABEL: &str = "\0count!\0";

/// One `count!` in the source.
pub struct Site {
    /// The counter's name, between marks by which it can be found in the executable.
    pub label: &'static str,
    /// The module that holds the call.
    pub module: &'static str,
    /// The file that holds the call.
    pub file: &'static str,
    /// The line of the call.
    pub line: u32,
}

impl Site {
    pub(super) fn name(&self) -> &'static str {
        &self.label[LABEL.len()..self.label.len() - 1]
    }
}

/// Whether some `count!` in this program has `name`, reached or not. This tells a misspelt name
/// from that of a counter which only some runs touch, the very kind that is worth ignoring.
pub fn is_in_program(name: &str) -> io::Result<bool> {
    let label = format!("{LABEL}{name}\0");
    let program = fs::read(env::current_exe()?)?;
    Ok(program
        .windows(label.len())
        .any(|bytes| bytes[1] == b'c' && bytes == label.as_bytes()))
}
