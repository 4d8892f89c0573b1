//! The gate's verdict, read from its JSON report, and what the agent and the person are told of it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::command::base::display::{counted, plain, plain_lines, shell_word};
use crate::command::guard::wording::{code, shortened};

/// How many findings are listed.
const LISTED: usize = 20;
/// How much of one finding, and of an error, is kept, in bytes.
const LONGEST_FINDING: usize = 300;
const LONGEST_ERROR: usize = 3000;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Pass,
    Fail {
        count: usize,
        /// The first findings, one a line.
        findings: String,
        proposal: Option<Proposal>,
        /// The commit that the check was made against, if a plain check would miss a finding.
        base: Option<String>,
    },
    /// The gate said that it could not check, as after a failed build.
    Error {
        /// It holds what a build printed, which may be a secret, so it is not stored.
        #[serde(skip)]
        message: String,
    },
    /// The gate said nothing: it did not start, was killed, or ran out of time.
    Unfinished {
        why: String,
    },
}

/// The fields of the gate's report that are needed here.
#[derive(Deserialize)]
struct Report {
    verdict: String,
    findings: Vec<Map<String, Value>>,
    proposal: Option<Proposal>,
    error: Option<String>,
}

/// What the report says of a proposal.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposal {
    state: String,
    reason: String,
    covers_findings: bool,
}

impl Verdict {
    /// From the gate's exit code, its report and the end of its standard error. It is a pass only
    /// if the first two both say so.
    pub fn of(exit: Option<i32>, report: &str, stderr: &str, base: Option<&str>) -> Self {
        match (exit, serde_json::from_str::<Report>(report)) {
            (Some(0), Ok(report)) if report.verdict == "pass" => Self::Pass,
            (Some(1), Ok(report)) if report.verdict == "fail" => Self::Fail {
                count: report.findings.len(),
                base: (base.filter(|_| report.findings.iter().any(needs_base)))
                    .map(|id| id.chars().take(12).collect()),
                findings: listed(report.findings),
                proposal: report.proposal,
            },
            (
                Some(2),
                Ok(Report {
                    error: Some(error), ..
                }),
            ) => {
                // Standard error ends with the same error, and has the compiler's words before it.
                let said = match stderr.contains(error.trim()) {
                    true => stderr.to_owned(),
                    false => shortened(&error, LONGEST_ERROR),
                };
                let lines = plain_lines(said.trim());
                Self::Error {
                    message: lines.lines().map(|line| format!("  | {line}\n")).collect(),
                }
            }
            (Some(exit), _) => Self::Unfinished {
                why: format!("it exited {exit} without a report"),
            },
            (None, _) => Self::Unfinished {
                why: "it was killed".to_owned(),
            },
        }
    }

    /// Whether it stands for as long as the tree does. A failure to check may have had a passing
    /// cause, such as the network.
    pub fn is_reusable(&self) -> bool {
        matches!(self, Self::Pass | Self::Fail { .. })
    }

    /// The text to send the agent back with, if there is anything that it can do.
    pub fn for_agent(&self) -> Option<String> {
        match self {
            Self::Pass | Self::Unfinished { .. } => None,
            Self::Fail {
                proposal: Some(proposal),
                ..
            } if proposal.covers_findings => None,
            Self::Fail {
                base: Some(base), ..
            } => Some(format!(
                "{}Run `check-perf --base {base}` for the whole report. Restore the suite and the \
                 reviews as they were in that commit. If their change is intended, tell the user \
                 why: only a person can accept it.",
                self.account()?
            )),
            Self::Fail { .. } => Some(format!(
                "{}Run `check-perf` for the whole report. If the change is not intended, fix it. \
                 If it is intended, run `check-perf propose --reason \"…\"`, and tell the user, \
                 who accepts it with `check-perf accept`. If the change is not yours, only say so.",
                self.account()?
            )),
            Self::Error { .. } => Some(format!(
                "{}Fix that if it comes from your change. Otherwise, tell the user that the counts were not checked.",
                self.account()?
            )),
        }
    }

    /// The text for the person when the agent stops. A pass is silent. `worktree` is where the
    /// gate ran, if not at the project's root.
    pub fn for_person(&self, worktree: Option<&Path>) -> Option<String> {
        let enter = worktree.map_or(String::new(), |folder| {
            format!("cd {} && ", shell_word(&plain(&folder.to_string_lossy())))
        });
        let next = match self {
            Self::Fail {
                base: Some(base), ..
            } => {
                format!("Run `{enter}check-perf --base {base}` to see more, and how to accept it.")
            }
            Self::Fail {
                proposal: Some(proposal),
                ..
            } if proposal.state == "waiting" => format!(
                "A proposal{} waits, with the reason {}. To accept it, run `{enter}check-perf accept` in your own terminal.",
                if proposal.covers_findings {
                    ""
                } else {
                    " for some of them"
                },
                code(&proposal.reason)
            ),
            _ => format!("Run `{enter}check-perf` to see more."),
        };
        Some(self.account()? + &next)
    }

    /// What is wrong, in whole lines.
    fn account(&self) -> Option<String> {
        const UNCHECKED: &str = "The gate could not run, so the counts were not checked";
        match self {
            Self::Pass => None,
            Self::Fail {
                count,
                findings,
                proposal,
                ..
            } => {
                let unusable = proposal
                    .iter()
                    .filter(|proposal| proposal.state != "waiting");
                let notes = unusable.map(|proposal| {
                    format!(
                        "The proposal is {}, and cannot be accepted.\n",
                        plain(&proposal.state)
                    )
                });
                Some(format!(
                    "The gate is red, with {}:\n{findings}{}",
                    counted(*count, "finding"),
                    notes.collect::<String>()
                ))
            }
            Self::Error { message } => Some(format!("{UNCHECKED}:\n{message}")),
            Self::Unfinished { why } => Some(format!("{UNCHECKED}: {why}.\n")),
        }
    }
}

fn needs_base(finding: &Map<String, Value>) -> bool {
    let kind = finding.get("kind").and_then(Value::as_str);
    matches!(kind, Some("suite-changed" | "unreviewed"))
}

fn listed(findings: Vec<Map<String, Value>>) -> String {
    let rest = findings.len().saturating_sub(LISTED);
    let lines = findings.into_iter().take(LISTED).map(line);
    lines
        .chain((rest > 0).then(|| format!("and {rest} more")))
        .map(|line| format!("  {}\n", plain(&shortened(&line, LONGEST_FINDING))))
        .collect()
}

/// A finding's names, and then its other fields, whichever its kind has.
fn line(mut finding: Map<String, Value>) -> String {
    let text = |value: Value| match value {
        Value::String(text) => text,
        other => other.to_string(),
    };
    if let Some(Value::Object(change)) = finding.shift_remove("suite")
        && !finding.contains_key("measured")
    {
        finding.extend(change);
    }
    let names = ["kind", "scenario", "counter"].map(|key| finding.shift_remove(key));
    let mut parts: Vec<String> = names.into_iter().flatten().map(text).collect();
    let fields: Vec<String> = finding
        .into_iter()
        .map(|(key, value)| format!("{key} {}", text(value)))
        .collect();
    parts.extend((!fields.is_empty()).then(|| fields.join(", ")));
    parts.join(": ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_exit_0_with_a_passing_report_is_a_pass() {
        let report = |verdict: &str| format!(r#"{{"verdict": "{verdict}", "findings": []}}"#);
        for exit in [None, Some(0), Some(1), Some(2), Some(101)] {
            for text in [report("pass"), report("fail"), String::new()] {
                let is_pass = exit == Some(0) && text == report("pass");
                let told = Verdict::of(exit, &text, "", None).for_person(None);
                assert_eq!(told.is_none(), is_pass, "{exit:?} {text}");
            }
        }
    }
}
