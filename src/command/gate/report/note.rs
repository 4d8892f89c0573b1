//! A remark in a report.

use super::phrase::Phrase;

/// Something to know about a run that does not change its verdict. Every format of report shows it.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Note {
    /// A name in kebab-case, by which programs tell notes apart.
    pub kind: &'static str,
    /// Whole sentences.
    pub text: Phrase,
}

impl Note {
    pub fn new(kind: &'static str, text: impl Into<Phrase>) -> Self {
        Self {
            kind,
            text: text.into(),
        }
    }
}
