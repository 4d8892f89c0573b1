//! Runs a build, and collects what cargo's JSON messages say of it.

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;

use crate::runner::interrupt::ProcessGroup;

/// What one call of cargo did.
#[derive(Debug, Default)]
pub struct Messages {
    pub succeeded: bool,
    /// Whether it got as far as building, rather than stopping at a manifest or an option.
    pub started: bool,
    pub artifacts: Vec<Artifact>,
    pub scripts: Vec<ScriptRun>,
}

/// A crate that was compiled, now or earlier.
#[derive(Debug, Deserialize)]
pub struct Artifact {
    pub package_id: String,
    pub manifest_path: PathBuf,
    pub target: Target,
    pub filenames: Vec<PathBuf>,
    pub executable: Option<PathBuf>,
    /// Whether cargo kept an earlier build of it.
    pub fresh: bool,
}

#[derive(Debug, Deserialize)]
pub struct Target {
    pub name: String,
    pub kind: Vec<String>,
    pub src_path: PathBuf,
}

/// A build script that was run, now or earlier.
#[derive(Debug, Deserialize)]
pub struct ScriptRun {
    pub package_id: String,
    pub linked_paths: Vec<String>,
    pub env: Vec<(String, String)>,
    pub out_dir: PathBuf,
}

impl Artifact {
    /// Its package's folder.
    pub fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    pub fn is(&self, kind: &str) -> bool {
        self.target.kind.iter().any(|own| own == kind)
    }
}

impl Messages {
    /// Runs `cargo`, which must print its messages as JSON.
    pub fn of(cargo: &mut Command) -> io::Result<Self> {
        cargo.stdin(Stdio::null()).stdout(Stdio::piped());
        // At a terminal cargo stays in the foreground, where it can ask for a password and gets Ctrl-C.
        if io::stderr().is_terminal() {
            Self::listen(&mut cargo.spawn()?)
        } else {
            Self::listen(&mut ProcessGroup::start(cargo)?.child)
        }
    }

    fn listen(cargo: &mut Child) -> io::Result<Self> {
        const START: &[u8] = br#"{"reason":""#;

        let mut messages = Self::default();
        let output = cargo.stdout.take().into_iter();
        for line in output.flat_map(|output| BufReader::new(output).split(b'\n')) {
            let line = line?;
            // What a procedural macro prints arrives here too, and is no message.
            let Some(reason) = line.strip_prefix(START) else {
                continue;
            };
            if reason.starts_with(b"compiler-artifact\"") {
                messages.artifacts.push(serde_json::from_slice(&line)?);
            } else if reason.starts_with(b"build-script-executed\"") {
                messages.scripts.push(serde_json::from_slice(&line)?);
            } else if reason.starts_with(b"build-finished\"") {
                messages.started = true;
            }
        }
        messages.succeeded = cargo.wait()?.success();
        Ok(messages)
    }
}
