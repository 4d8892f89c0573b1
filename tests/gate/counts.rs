//! Measurements written as `scenario.counter=value` words, for tests that need no suite.

use serde_json::{Value, json};

use crate::project::{BINARY, Project, Run};

pub const BASELINE: &str = ".perf-baseline.json";
pub const UPDATE: [&str; 3] = ["--update", "--reason", "a test"];

pub fn measurement(words: &str) -> Value {
    let mut scenarios = json!({});
    for word in words.split_whitespace() {
        let parts: Vec<&str> = word.split(['.', '=']).collect();
        scenarios[parts[0]][parts[1]] = parts[2].parse::<u64>().unwrap().into();
    }
    json!({"version": 1, "scenarios": scenarios})
}

pub fn today() -> String {
    chrono::Utc::now().date_naive().to_string()
}

pub fn entry(scenario: &str, date: &str) -> String {
    format!(
        "[[retired]]\nscenario = {scenario:?}\ndate = {date}\nreviewer = \"the team\"\nreason = \"It is gone.\"\n"
    )
}

impl Project {
    /// A project whose baseline and one review hold `words`.
    pub fn accepted(words: &str) -> Self {
        let project = Self::new();
        project.update(words, &[]).exits(0);
        project
    }

    pub fn feed(&self, measurement: &Value, flags: &[&str]) -> Run {
        Run::with_input(
            self.command(BINARY).args(["--from", "-"]).args(flags),
            measurement.to_string(),
        )
    }

    pub fn check(&self, words: &str, flags: &[&str]) -> Run {
        self.feed(&measurement(words), flags)
    }

    pub fn update(&self, words: &str, flags: &[&str]) -> Run {
        self.check(words, &[&UPDATE, flags].concat())
    }

    /// The findings of a check, each as `kind scenario counter`.
    #[track_caller]
    pub fn findings(&self, words: &str, flags: &[&str]) -> String {
        self.check(words, &[&["--format", "json"], flags].concat())
            .summary()
    }

    /// The paths of the default baseline's reviews.
    pub fn reviews(&self) -> Vec<String> {
        let folder = self.root.join("baselines/reviews");
        let reviews = self
            .files()
            .into_iter()
            .filter(|(path, _)| path.parent() == Some(&folder));
        reviews
            .map(|(path, _)| format!("baselines/reviews/{}", path.file_name().unwrap().display()))
            .collect()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub fn remove(&self, path: &str) {
        std::fs::remove_file(self.root.join(path)).unwrap();
    }

    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{old:?} is not in {text}");
        self.write(path, &text.replace(old, new));
    }

    /// Runs `action`, which must change no file.
    #[track_caller]
    pub fn untouched_by(&self, action: impl FnOnce(&Self) -> Run) -> Run {
        let before = self.files();
        let run = action(self);
        assert!(self.files() == before, "files changed: {run:?}");
        run
    }

    /// Runs a line of bash, in which `check-perf` is the command under test.
    pub fn bash(&self, line: &str) -> Run {
        let folder = std::path::Path::new(BINARY).parent().unwrap().to_path_buf();
        let inherited = std::env::var_os("PATH").unwrap();
        let path = std::env::join_paths(
            [folder]
                .into_iter()
                .chain(std::env::split_paths(&inherited)),
        )
        .unwrap();
        Run::of(self.command("bash").args(["-c", line]).env("PATH", path))
    }
}

impl Run {
    /// Of a JSON report, whose verdict and exit code must agree with its findings.
    #[track_caller]
    pub fn summary(&self) -> String {
        let report = self.json();
        let findings = report["findings"].as_array().unwrap();
        let (verdict, code) = if findings.is_empty() {
            ("pass", 0)
        } else {
            ("fail", 1)
        };
        assert_eq!(
            (report["verdict"].as_str(), self.code),
            (Some(verdict), Some(code)),
            "{report}"
        );
        let words = |finding: &Value| {
            let words: Vec<&str> = ["kind", "scenario", "counter"]
                .iter()
                .filter_map(|key| finding[key].as_str())
                .collect();
            words.join(" ")
        };
        findings.iter().map(words).collect::<Vec<_>>().join(", ")
    }

    /// The update that a report ends with, with a reason filled in.
    pub fn suggested_update(&self) -> String {
        self.stdout
            .lines()
            .last()
            .unwrap()
            .trim()
            .replace("\"...\"", "'as suggested'")
    }
}
