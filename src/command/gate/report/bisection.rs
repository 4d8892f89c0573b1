//! What `check-perf bisect` found, for a person and as JSON. `schemas/bisect.schema.json` describes the JSON.

use anstyle::Style;
use serde::Serialize;
use serde_json::json;

use super::outcome::Comparison;
use super::{human, wording};
use crate::command::base::display::{counted, plain};
use crate::command::gate::revision::commit::abbreviated;
use crate::command::gate::verdict::document;

const BOLD: Style = Style::new().bold();

pub struct Bisection {
    pub scenario: String,
    /// The ids of the two ends.
    pub good: String,
    pub bad: String,
    /// How many commits come after `good`, up to `bad`.
    pub commits: usize,
    /// How many were built or tried, with the two ends.
    pub tried: usize,
    /// The commits that may be the first to differ, oldest first. Only the last could be measured.
    pub suspects: Vec<Suspect>,
    /// How the last suspect differs from `good`.
    pub change: Comparison,
}

#[derive(Serialize)]
pub struct Suspect {
    pub commit: String,
    pub subject: String,
    /// Why it could not be measured.
    pub not_measured: Option<String>,
}

impl Bisection {
    /// Whether the search came down to one commit.
    pub fn is_conclusive(&self) -> bool {
        self.suspects.len() == 1
    }

    pub fn human(&self) -> String {
        let (scenario, good) = (plain(&self.scenario), abbreviated(&self.good));
        let mut text = match self.suspects.len() {
            1 => format!("The first commit at which {scenario} differs from {good} is:\n"),
            several => format!(
                "The first commit at which {scenario} differs from {good} is one of these {several}. Only the last could be measured.\n"
            ),
        };
        for Suspect {
            commit, subject, ..
        } in &self.suspects
        {
            text += &format!(
                "  {BOLD}{}{BOLD:#} {}\n",
                abbreviated(commit),
                plain(subject)
            );
        }
        text += &format!("\n{}\n", human::findings(&self.change, true));
        for note in wording::notes(&self.change) {
            text += &format!("{BOLD}note{BOLD:#}: {}\n", note.text.plain());
        }
        text += &format!(
            "Searched {}, and tried {} with both ends.\n",
            counted(self.commits, "commit"),
            self.tried
        );
        if !self.change.next.is_empty() {
            text += &format!("\n{}", human::steps(&self.change.next));
        }
        text
    }

    pub fn json(&self) -> serde_json::Result<String> {
        document::render(&json!({
            "version": 1,
            "scenario": self.scenario,
            "good": self.good,
            "bad": self.bad,
            "commits": self.commits,
            "tried": self.tried,
            "suspects": self.suspects,
            "findings": self.change.findings,
            "notes": wording::notes(&self.change),
        }))
    }
}
