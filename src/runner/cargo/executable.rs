//! A suite that has been built, and the surroundings in which cargo would run it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use super::config::Config;
use super::messages::{Artifact, Messages};
use super::workspace::Workspace;
use crate::runner::spec::Bench;

/// A suite that has been built.
#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// Its package's folder.
    pub folder: PathBuf,
    /// Where its shared libraries are.
    libraries: Vec<PathBuf>,
    /// What cargo would set for it. Of two with one name, the later wins.
    variables: Vec<(String, OsString)>,
    /// Every package of its build, some more than once.
    pub packages: Arc<[Package]>,
    /// The settings that gave rustc flags or overrode the profile, by name.
    #[allow(dead_code)]
    pub overrides: BTreeMap<String, String>,
    /// Whether cargo changed `Cargo.lock` to build it.
    #[allow(dead_code)]
    pub rewrote_lock_file: bool,
}

#[derive(Debug)]
pub struct Package {
    /// As cargo spells it, with its source.
    pub id: String,
    pub folder: PathBuf,
}

/// A build that has succeeded.
pub struct Finished<'a> {
    pub messages: &'a Messages,
    pub bench: &'a Bench,
    pub build_folder: &'a Path,
    pub workspace: &'a Workspace,
    pub config: &'a Config,
    pub rewrote_lock_file: bool,
}

impl Finished<'_> {
    /// The suites among all that was built, in the order of their folders.
    pub fn executables(&self) -> Vec<Executable> {
        let artifacts = &self.messages.artifacts;
        let package = |artifact: &Artifact| Package {
            id: artifact.package_id.clone(),
            folder: artifact.folder().to_path_buf(),
        };
        let packages: Arc<[Package]> = artifacts.iter().map(package).collect();
        let overrides = self.config.overrides(self.bench.profile());
        let executable = |artifact: &Artifact| {
            let path = artifact.executable.clone()?;
            Some(Executable {
                folder: artifact.folder().to_path_buf(),
                libraries: self.libraries(&path, artifact.folder(), &overrides),
                variables: self.variables(artifact),
                packages: Arc::clone(&packages),
                overrides: overrides.clone(),
                rewrote_lock_file: self.rewrote_lock_file,
                path,
            })
        };
        let benches = artifacts.iter().filter(|artifact| artifact.is("bench"));
        let mut executables: Vec<Executable> = benches.filter_map(executable).collect();
        executables.sort_by(|a, b| a.folder.cmp(&b.folder));
        executables
    }

    /// The folders in which cargo would have a program look for shared libraries. Most suites need
    /// none, and each folder makes a scenario's process slower to start.
    fn libraries(
        &self,
        program: &Path,
        package: &Path,
        overrides: &BTreeMap<String, String>,
    ) -> Vec<PathBuf> {
        let Messages {
            artifacts, scripts, ..
        } = self.messages;
        let linked = scripts.iter().flat_map(|run| &run.linked_paths);
        let mut folders: Vec<PathBuf> = linked
            .map(|path| path.split_once('=').map_or(&**path, |(_kind, path)| path))
            .map(PathBuf::from)
            .filter(|folder| folder.starts_with(self.build_folder))
            .collect();
        let shared = artifacts.iter().filter(|a| a.is("dylib") || a.is("cdylib"));
        let files = shared.flat_map(|artifact| &artifact.filenames);
        folders.extend(files.filter_map(|file| Some(file.parent()?.to_path_buf())));
        if artifacts.iter().any(|artifact| artifact.is("dylib"))
            || overrides.values().any(|set| set.contains("prefer-dynamic"))
        {
            folders.extend(self.standard_library(package));
        }
        if !folders.is_empty() {
            // Cargo's older layout has the program in `deps`, and libraries there or just above.
            folders.extend(program.ancestors().skip(1).take(2).map(Path::to_path_buf));
        }
        folders
    }

    /// The folder of the shared standard library. Without it, a suite that needs it does not start, and says so.
    fn standard_library(&self, package: &Path) -> Option<PathBuf> {
        let target = self.bench.target.iter();
        let printed = Command::new(self.config.rustc())
            .arg("--print=target-libdir")
            .args(target.map(|target| format!("--target={target}")))
            .current_dir(package)
            .stdin(Stdio::null())
            .output();
        Some(
            String::from_utf8(printed.ok()?.stdout)
                .ok()?
                .trim_end()
                .into(),
        )
    }

    fn variables(&self, suite: &Artifact) -> Vec<(String, OsString)> {
        let mut variables = self.config.variables();
        let mut set = |name: &str, value: OsString| variables.push((name.to_owned(), value));
        let scripts = self.messages.scripts.iter();
        for run in scripts.filter(|run| run.package_id == suite.package_id) {
            (run.env.iter()).for_each(|(name, value)| set(name, value.into()));
            set("OUT_DIR", run.out_dir.clone().into());
        }
        let artifacts = self.messages.artifacts.iter();
        for own in artifacts.filter(|own| own.package_id == suite.package_id && own.is("bin")) {
            if let Some(program) = &own.executable {
                set(
                    &format!("CARGO_BIN_EXE_{}", own.target.name),
                    program.into(),
                );
            }
        }
        let member = self.workspace.member(suite.folder());
        for (name, value) in member.into_iter().flat_map(|member| member.variables()) {
            set(&name, value.into());
        }
        set("CARGO_MANIFEST_DIR", suite.folder().into());
        set("CARGO_MANIFEST_PATH", suite.manifest_path.clone().into());
        if std::env::var_os("CARGO").is_none()
            && let Ok(cargo) = which::which("cargo")
        {
            set("CARGO", cargo.into());
        }
        variables
    }
}

impl Executable {
    /// The command that starts the suite as under `cargo bench`: in its package's folder, with
    /// Cargo's variables set and its shared libraries in reach.
    pub fn command(&self) -> io::Result<Command> {
        let mut command = Command::new(&self.path);
        command.current_dir(&self.folder);
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        // With RUST_BACKTRACE set, each caught panic and each error such as anyhow's allocates a
        // backtrace, and CI would count differently from a desk.
        command
            .env("RUST_LIB_BACKTRACE", "0")
            .env_remove("RUST_BACKTRACE");
        if !self.libraries.is_empty() {
            let variable = match std::env::consts::OS {
                "windows" => "PATH",
                "macos" => "DYLD_FALLBACK_LIBRARY_PATH",
                _ => "LD_LIBRARY_PATH",
            };
            let inherited = std::env::var_os(variable);
            let inherited = inherited.iter().flat_map(std::env::split_paths);
            let paths = std::env::join_paths(self.libraries.iter().cloned().chain(inherited));
            command.env(variable, paths.map_err(io::Error::other)?);
        }
        Ok(command)
    }
}
