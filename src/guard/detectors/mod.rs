//! Detectors: signs of trouble that are told to the agent and the person, and never block.

pub mod fix_loop;
pub mod memory_drift;

use std::fmt;

use serde::Serialize;

use super::Project;
use super::wording::code;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub detector: &'static str,
    pub severity: Severity,
    pub file: String,
    #[serde(flatten)]
    pub facts: Facts,
    pub message: String,
    #[serde(skip)]
    advice: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Warning,
    Critical,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Facts {
    Edits { session: String, edits: u32 },
    Length { length: usize, budget: usize },
    Lines { lines: Vec<usize> },
    Unread {},
}

/// What is found after the session's edit number `edits` of `file`.
pub fn after_edit(
    project: &Project,
    session: Option<&str>,
    file: &str,
    edits: u32,
) -> Vec<Finding> {
    let looping =
        session.and_then(|session| fix_loop::find(&project.settings, session, file, edits));
    looping
        .into_iter()
        .chain(memory_drift::find(project, file))
        .collect()
}

impl Finding {
    pub fn for_agent(&self) -> String {
        format!("{self}. {}", self.advice)
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Warning => "warning",
            Severity::Critical => "critical",
        };
        write!(
            formatter,
            "{} {severity}: {} {}",
            self.detector,
            code(&self.file),
            self.message
        )
    }
}
