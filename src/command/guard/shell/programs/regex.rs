//! Rules out that a regular expression matches a text, where that is easy to see.

use crate::command::guard::shell::word::OPEN;

/// Whether `expression` may match `text`. False only if, for each alternative, `text` lacks a run
/// of plain letters that the alternative needs.
pub fn may_match(expression: &str, text: &str) -> bool {
    let is_intricate = expression.contains(['(', '[', '{']) || expression.contains("\\x");
    if is_intricate || expression.contains(OPEN) || text.contains(OPEN) {
        return true;
    }
    let text = text.to_lowercase();
    expression.to_lowercase().split(['|', '\n']).any(|branch| {
        let mut chars = branch.chars().peekable();
        let mut runs = String::new();
        while let Some(c) = chars.next() {
            let escaped = (c == '\\').then(|| chars.next()).flatten();
            let optional =
                matches!(chars.peek(), Some('*' | '?' | '\\')) && chars.clone().nth(1) != Some('.');
            runs.push(match escaped.unwrap_or(c) {
                '.' if escaped.is_some() && !optional => '.',
                c if c.is_alphanumeric() && escaped.is_none() && !optional => c,
                _ => ' ',
            });
        }
        runs.split(' ').all(|run| text.contains(run))
    })
}
