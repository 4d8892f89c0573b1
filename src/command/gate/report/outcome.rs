//! What a check or an update came to, as the plain data that every format shows.

use super::advice::Advice;
use super::causes::Explained;
pub use super::note::Note;
use super::proposal::Notice;
use super::time::Timed;
use crate::command::gate::verdict::build_settings::BuildChange;
use crate::command::gate::verdict::counters::Scenarios;
use crate::command::gate::verdict::delta::{Delta, Rename};
use crate::command::gate::verdict::environment::Drift;
use crate::command::gate::verdict::finding::{Detail, Finding};
use crate::command::gate::verdict::history::Record;
use crate::command::gate::verdict::suite_record::SuiteChange;

/// All that one run of the gate has to say.
#[derive(Debug)]
pub struct Report {
    /// Whether `--only`, `--shard` or `--without` was given.
    pub partial: bool,
    /// Whether `--all` was given, so that nothing is folded or left out.
    pub all: bool,
    pub outcome: Outcome,
}

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a run has one outcome")]
pub enum Outcome {
    /// A check, or an update that findings stopped.
    Compared(Comparison),
    Updated(Update),
    Error(String),
}

/// The result of comparing a measurement with a baseline, or with another measurement.
#[derive(Debug, Default)]
pub struct Comparison {
    pub sides: Sides,
    /// The baseline's path from the root.
    pub baseline: String,
    /// The baseline's path from the top of the repository, if GitHub Actions names that folder.
    pub baseline_in_repository: String,
    /// Every scenario that was looked at, sorted.
    pub scenarios: Vec<String>,
    pub measured: Scenarios,
    pub findings: Vec<Finding>,
    /// What `diff` could not compare. With any of these, the verdict is an error.
    pub failed: Vec<Failed>,
    /// The scenarios that vanished beside a new one with the same counts.
    pub renames: Vec<Rename>,
    /// With `--base`, what was accepted since that revision.
    pub accepted: Option<Accepted>,
    /// With `--explain`, the lines behind the largest changes.
    pub explained: Option<Explained>,
    /// With `--base` and another toolchain, the two parts of the change.
    pub split: Option<Split>,
    /// How the suite differs from the base's, if that is a finding.
    pub suite_diff: String,
    pub total: Option<Total>,
    pub time: Timed,
    pub drift: Vec<Drift>,
    pub notes: Vec<Note>,
    pub is_refused_update: bool,
    pub next: Vec<Advice>,
    /// The proposal that waits, if the check failed and one does.
    pub proposal: Option<Notice>,
}

/// How the counts differ from those that were accepted at the last tag.
#[derive(Debug)]
pub struct Total {
    pub tag: String,
    pub findings: Vec<Finding>,
}

/// A change, divided by measuring the base with today's toolchain.
#[derive(Debug, serde::Serialize)]
pub struct Split {
    pub base: String,
    pub toolchain: Vec<Delta>,
    pub code: Vec<Delta>,
}

impl Split {
    /// Whether the two parts say all that `finding` does.
    pub fn covers(&self, finding: &Finding) -> bool {
        let mut changes = self.toolchain.iter().chain(&self.code);
        finding.counter.is_some()
            && finding.detail == Detail::None {}
            && changes.any(|own| Some(&own.scenario) == finding.scenario.as_ref())
    }
}

/// A scenario that failed on one side.
#[derive(Debug, serde::Serialize)]
pub struct Failed {
    pub scenario: String,
    pub side: String,
    pub cause: String,
}

/// What was accepted since an earlier revision.
#[derive(Debug)]
pub struct Accepted {
    /// The revision, as the user named it.
    pub base: String,
    /// The net change of each scenario.
    pub changes: Vec<Delta>,
    /// The net change of the build's settings.
    pub build: Option<BuildChange>,
    /// Oldest first.
    pub reviews: Vec<Record>,
}

impl Accepted {
    pub fn has_new_suite(&self) -> bool {
        self.reviews.iter().any(|own| !own.suite.is_empty())
    }
}

/// What the two counts of a finding are, which decides the words for them.
#[derive(Debug, Default)]
pub enum Sides {
    /// The baseline's, and the one that was measured.
    #[default]
    Gate,
    /// The baseline's, before and after it was updated.
    Accepted,
    /// Those of two measurements, by the names that the user gave them.
    Between { before: String, after: String },
}

/// What an update wrote.
#[derive(Debug, Default)]
pub struct Update {
    pub baseline: String,
    pub measured: Scenarios,
    /// What the new review accepts.
    pub changes: Vec<Delta>,
    pub build: Option<BuildChange>,
    pub suite: Vec<SuiteChange>,
    /// What is put right in the baseline file alone, since the reviews already hold it.
    pub repairs: Vec<Delta>,
    pub review: Option<String>,
    pub restored: Vec<String>,
    pub wrote_baseline: bool,
    /// The commit in which all that was pushed, if it was.
    pub pushed: Option<String>,
    pub notes: Vec<Note>,
}

impl Update {
    /// The paths of its files.
    pub fn written(&self) -> impl Iterator<Item = &str> {
        let baseline = self.wrote_baseline.then_some(&self.baseline);
        self.review
            .iter()
            .chain(baseline)
            .chain(&self.restored)
            .map(String::as_str)
    }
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
            Outcome::Compared(comparison) if !comparison.failed.is_empty() => Verdict::Error,
            Outcome::Compared(comparison) if comparison.findings.is_empty() => Verdict::Pass,
            Outcome::Compared(_) => Verdict::Fail,
            Outcome::Updated(_) => Verdict::Pass,
            Outcome::Error(_) => Verdict::Error,
        }
    }
}
