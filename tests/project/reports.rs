//! What a project's reports and its baseline say.

use serde_json::Value;

use super::{Project, Run};

pub const UPDATE: [&str; 3] = ["--update", "--reason", "first"];

/// The findings of a JSON report, each as `KIND SCENARIO COUNTER`.
pub fn findings(run: &Run) -> Vec<String> {
    let words = |finding: &Value| {
        let words = ["kind", "scenario", "counter"].map(|key| finding[key].as_str());
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    };
    run.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(words)
        .collect()
}

/// Asserts that a JSON report has a regression of `counter` to more than `factor` times its baseline.
#[track_caller]
pub fn assert_rose(report: &Value, scenario: &str, counter: &str, factor: u64) {
    let is_it = |finding: &&Value| {
        finding["kind"] == "regression"
            && finding["scenario"] == scenario
            && finding["counter"] == counter
    };
    let finding = report["findings"].as_array().unwrap().iter().find(is_it);
    let finding =
        finding.unwrap_or_else(|| panic!("no regression of {scenario} {counter}: {report:#}"));
    let [before, after] = ["baseline", "measured"].map(|key| finding[key].as_u64().unwrap());
    assert!(after > before * factor, "{finding}");
}

impl Project {
    pub fn report(&self, arguments: &[&str]) -> Run {
        self.check_perf(&[arguments, &["--format", "json"]].concat())
    }

    /// Accepts the counts, and returns them by scenario.
    #[track_caller]
    pub fn accept(&self) -> Value {
        self.check_perf(&UPDATE).exits(0);
        self.counts()
    }

    /// The baseline's counts by scenario.
    pub fn counts(&self) -> Value {
        serde_json::from_str::<Value>(&self.read(".perf-baseline.json")).unwrap()["scenarios"]
            .take()
    }

    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{old:?} is not in {path}");
        self.write(path, &text.replace(old, new));
    }
}
