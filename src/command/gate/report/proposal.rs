//! What the reports say of a proposal: that it was made, that it waits, and what it holds.

use anstyle::{AnsiColor, Style};
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::advice::{Advice, CommandLine, flags};
use super::phrase::extent;
use crate::command::base::display::{plain, plain_lines, quoted};
use crate::command::gate::verdict::proposal::Proposal;
use crate::command::gate::verdict::review::{Acceptor, Reason};

const HEADING: Style = AnsiColor::Yellow.on_default().bold();

/// What a failed check says of the proposal for its baseline.
#[derive(Debug, Serialize)]
#[serde(tag = "state", rename_all = "lowercase")]
pub enum Notice {
    /// The counts are the proposed ones.
    Waiting {
        #[serde(flatten)]
        summary: Summary,
        /// The command that accepts it.
        command: String,
        /// Whether every finding is about a scenario that the proposal changes.
        covers_findings: bool,
    },
    /// The counts have changed since it was made.
    Stale(Summary),
    /// Its file cannot be read.
    Damaged { error: String },
}

#[derive(Debug, Serialize)]
pub struct Summary {
    date: DateTime<Utc>,
    reason: Reason,
    proposed_by: Acceptor,
}

impl From<Proposal> for Summary {
    fn from(proposal: Proposal) -> Self {
        Self {
            date: proposal.date,
            reason: proposal.reason,
            proposed_by: proposal.proposed_by,
        }
    }
}

impl Notice {
    /// The steps that a report ends with.
    pub fn advice(&self) -> Vec<Advice> {
        let step = |text: &str, line: String| Advice::new(text, vec![line]);
        match self {
            Self::Waiting {
                summary,
                command,
                covers_findings,
            } => vec![
                step(
                    match covers_findings {
                        true => "A proposal of these counts waits, with this reason:",
                        false => "A proposal of some of these counts waits, with this reason:",
                    },
                    quoted(summary.reason.as_str()),
                ),
                step("A person accepts the proposal with:", command.clone()),
            ],
            Self::Stale(summary) => vec![step(
                "A proposal waits, but it is stale: it holds other counts than these. `check-perf propose` replaces it. Its reason was:",
                quoted(summary.reason.as_str()),
            )],
            Self::Damaged { error } => vec![step(
                "A proposal waits, but it is damaged:",
                plain(error).into_owned(),
            )],
        }
    }
}

/// The command that accepts the proposal which was made, or found, by `call`.
pub fn accept_command(call: &CommandLine) -> String {
    let flags = flags("--baseline", &call.baseline) + &flags("--from", &call.from);
    format!("{} accept{flags}", call.program)
}

/// A proposal as `accept` shows it, before it measures.
pub fn render(proposal: &Proposal) -> String {
    let mut text = format!(
        "{HEADING}proposal{HEADING:#}: {} of {}, on {}\nProposed by {}\n",
        extent(proposal.scenarios.len(), proposal.build.as_ref()),
        plain(&proposal.baseline),
        proposal.date.format("%Y-%m-%d %H:%M UTC"),
        plain(&proposal.proposed_by.to_string()),
    );
    let flags = flags("--only", &proposal.only) + &flags("--base", &proposal.base);
    if !flags.is_empty() {
        text += &format!("Measured with{flags}\n");
    }
    // The bar keeps a reason's lines from passing for ours.
    for line in plain_lines(proposal.reason.as_str()).lines() {
        text += &format!("  | {line}\n");
    }
    text + "\n"
}

/// What `propose` prints when it has kept a proposal.
pub fn kept(preview: &str, extent: &str, replaced: bool, command: &str) -> String {
    format!(
        "{preview}\n{HEADING}proposed{HEADING:#}: {extent}{}. The gate stays red until a person runs:\n  {command}\n",
        match replaced {
            true => ", in place of the earlier proposal",
            false => "",
        },
    )
}

/// What `propose` prints when no count has changed.
pub fn unchanged(withdrew: bool) -> String {
    let earlier = match withdrew {
        true => " The earlier proposal is withdrawn.",
        false => "",
    };
    format!("Nothing to propose: the counts are the accepted ones.{earlier}\n")
}
