//! Where results go: the two streams, and a file that the user names.

use std::io::{self, Write};
use std::path::Path;

use super::Error;
use crate::display::plain_lines;
use crate::layout;
use crate::store::atomic;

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

/// Writes the file that `flag` names, unless it is one of those that only an update may change.
pub fn save(root: &Path, flag: &str, path: &Path, content: &str) -> Result<(), Error> {
    if path == Path::new("-") {
        return Err(
            format!("{flag} needs a file's name: standard output is for the report").into(),
        );
    }
    let target = atomic::resolve(path)?;
    for name in [
        layout::BASELINE,
        layout::BASELINES,
        layout::SETTINGS,
        layout::STATE,
    ] {
        if target.starts_with(atomic::resolve(&root.join(name))?) {
            return Err(format!("{flag} may not write to {name}. Name another file; counts are accepted only by `check-perf --update`.").into());
        }
    }
    Ok(atomic::write(&target, content.as_bytes())?)
}
