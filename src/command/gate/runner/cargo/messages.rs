//! Runs a build, and collects what cargo's JSON messages say of it.

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use cargo_metadata::{Artifact, BuildScript, Message};

use crate::command::base::process::interrupt::ProcessGroup;

/// What one call of cargo did.
#[derive(Debug, Default)]
pub struct Messages {
    pub succeeded: bool,
    /// Whether it got as far as building, rather than stopping at a manifest or an option.
    pub started: bool,
    /// The crates that were compiled, now or earlier.
    pub artifacts: Vec<Artifact>,
    /// The build scripts that were run, now or earlier.
    pub scripts: Vec<BuildScript>,
}

/// The folder of a crate's package.
pub fn folder(artifact: &Artifact) -> &Path {
    let manifest = artifact.manifest_path.as_std_path();
    manifest.parent().unwrap_or(manifest)
}

impl Messages {
    /// Runs `cargo`, which must print its messages as JSON. `heard` is called for each.
    pub fn of(cargo: &mut Command, heard: impl Fn()) -> io::Result<Self> {
        cargo.stdin(Stdio::null()).stdout(Stdio::piped());
        // At a terminal cargo stays in the foreground, where it can ask for a password and gets Ctrl-C.
        if io::stderr().is_terminal() {
            Self::listen(&mut cargo.spawn()?, heard)
        } else {
            Self::listen(&mut ProcessGroup::start(cargo)?.child, heard)
        }
    }

    fn listen(cargo: &mut Child, heard: impl Fn()) -> io::Result<Self> {
        const NEEDED: [&str; 2] = ["compiler-artifact", "build-script-executed"];

        let mut messages = Self::default();
        let output = cargo.stdout.take().into_iter();
        for line in output.flat_map(|output| BufReader::new(output).split(b'\n')) {
            let line = line?;
            heard();
            let has = |reason| line.starts_with(format!(r#"{{"reason":"{reason}""#).as_bytes());
            match serde_json::from_slice(&line) {
                Ok(Message::CompilerArtifact(artifact)) => messages.artifacts.push(artifact),
                Ok(Message::BuildScriptExecuted(script)) => messages.scripts.push(script),
                Ok(Message::BuildFinished(_)) => messages.started = true,
                Err(cause) if NEEDED.into_iter().any(has) => return Err(cause.into()),
                // What a procedural macro prints arrives here too.
                _ => {}
            }
        }
        messages.succeeded = cargo.wait()?.success();
        Ok(messages)
    }
}
