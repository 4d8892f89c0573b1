//! The name by which one review refers to another.

use std::fmt;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

/// A review's date and checksum. It comes from the content, so a renamed or copied file is the
/// same review, and branches need no counter in common.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ReviewId(String);

impl ReviewId {
    pub(super) fn new(date: DateTime<Utc>, checksum: &str) -> Self {
        Self(format!("{}-{checksum}", date.format("%Y%m%dT%H%M%SZ")))
    }
}

impl fmt::Display for ReviewId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
