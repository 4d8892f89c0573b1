//! Building bench targets with cargo, and finding the executables in its messages.

use std::io::{self, BufRead, BufReader, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use serde::Deserialize;

use super::interrupt::ProcessGroup;
use super::spec::Bench;
use crate::layout;

/// How to build, beyond what the settings say. The default is the gate's own build.
#[derive(Debug, Default)]
pub struct Build {
    pub debug_info: bool,
    pub target_folder: Option<PathBuf>,
}

/// A suite that has been built.
#[derive(Clone, Debug)]
pub struct Executable {
    path: PathBuf,
    /// Its package's folder.
    pub folder: PathBuf,
    /// Where build scripts said that shared libraries are.
    libraries: Vec<PathBuf>,
    /// What its package's build script set.
    variables: Vec<(String, String)>,
    /// Every package of its build, some more than once.
    pub packages: Arc<[Package]>,
}

#[derive(Debug)]
pub struct Package {
    /// As cargo spells it, with its source.
    pub id: String,
    pub folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run cargo in {}: {cause}", folder.display())]
    Io { folder: PathBuf, cause: io::Error },
    #[error(
        "the build of the suite `{0}` failed. Fix what cargo reports above, then run the command again."
    )]
    Failed(String),
    #[error(
        "cargo could not start to build the suite `{0}`, and says why above.\n\
         If this project has no suite yet, run `check-perf init` in a crate."
    )]
    NotStarted(String),
    #[error("no package in {} has a bench target named `{name}`, so nothing was measured. Run `check-perf init` to add one.", folder.display())]
    NoTarget { folder: PathBuf, name: String },
}

/// The fields that matter, of any of cargo's JSON messages.
#[derive(Deserialize)]
struct Message {
    reason: String,
    package_id: Option<String>,
    target: Option<Target>,
    manifest_path: Option<PathBuf>,
    executable: Option<PathBuf>,
    #[serde(default)]
    linked_paths: Vec<String>,
    #[serde(default)]
    env: Vec<(String, String)>,
    out_dir: Option<String>,
}

#[derive(Deserialize)]
struct Target {
    kind: Vec<String>,
}

/// Builds the suites that `bench` describes. This calls cargo once, and never `cargo metadata`,
/// which would cost a warm check half as much again.
pub fn build(folder: &Path, bench: &Bench, build: &Build) -> Result<Vec<Executable>, Error> {
    let io = |cause| Error::Io {
        folder: folder.to_path_buf(),
        cause,
    };
    let mut command = command(bench, build);
    command
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    // At a terminal cargo stays in the foreground, where it can ask for a password and gets Ctrl-C.
    let (succeeded, messages) = if io::stderr().is_terminal() {
        command.spawn().and_then(|mut child| listen(&mut child))
    } else {
        ProcessGroup::start(&mut command).and_then(|mut group| listen(&mut group.child))
    }
    .map_err(io)?;

    let name = bench.name().to_owned();
    if !succeeded {
        let started = messages
            .iter()
            .any(|message| message.reason == "build-finished");
        return Err(if started {
            Error::Failed(name)
        } else {
            Error::NotStarted(name)
        });
    }
    let mut executables = executables(messages);
    if bench.package.is_none() {
        // A workspace member with a baseline of its own does not answer for its siblings.
        let within = folder.canonicalize().map_err(io)?;
        executables
            .retain(|built| built.folder.starts_with(folder) || built.folder.starts_with(&within));
    }
    if executables.is_empty() {
        return Err(Error::NoTarget {
            folder: folder.to_path_buf(),
            name,
        });
    }
    Ok(executables)
}

fn command(bench: &Bench, build: &Build) -> Command {
    let mut command = layout::cargo();
    command.args([
        "bench",
        "--no-run",
        "--message-format=json-render-diagnostics",
    ]);
    command
        .arg(format!("--bench={}", bench.name()))
        .arg(format!("--profile={}", bench.profile()));
    command.arg(
        bench
            .package
            .as_ref()
            .map_or("--workspace".into(), |name| format!("--package={name}")),
    );
    command.args(
        bench
            .features
            .iter()
            .map(|feature| format!("--features={feature}")),
    );
    command.args((bench.default_features == Some(false)).then_some("--no-default-features"));
    command.args(
        bench
            .target
            .iter()
            .map(|target| format!("--target={target}")),
    );
    if build.debug_info {
        for setting in ["debug=\"limited\"", "strip=false"] {
            command.arg(format!("--config=profile.{}.{setting}", bench.profile()));
        }
    }
    if let Some(folder) = &build.target_folder {
        // A configured `build.build-dir` would otherwise ignore the target folder.
        command
            .arg("--target-dir")
            .arg(folder)
            .env("CARGO_BUILD_BUILD_DIR", folder);
    }
    command
}

fn listen(cargo: &mut Child) -> io::Result<(bool, Vec<Message>)> {
    let mut messages = Vec::new();
    for line in cargo
        .stdout
        .take()
        .into_iter()
        .flat_map(|output| BufReader::new(output).split(b'\n'))
    {
        // What a procedural macro prints arrives here too, and is no message.
        messages.extend(serde_json::from_slice(&line?).ok());
    }
    Ok((cargo.wait()?.success(), messages))
}

fn executables(messages: Vec<Message>) -> Vec<Executable> {
    let linked = messages.iter().flat_map(|message| &message.linked_paths);
    let libraries: Vec<PathBuf> = linked
        .map(|path| {
            path.split_once('=')
                .map_or(&**path, |(_kind, path)| path)
                .into()
        })
        .collect();
    let package = |message: &Message| {
        Some(Package {
            id: message.package_id.clone()?,
            folder: message.manifest_path.as_ref()?.parent()?.to_path_buf(),
        })
    };
    let packages: Arc<[Package]> = messages.iter().filter_map(package).collect();
    let mut executables: Vec<Executable> = messages
        .iter()
        .filter(|message| {
            message
                .target
                .as_ref()
                .is_some_and(|target| target.kind == ["bench"])
        })
        .filter_map(|message| {
            let (path, folder) = (
                message.executable.clone()?,
                message.manifest_path.as_ref()?.parent()?.to_path_buf(),
            );
            // As cargo does: only folders within the target folder, and the executable's own.
            let profile = path.parent()?.parent()?;
            let mut libraries: Vec<_> = libraries
                .iter()
                .filter(|folder| folder.starts_with(profile))
                .cloned()
                .collect();
            if !libraries.is_empty() {
                libraries.push(path.parent()?.to_path_buf());
            }
            Some(Executable {
                path,
                folder,
                libraries,
                variables: variables(&messages, message.package_id.as_ref()?),
                packages: Arc::clone(&packages),
            })
        })
        .collect();
    executables.sort_by(|a, b| a.folder.cmp(&b.folder));
    executables
}

fn variables(messages: &[Message], package: &String) -> Vec<(String, String)> {
    let scripts = messages
        .iter()
        .filter(|message| message.package_id.as_ref() == Some(package));
    let out_dir = |script: &Message| Some(("OUT_DIR".to_owned(), script.out_dir.clone()?));
    scripts
        .flat_map(|script| script.env.iter().cloned().chain(out_dir(script)))
        .collect()
}

impl Executable {
    /// The command that starts the suite as under `cargo bench`: in its package's folder, with its shared libraries in reach.
    pub fn command(&self) -> io::Result<Command> {
        let mut command = Command::new(&self.path);
        command
            .current_dir(&self.folder)
            .env("CARGO_MANIFEST_DIR", &self.folder);
        command.envs(self.variables.iter().cloned());
        // With RUST_BACKTRACE set, error types such as anyhow's allocate a backtrace each, and CI
        // would count differently from a desk. A panic still prints its own.
        command.env("RUST_LIB_BACKTRACE", "0");
        if !self.libraries.is_empty() {
            let variable = match std::env::consts::OS {
                "windows" => "PATH",
                "macos" => "DYLD_FALLBACK_LIBRARY_PATH",
                _ => "LD_LIBRARY_PATH",
            };
            let inherited = std::env::var_os(variable);
            let paths = self
                .libraries
                .iter()
                .cloned()
                .chain(inherited.iter().flat_map(std::env::split_paths));
            command.env(
                variable,
                std::env::join_paths(paths).map_err(io::Error::other)?,
            );
        }
        Ok(command)
    }
}
