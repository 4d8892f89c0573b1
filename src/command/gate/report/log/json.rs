//! The history for programs. `schemas/log.schema.json` describes it.

use serde::Serialize;

use crate::command::gate::verdict::document::{self, Version};
use crate::command::gate::verdict::history::Record;

#[derive(Serialize)]
struct Json<'a> {
    version: Version<1>,
    baseline: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    base: Option<&'a str>,
    reviews: Vec<&'a Record>,
}

pub fn render(
    baseline: &str,
    base: Option<&str>,
    records: &[Record],
) -> Result<String, serde_json::Error> {
    document::render(&Json {
        version: Version::NEWEST,
        baseline,
        base,
        reviews: records.iter().rev().collect(),
    })
}
