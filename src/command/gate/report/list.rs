//! What `--list` prints. `schemas/list.schema.json` describes its JSON.

use crate::command::base::display::{line_start, plain};
use crate::command::gate::verdict::document;

/// One name on each line.
pub fn lines(names: &[String]) -> String {
    names
        .iter()
        .map(|name| line_start(plain(name).into_owned()) + "\n")
        .collect()
}

pub fn json(names: &[String]) -> Result<String, serde_json::Error> {
    document::render(&serde_json::json!({"version": 1, "scenarios": names}))
}
