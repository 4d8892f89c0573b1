//! Reports: one file for each format, over one plain description of what happened.

pub mod advice;
pub mod diff;
mod github;
mod human;
mod json;
mod junit;
pub mod log;
mod markdown;
mod wording;

use self::advice::Step;
use crate::gate::environment::Drift;
use crate::gate::finding::Finding;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal
    #[default]
    Human,
    /// For programs
    Json,
    /// For a pull request's comment or a job's summary
    Markdown,
    /// For CI systems that show test results
    Junit,
    /// GitHub Actions annotations
    Github,
}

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

#[derive(Debug)]
pub struct Comparison {
    /// The baseline's path from the root.
    pub baseline: String,
    /// The same from the repository's root, where GitHub Actions says where that is.
    pub baseline_in_repository: String,
    /// Every scenario that was looked at, sorted.
    pub scenarios: Vec<String>,
    /// How many counters were measured.
    pub counters: usize,
    pub findings: Vec<Finding>,
    pub drift: Vec<Drift>,
    pub is_refused_update: bool,
    pub next: Vec<Step>,
}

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

    /// What goes to standard output.
    pub fn render(&self, format: Format) -> Result<String, serde_json::Error> {
        Ok(match format {
            Format::Human => human::render(self),
            Format::Json => json::render(self)?,
            Format::Markdown => markdown::render(self),
            Format::Junit => junit::render(self),
            Format::Github => github::render(self),
        })
    }
}
