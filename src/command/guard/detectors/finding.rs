//! What a detector reports, to the agent and in `guard report`.

use std::fmt;

use serde::Serialize;

use crate::command::guard::wording::code;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub detector: &'static str,
    pub severity: Severity,
    pub file: String,
    #[serde(flatten)]
    pub facts: Facts,
    pub message: String,
    #[serde(skip)]
    pub(super) advice: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Warning,
    Critical,
}

/// The figures behind a finding. In JSON they are fields of the finding itself.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Facts {
    Edits { session: String, edits: u32 },
    Length { length: usize, budget: usize },
    Lines { lines: Vec<usize> },
    Unread {},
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
