//! Ways to get counts out of a project's suite.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::project::{Project, Run};

/// The scenarios that the command measures. It exits 1, since there is no baseline.
#[track_caller]
pub fn measured(project: &Project, arguments: &[&str]) -> Value {
    let arguments = [&["--emit", "measured.json"], arguments].concat();
    project.check_perf(&arguments).exits(1);
    let measurement: Value = serde_json::from_str(&project.read("measured.json")).unwrap();
    measurement["scenarios"].clone()
}

/// The counters of one scenario with this body.
#[track_caller]
pub fn counters_of(body: &str) -> Value {
    let project = Project::with_suite(&format!(".scenario(\"it\", |s| {{ {body} }})"));
    measured(&project, &[])["it"].clone()
}

pub fn allocator(count: u64, reallocs: u64, frees: u64, bytes: u64, peak: u64) -> Value {
    json!({
        "alloc.count": count,
        "alloc.reallocs": reallocs,
        "alloc.frees": frees,
        "alloc.bytes": bytes,
        "alloc.peak_bytes": peak,
    })
}

pub fn with_source(source: &str) -> Project {
    let project = Project::with_suite("");
    project.write("benches/counters.rs", source);
    project
}

pub fn append(project: &Project, path: &str, text: &str) {
    project.write(path, &(project.read(path) + text));
}

/// A built suite, asked directly: for what the command does not show, and for many quick runs.
pub struct Executable(pub PathBuf);

impl Executable {
    #[track_caller]
    pub fn of(project: &Project) -> Self {
        Self::built_by(&mut project.command("cargo"))
    }

    #[track_caller]
    pub fn built_by(cargo: &mut Command) -> Self {
        cargo.args(["bench", "--no-run", "--bench", "counters"]);
        let run = Run::of(cargo.arg("--message-format=json-render-diagnostics")).exits(0);
        let messages = run
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap());
        let executables = |message: Value| message["executable"].as_str().map(PathBuf::from);
        Self(messages.filter_map(executables).next_back().unwrap())
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(Command::new(&self.0).args(arguments))
    }

    #[track_caller]
    pub fn ask(&self, request: &[&str]) -> Value {
        reply(&self.run(&[&["--check-perf=1"], request].concat()).exits(0))
    }

    /// The different sets of counters that a scenario gives in so many runs.
    #[track_caller]
    pub fn results(&self, scenario: &str, runs: usize) -> BTreeSet<String> {
        let counters = |_| self.ask(&["run", scenario])["counters"].to_string();
        (0..runs).map(counters).collect()
    }

    /// The counters of a scenario, which must be the same in so many runs.
    #[track_caller]
    pub fn exact(&self, scenario: &str, runs: usize) -> Value {
        let results = self.results(scenario, runs);
        assert_eq!(results.len(), 1, "{scenario} varies: {results:#?}");
        serde_json::from_str(results.first().unwrap()).unwrap()
    }
}

#[track_caller]
pub fn reply(run: &Run) -> Value {
    serde_json::from_str(run.stdout.rsplit_once("\n@check-perf ").unwrap().1).unwrap()
}
