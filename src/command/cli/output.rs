//! Writes to standard output and standard error.

use std::io::{self, Write};

use crate::command::base::display::plain_lines;
use crate::command::gate::verdict::document;

/// Why a command could not do its job. It is printed, and the exit code is 2.
pub type Error = Box<dyn std::error::Error + Send + Sync>;

/// The `--format` of a command whose result is no report of the gate's.
#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum HumanOrJson {
    #[default]
    Human,
    Json,
}

/// Writes a command's result to standard output, without colour unless that is a terminal.
/// A closed pipe is an error: a report that nobody received has not passed.
pub fn print(text: &str) -> Result<(), Error> {
    // One write for the whole text, where stripping colour on the way would make several a line.
    let mut styled =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stdout()));
    let mut output = io::stdout().lock();
    styled
        .write_all(text.as_bytes())
        .and_then(|()| output.write_all(&styled.into_inner()))
        .and_then(|()| output.flush())
        .map_err(|cause| format!("cannot write to standard output: {cause}").into())
}

/// Passes a command's result on. A program that asked for JSON gets an error as JSON too.
pub fn with_json_error<T>(result: Result<T, Error>, format: HumanOrJson) -> Result<T, Error> {
    if let (Err(error), HumanOrJson::Json) = (&result, format) {
        let error = serde_json::json!({ "version": 1, "error": error.to_string() });
        print(&document::render(&error)?)?;
    }
    result
}

/// Writes to standard error. Where that fails, there is no one left to tell.
pub fn tell(text: &str) {
    drop(anstream::stderr().write_all(text.as_bytes()));
}

/// Reports an error, which may quote a scenario's output or a file's content.
pub fn complain(message: &str) {
    let style = anstyle::AnsiColor::Red.on_default().bold();
    tell(&format!(
        "{style}error{style:#}: {}\n",
        plain_lines(message)
    ));
}
