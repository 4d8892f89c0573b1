//! What `--list` prints. `schemas/list.schema.json` describes its JSON.

use crate::display::plain;
use crate::gate::document;

/// One name on each line.
pub fn lines(names: &[String]) -> String {
    names
        .iter()
        .map(|name| format!("{}\n", plain(name)))
        .collect()
}

pub fn json(names: &[String]) -> Result<String, serde_json::Error> {
    document::render(&serde_json::json!({"version": 1, "scenarios": names}))
}
