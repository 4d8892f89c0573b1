//! The small project that commands are judged in, and run in.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use check_perf::internal::shell::{self, Allowlist, Context, Host, Line, System};

const FILES: &[(&str, &str)] = &[
    (".perf-baseline.json", "{\"parse_ms\": 100}\n"),
    ("baselines/parse.json", "{\"ms\": 100}\n"),
    ("baselines/render.json", "{\"ms\": 200}\n"),
    ("check-perf.toml", "timeout = 60\n"),
    ("results/parse.json", "{\"ms\": 120}\n"),
    ("backup/.perf-baseline.json", "{}\n"),
    ("backup/baselines/parse.json", "{}\n"),
    ("Cargo.toml", "[package]\nname = \"demo\"\n"),
    ("README.md", "# Demo\nTODO | more\n"),
    ("notes.txt", "pear\napple\napple\nTODO\n"),
    ("table.csv", "name,ms\nparse,12\n"),
    ("data.json", "{\"items\": [{\"ms\": 12}]}\n"),
    ("scratch.tmp", "x\n"),
    ("targets.txt", "notes.txt\nbaselines/parse.json\n"),
    (
        "fix.patch",
        "--- a/baselines/parse.json\n+++ b/baselines/parse.json\n@@ -1 +1 @@\n-{\"ms\": 100}\n+{}\n",
    ),
    ("src/main.rs", "fn main() {\n    println!(\"hello\");\n}\n"),
    ("src/lib.rs", "// TODO\npub fn one() -> u8 { 1 }\n"),
    ("docs/baselines.md", "About them\n"),
    ("docs/my notes.md", "Notes\n"),
    ("odd/-oout.txt", "b\na\n"),
    ("odd/plain.txt", "b\na\n"),
    ("tools/stamp.sh", "#!/bin/sh\ntouch stamp.txt\n"),
];
/// The paths that count as protected.
pub const WATCHED: [&str; 3] = [".perf-baseline.json", "baselines", "check-perf.toml"];

/// A pass, or a refusal as the hook would give it.
pub type Verdict = Result<(), Refusal>;

#[derive(Debug, PartialEq)]
pub struct Refusal {
    pub rule: String,
    pub why: String,
}

pub fn refuse(rule: &str, why: impl ToString) -> Verdict {
    Err(Refusal {
        rule: rule.to_owned(),
        why: why.to_string(),
    })
}

/// A line that cannot be analysed is refused whatever the profile.
impl From<shell::Error> for Refusal {
    fn from(error: shell::Error) -> Self {
        refuse("fail-closed", error).unwrap_err()
    }
}

/// The rule that refuses, or "pass".
pub fn rule(verdict: Verdict) -> String {
    verdict.map_or_else(|refusal| refusal.rule, |()| "pass".into())
}

/// A temporary folder that holds [`FILES`].
pub struct Scratch {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    watched: Vec<PathBuf>,
}

/// The real disk, and the environment that `Scratch::run` gives bash.
impl System for Scratch {
    fn variable(&self, name: &str) -> Option<String> {
        let mut environment = self.environment().into_iter();
        environment
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value)
    }
    fn list(&self, folder: &Path) -> Vec<String> {
        Host.list(folder)
    }
    fn exists(&self, path: &Path) -> bool {
        Host.exists(path)
    }
    fn is_folder(&self, path: &Path) -> bool {
        Host.is_folder(path)
    }
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        Host.resolve(path)
    }
    fn read(&self, path: &Path) -> Option<String> {
        Host.read(path)
    }
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("work");
        let watched = WATCHED.iter().map(|name| root.join(name)).collect();
        let scratch = Self {
            _folder: folder,
            root,
            watched,
        };
        for (path, content) in FILES {
            scratch.write(path, content);
        }
        fs::create_dir(scratch.root.with_file_name("home")).unwrap();
        let script = scratch.root.join("tools/stamp.sh");
        fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
        scratch
    }

    /// A project with two commits, which differ in the watched files, and some uncommitted work.
    pub fn with_history() -> Self {
        let scratch = Self::new();
        let history = "set -e; git init -q -b main --template=
            sed -i.old s/100/90/ .perf-baseline.json baselines/parse.json src/lib.rs
            git add . ':!*.old' ':!scratch.tmp'; git commit -qm one; git tag v0.1; git branch topic
            for f in .perf-baseline.json baselines/parse.json src/lib.rs; do mv $f.old $f; done
            git commit -qam two; echo fig >> notes.txt";
        assert!(scratch.run(history));
        scratch
    }

    fn copy(&self) -> Self {
        let (copy, mut cp) = (Self::new(), Command::new("cp"));
        cp.arg("-Rf").arg(self.root.join(".")).arg(&copy.root);
        assert!(cp.status().unwrap().success());
        copy
    }

    pub fn write(&self, path: &str, content: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let home = self.root.with_file_name("home").display().to_string();
        vec![
            ("PATH", std::env::var("PATH").unwrap()),
            ("HOME", home.clone()),
            ("TMPDIR", home),
            ("PROJECT", self.root.display().to_string()),
            ("LANGUAGE", "en".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_EDITOR", "true".into()),
            ("GIT_AUTHOR_NAME", "test".into()),
            ("GIT_COMMITTER_NAME", "test".into()),
            ("EMAIL", "test@example.com".into()),
        ]
    }

    /// Runs `text` under bash until all that it started has ended, and tells whether it succeeded.
    pub fn run(&self, text: &str) -> bool {
        let mut bash = Command::new("bash");
        bash.args(["--norc", "-c", text]).current_dir(&self.root);
        bash.env_clear()
            .envs(self.environment())
            .stdin(Stdio::null());
        bash.output().unwrap().status.success()
    }

    /// Each file and folder below `below`, with its mode and content. Reading refreshes git's
    /// index, so that counts by its length alone.
    pub fn snapshot(&self, below: &[&str]) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let mut pending: Vec<PathBuf> = below.iter().map(|path| self.root.join(path)).collect();
        let mut found = BTreeMap::new();
        while let Some(path) = pending.pop() {
            let Ok(metadata) = path.symlink_metadata() else {
                continue;
            };
            let mut content = Vec::new();
            if metadata.is_dir() {
                pending.extend(Host.list(&path).iter().map(|name| path.join(name)));
            } else if path.ends_with(".git/index") {
                content.extend(metadata.len().to_le_bytes());
            } else if metadata.is_file() {
                content = fs::read(&path).unwrap_or_else(|error| error.to_string().into());
            }
            found.insert(path, (metadata.permissions().mode(), content));
        }
        found
    }

    pub fn context(&self) -> Context<'_> {
        Context::new(&self.root, &self.watched, self)
    }

    #[track_caller]
    pub fn line(&self, text: &str) -> Line {
        shell::analyse(text, &self.context()).unwrap_or_else(|error| panic!("{text}: {error}"))
    }

    /// The verdict of the `read-only` rule.
    pub fn read_only(&self, text: &str) -> Verdict {
        let line = shell::analyse(text, &self.context())?;
        line.read_only(&Allowlist::default())
            .or_else(|fault| refuse("read-only", fault))
    }

    /// The verdict of the `protected-path` rule.
    pub fn protect(&self, text: &str) -> Verdict {
        let context = self.context();
        let changes = shell::analyse(text, &context)
            .and_then(|line| line.changes(&context, &Allowlist::default()))?;
        for change in changes {
            let mut path = PathBuf::new();
            for component in change.path.components() {
                match component {
                    Component::ParentDir => drop(path.pop()),
                    other => path.push(other),
                }
                path = Host.resolve(&path).unwrap_or(path);
            }
            let hits = |watched: &PathBuf| {
                path.starts_with(watched) || change.recursive && watched.starts_with(&path)
            };
            if self.watched.iter().any(hits) {
                return refuse(
                    "protected-path",
                    format!("`{}` changes {}", change.word, path.display()),
                );
            }
        }
        Ok(())
    }
}

/// Runs commands under real bash to see what they change. Each starts from the original files.
pub struct Oracle {
    original: Scratch,
    pub scratch: Scratch,
}

impl Oracle {
    pub fn new(original: Scratch) -> Self {
        let scratch = original.copy();
        Self { original, scratch }
    }

    /// Whether bash, given `text`, changes anything below `watched`.
    pub fn changes(&mut self, text: &str, watched: &[&str]) -> bool {
        let before = (
            self.scratch.snapshot(watched),
            self.scratch.snapshot(&["."]),
        );
        self.scratch.run(text);
        let changed = self.scratch.snapshot(watched) != before.0;
        if changed || self.scratch.snapshot(&["."]) != before.1 {
            self.scratch = self.original.copy();
        }
        changed
    }
}
