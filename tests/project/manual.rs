//! The examples in the docs.

use std::path::Path;

use super::CHECKOUT;

/// The fenced blocks of one language on a page.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = std::fs::read_to_string(Path::new(CHECKOUT).join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let blocks: Vec<String> = fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .map(str::to_owned)
        .collect();
    assert!(!blocks.is_empty(), "{page} has no {language}");
    blocks
}

/// The calls of the command on a page.
pub fn calls(page: &str) -> Vec<String> {
    blocks(page, "sh")
        .concat()
        .lines()
        .filter(|line| line.starts_with("check-perf"))
        .map(str::to_owned)
        .collect()
}
