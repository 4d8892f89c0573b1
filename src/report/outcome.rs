//! What a check or an update came to, as the plain data that every format shows.

use super::advice::Advice;
use super::proposal::Notice;
use crate::gate::environment::Drift;
use crate::gate::finding::Finding;

/// All that one run of the gate has to say.
#[derive(Debug)]
pub struct Report {
    /// Whether `--only` or `--shard` was given.
    pub partial: bool,
    pub outcome: Outcome,
}

#[derive(Debug)]
pub enum Outcome {
    /// A check, or an update that findings stopped.
    Compared(Comparison),
    Updated(Update),
    Error(String),
}

/// The result of comparing a measurement with a baseline.
#[derive(Debug)]
pub struct Comparison {
    /// The baseline's path from the root.
    pub baseline: String,
    /// The baseline's path from the top of the repository, if GitHub Actions names that folder.
    pub baseline_in_repository: String,
    /// Every scenario that was looked at, sorted.
    pub scenarios: Vec<String>,
    /// How many counters were measured.
    pub counters: usize,
    pub findings: Vec<Finding>,
    pub drift: Vec<Drift>,
    pub is_refused_update: bool,
    pub next: Vec<Advice>,
    /// The proposal that waits, if the check failed and one does.
    pub proposal: Option<Notice>,
}

/// What an update wrote.
#[derive(Debug, Default)]
pub struct Update {
    pub baseline: String,
    pub scenarios: Vec<String>,
    /// Lines that start with `+`, `-` or a space.
    pub diff: String,
    /// How many scenarios the new review holds.
    pub accepted: usize,
    pub review: Option<String>,
    pub restored: Vec<String>,
    pub wrote_baseline: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass = 0,
    Fail = 1,
    Error = 2,
}

impl Report {
    /// The one place that says "pass". Its number is the exit code.
    pub fn verdict(&self) -> Verdict {
        match &self.outcome {
            Outcome::Compared(comparison) if comparison.findings.is_empty() => Verdict::Pass,
            Outcome::Compared(_) => Verdict::Fail,
            Outcome::Updated(_) => Verdict::Pass,
            Outcome::Error(_) => Verdict::Error,
        }
    }
}
