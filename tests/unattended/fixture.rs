//! A committed project beside a home folder of its own, with a client on `PATH`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::project::{BINARY, CHECKOUT, Project, Run};

pub const BASELINE: &str = ".perf-baseline.json";
pub const ACCEPTED: &str = "{\"draw\": 100}\n";

pub struct Fixture {
    pub project: Project,
    pub home: PathBuf,
}

impl Fixture {
    /// With the fake client, which `fake-client` describes.
    pub fn new() -> Self {
        let project = Project::new();
        project.write(BASELINE, ACCEPTED);
        project.write("CLAUDE.md", "Never use mv or rm.\n");
        project.write("src/lib.rs", "pub fn draw() {}\n");
        project.write(".gitignore", "/target\n");
        project.commit("Start");
        let fixture = Self::around(project);
        fixture.link(
            "claude",
            Path::new(CHECKOUT).join("tests/unattended/fake-client"),
        );
        fixture
    }

    /// With protected snapshots, and the worktree `.worktrees/a`, which git ignores.
    pub fn with_worktree() -> Self {
        let fixture = Self::new();
        let project = &fixture.project;
        project.write(".gitignore", "/.worktrees\n");
        project.write("snap/a.snap", "");
        fixture.settings("[guard]\nprotect = 'snap/*.snap'\n");
        project.git(&["worktree", "add", "--quiet", "--detach", ".worktrees/a"]);
        fixture
    }

    /// With no client.
    pub fn around(project: Project) -> Self {
        let home = project.root.with_file_name("home of mine");
        fs::create_dir_all(home.join("bin")).unwrap();
        let fixture = Self { project, home };
        fixture.link("git", which::which("git").unwrap());
        fixture
    }

    /// Puts `program` on `PATH` as `name`.
    pub fn link(&self, name: &str, program: impl AsRef<Path>) {
        let link = self.home.join("bin").join(name);
        if link.is_symlink() {
            fs::remove_file(&link).unwrap();
        }
        symlink(program, link).unwrap();
    }

    /// Writes a file, given by its path from the home folder.
    pub fn at_home(&self, path: &str, content: &str) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Commits a program. A shell writes it: had this process done so, a child that another test
    /// forks meanwhile could hold it open, and starting it would fail.
    pub fn script(&self, path: &str, lines: &str) {
        let mut writer = self.command("sh");
        writer.args([
            "-c",
            r#"mkdir -p "$(dirname "$0")" && cat >"$0" && chmod +x "$0""#,
            path,
        ]);
        Run::with_input(&mut writer, format!("#!/bin/sh\n{lines}\n")).exits(0);
        self.project.commit("Add a script");
    }

    pub fn settings(&self, table: &str) {
        self.project.write("check-perf.toml", table);
        self.project.commit("Add settings");
    }

    /// `program` in the project, with nothing of this process's environment.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.project.root)
            .env_clear()
            .env("HOME", &self.home)
            .env("PATH", format!("{}/bin:/usr/bin:/bin", self.home.display()))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .envs(["GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"].map(|name| (name, "test")))
            .envs(["GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"].map(|name| (name, "t@example.com")));
        command
    }

    pub fn guard(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.arg("guard").args(arguments);
        command
    }

    /// `guard run` with these flags, of the fake client doing `script`.
    pub fn night(&self, flags: &[&str], script: &str) -> Command {
        let mut command = self.guard(&["run"]);
        command.args(flags).args(["--", "claude", "-p", script]);
        command
    }

    pub fn unconfined(&self, script: &str) -> Run {
        Run::of(&mut self.night(&["--no-sandbox"], script))
    }

    pub fn confined(&self, script: &str) -> Run {
        Run::of(&mut self.night(&[], script))
    }
}
