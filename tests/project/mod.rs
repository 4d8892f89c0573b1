//! A throwaway project, and the real command run in it.

// Each test binary uses its own share of this.
#![allow(dead_code)]

pub mod manual;
mod reports;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[allow(unused_imports)]
pub use reports::{UPDATE, assert_rose, findings};

pub const BINARY: &str = env!("CARGO_BIN_EXE_check-perf");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    _folder: Folder,
    pub root: PathBuf,
}

/// A temporary folder that is one test's until it is dropped.
///
/// The gate builds each root in a folder of its own. So tests take turns in a few roots, and the
/// library is built once for each of those, and not once for each test.
struct Folder {
    path: PathBuf,
    _lock: fs::File,
}

impl Folder {
    fn take() -> Self {
        let mut checkout = DefaultHasher::new();
        env!("CARGO_TARGET_TMPDIR").hash(&mut checkout);
        let all = std::env::temp_dir().join(format!("check-perf-{:x}", checkout.finish() as u32));
        fs::create_dir_all(&all).unwrap();
        let all = all.canonicalize().unwrap();
        let take = |number: u32| {
            let lock = fs::File::create(all.join(format!("{number}.lock"))).unwrap();
            lock.try_lock().ok()?;
            let path = all.join(number.to_string());
            if path.exists() {
                fs::remove_dir_all(&path).ok()?;
            }
            fs::create_dir(&path).unwrap();
            Some(Self { path, _lock: lock })
        };
        (0..).find_map(take).unwrap()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // The next test that takes the folder tries again.
        fs::remove_dir_all(&self.path).ok();
    }
}

impl Project {
    /// An empty folder, with a space in its path.
    pub fn new() -> Self {
        // Tests that run in the background, or under nohup, would hand the command ignored signals.
        #[cfg(unix)]
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
            // SAFETY: no test installs a handler that this could replace.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        let folder = Folder::take();
        let root = folder.path.join("my project");
        fs::create_dir(&root).unwrap();
        Self {
            _folder: folder,
            root,
        }
    }

    /// A crate whose suite is `Suite::new()`, then `scenarios`, then `.run()`.
    pub fn with_suite(scenarios: &str) -> Self {
        let project = Self::new();
        project.write("Cargo.toml", &manifest(&package_name()));
        project.write("src/lib.rs", "");
        project.write(".gitignore", "/target\nCargo.lock\n");
        project.set_suite(scenarios);
        project
    }

    pub fn set_suite(&self, scenarios: &str) {
        self.write("benches/counters.rs", &suite(scenarios));
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        // The file system's own clock is coarse enough for cargo to miss a quick edit.
        let file = fs::File::options().write(true).open(&path).unwrap();
        file.set_modified(std::time::SystemTime::now()).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// Every file with its content, but for git's, cargo's and the local state.
    pub fn files(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let (mut files, mut folders) = (Vec::new(), vec![self.root.clone()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                if [".git", "target", "Cargo.lock", ".check-perf"]
                    .iter()
                    .any(|name| path.ends_with(name))
                {
                } else if path.is_dir() {
                    folders.push(path);
                } else {
                    files.push((path.clone(), fs::read(path).unwrap()));
                }
            }
        }
        files.sort();
        files
    }

    /// `program` in the project, as a person at a desk would start it: not in CI, not by an agent.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        for (name, _) in std::env::vars_os() {
            let inherited = [
                "GIT_",
                "GITHUB_",
                "CLAUDE",
                "CODEX_",
                "COPILOT_",
                "CURSOR_",
                "GEMINI_",
                "AI_AGENT",
                "CHECK_PERF_",
                "CLICOLOR",
                "NEXTEST",
                "CARGO_PKG_",
                "RUST_BACKTRACE",
            ];
            if inherited
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .env_remove("CI")
            // One target folder for all, which outlives them.
            .env(
                "CARGO_TARGET_DIR",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("suites"),
            )
            .env("CARGO_NET_OFFLINE", "true")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_CONFIG_GLOBAL", self.root.with_file_name("gitconfig"))
            .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "test")))
            .envs(
                ["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "test@example.com")),
            );
        command
    }

    pub fn check_perf(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(arguments))
    }

    /// Runs git, which must succeed, and returns what it printed.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Run::of(self.command("git").args(arguments)).exits(0).stdout
    }

    /// Commits everything, in a repository that is made on first use.
    pub fn commit(&self, message: &str) {
        if !self.exists(".git") {
            self.git(&["init", "-q", "-b", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", message]);
    }
}

/// A name of the running test's own: packages that share a target folder must differ in it.
pub fn package_name() -> String {
    let test = std::thread::current().name().unwrap().replace("::", "-");
    format!("{}-{test}", env!("CARGO_CRATE_NAME"))
}

/// The manifest of a package with a suite.
pub fn manifest(name: &str) -> String {
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[lib]
name = "subject"

[[bench]]
name = "counters"
harness = false

[dependencies]
check-perf = {{ path = {CHECKOUT:?}, default-features = false }}

[dev-dependencies]
check-perf = {{ path = {CHECKOUT:?}, default-features = false, features = ["harness"] }}
"#
    )
}

/// The source of a suite.
pub fn suite(scenarios: &str) -> String {
    format!(
        "#![allow(unused)]
use std::hint::black_box;
use check_perf::{{CountingAllocator, Suite, count}};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::system();

fn main() -> std::process::ExitCode {{
    Suite::new()
{scenarios}
        .run()
}}
"
    )
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    /// `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::with_input(command, "")
    }

    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command
            .spawn()
            .unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            // A command may end without reading its input.
            scope.spawn(move || stdin.write_all(input).is_ok());
            child.wait_with_output().unwrap()
        });
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = self.stdout.contains(text) || self.stderr.contains(text);
        assert!(
            said,
            "{text:?} is not in:\n{}\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}:\n{}\n{}", self.stdout, self.stderr))
    }
}

/// Validates `instance` with Python's jsonschema, against the file `schemas/NAME.schema.json`.
pub fn validate(name: &str, instance: &serde_json::Value) -> Run {
    let script = "
import json, sys, jsonschema, referencing
load = lambda name: json.load(open(name))
others = referencing.Registry(retrieve=lambda name: referencing.Resource.from_contents(load(name)))
jsonschema.validate(json.load(sys.stdin), load(sys.argv[1] + '.schema.json'), registry=others)";
    let mut python = Command::new("python3");
    python.current_dir(Path::new(CHECKOUT).join("schemas"));
    Run::with_input(python.args(["-c", script, name]), instance.to_string())
}
