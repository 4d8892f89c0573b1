//! Learned bans: commands that failed, or were forced, in several sessions.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ban {
    pub command: String,
    pub until: DateTime<Utc>,
}
