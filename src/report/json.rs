//! The report for programs. `schemas/report.schema.json` describes it.

use serde::Serialize;

use super::outcome::{Outcome, Report, Verdict};
use super::proposal::Notice;
use crate::gate::document::{self, Version};
use crate::gate::environment::Drift;
use crate::gate::finding::Finding;

#[derive(Serialize)]
struct Json<'a> {
    version: Version<1>,
    verdict: Verdict,
    partial: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    environment_changes: &'a [Drift],
    findings: &'a [Finding],
    #[serde(skip_serializing_if = "Option::is_none")]
    proposal: Option<&'a Notice>,
    /// The path of the review that an update wrote.
    #[serde(skip_serializing_if = "Option::is_none")]
    review: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

pub fn render(report: &Report) -> Result<String, serde_json::Error> {
    let bare = Json {
        version: Version::FIRST,
        verdict: report.verdict(),
        partial: report.partial,
        environment_changes: &[],
        findings: &[],
        proposal: None,
        review: None,
        error: None,
    };
    document::render(&match &report.outcome {
        Outcome::Compared(comparison) => Json {
            environment_changes: &comparison.drift,
            findings: &comparison.findings,
            proposal: comparison.proposal.as_ref(),
            ..bare
        },
        Outcome::Updated(update) => Json {
            review: update.review.as_deref(),
            ..bare
        },
        Outcome::Error(message) => Json {
            error: Some(message),
            ..bare
        },
    })
}
