//! The programs under test, and the throwaway projects that they run in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::{Result, timing};

const HERE: &str = env!("CARGO_MANIFEST_DIR");
const GUNGRAUN: &str = "0.20.1";

pub struct Bench {
    once: bool,
    pub slow_peers: bool,
}

impl Bench {
    pub fn new(once: bool, slow_peers: bool) -> Result<Self> {
        eprintln!("building the probes");
        build(Path::new(HERE))?;
        Ok(Self { once, slow_peers })
    }

    pub fn rounds(&self, usual: usize) -> usize {
        if self.once { 1 } else { usual }
    }

    /// One of the programs in `src/bin`.
    pub fn probe(&self, name: &str) -> Command {
        Command::new(Path::new(HERE).join("target/release").join(name))
    }

    /// The command: the one that `CHECK_PERF` names, or else a build of this checkout.
    pub fn check_perf(&self) -> Result<PathBuf> {
        if let Some(program) = env::var_os("CHECK_PERF") {
            return Ok(std::path::absolute(program)?);
        }
        build(&checkout())?;
        Ok(checkout().join("target/release/check-perf"))
    }
}

pub fn checkout() -> PathBuf {
    Path::new(HERE).with_file_name("")
}

fn build(folder: &Path) -> Result<()> {
    let arguments = ["build", "--release", "--bins", "--target-dir", "target"];
    let mut cargo = Command::new("cargo");
    cargo.args(arguments).current_dir(folder);
    timing::run(cargo).map(drop)
}

/// The line of a manifest that depends on this checkout's library.
pub fn library(features: &[&str]) -> String {
    let path = checkout();
    format!("check-perf = {{ path = {path:?}, default-features = false, features = {features:?} }}")
}

/// The source of a bench target whose suite is the value of the block `suite`.
pub fn suite(suite: &str) -> String {
    format!(
        "use check_perf::*;\n\
             #[global_allocator] static ALLOCATOR: CountingAllocator = CountingAllocator::system();\n\
             fn main() -> std::process::ExitCode {{ let suite = {{ {suite} }}; suite.run() }}"
    )
}

/// A crate whose bench target is gungraun's. `more` is the rest of its manifest.
pub fn gungraun(name: &str, more: &str, source: &str) -> Result<Project> {
    let dependency = format!("gungraun = \"={GUNGRAUN}\"\n[profile.bench]\ndebug = true\n{more}");
    let project = Project::with_bench(name, &dependency, source)?;
    timing::run(project.command("gungraun-runner", &["--version"])).map_err(|error| {
        format!("{error}\nInstall valgrind, and run: cargo install gungraun-runner@{GUNGRAUN}")
    })?;
    Ok(project)
}

/// A folder under `target`, kept between runs so that its build stays warm.
pub struct Project {
    pub root: PathBuf,
}

impl Project {
    /// A root of its own, with no baseline.
    pub fn new(name: &str) -> Result<Self> {
        let root = Path::new(HERE).join("target/projects").join(name);
        let project = Self { root };
        project.write("check-perf.toml", "")?;
        project.remove("baselines")?;
        project.remove(".perf-baseline.json")?;
        Ok(project)
    }

    /// A crate with one dependency, and one bench target named `counters`.
    pub fn with_bench(name: &str, dependency: &str, source: &str) -> Result<Self> {
        let project = Self::new(name)?;
        let manifest = format!(
            "[package]\nname = \"subject\"\nedition = \"2024\"\n[workspace]\n\
             [[bench]]\nname = \"counters\"\nharness = false\n\
             [dev-dependencies]\n{dependency}\n"
        );
        project.write("Cargo.toml", &manifest)?;
        project.write("benches/counters.rs", source)?;
        Ok(project)
    }

    /// A crate whose suite is the value of the block `suite`.
    pub fn with_suite(name: &str, suite: &str) -> Result<Self> {
        Self::with_bench(name, &library(&["harness"]), &self::suite(suite))
    }

    /// Leaves a file alone if it has this content, so that Cargo does not rebuild.
    pub fn write(&self, path: &str, content: &str) -> io::Result<()> {
        let path = self.root.join(path);
        if fs::read(&path).is_ok_and(|old| old == content.as_bytes()) {
            return Ok(());
        }
        fs::create_dir_all(path.with_file_name(""))?;
        fs::write(path, content)
    }

    pub fn remove(&self, path: &str) -> io::Result<()> {
        match self.root.join(path) {
            path if path.is_dir() => fs::remove_dir_all(path),
            path if path.exists() => fs::remove_file(path),
            _ => Ok(()),
        }
    }

    /// The suite's executable in the newest build that counts steps.
    pub fn counting_build(&self) -> Result<PathBuf> {
        let (mut found, mut paths) = (Vec::new(), vec![self.root.join("target/check-perf")]);
        while let Some(path) = paths.pop() {
            let text = path.to_string_lossy();
            if path.is_dir() {
                for entry in path.read_dir()? {
                    paths.push(entry?.path());
                }
            } else if text.contains("/gate-work")
                && text.contains("/deps/counters-")
                && path.extension().is_none()
            {
                found.push((path.metadata()?.modified()?, path));
            }
        }
        Ok(found
            .into_iter()
            .max()
            .ok_or("the build that counts steps was not found")?
            .1)
    }

    /// `program` in the project, as from a user's shell: `cargo run` leaves no trace.
    pub fn command(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&self.root);
        for (name, _) in env::vars_os() {
            let text = name.to_string_lossy();
            if ["CI", "LD_LIBRARY_PATH", "CARGO", "CARGO_TARGET_DIR"].contains(&&*text)
                || text.starts_with("CARGO_PKG_")
                || text.starts_with("CARGO_MANIFEST_")
            {
                command.env_remove(name);
            }
        }
        command
    }
}
