//! Puts into words what one review did to one scenario.

use crate::gate::counters::{Count, Counters};
use crate::gate::review::Change;
use crate::report::wording::{difference, number};

/// The counters that a change moved, each with its value before and after.
fn moved(change: &Change) -> impl Iterator<Item = (&str, Option<Count>, Option<Count>)> {
    static NONE: Counters = Counters::new();
    let (before, after) = (
        change.before.as_ref().unwrap_or(&NONE),
        change.after.as_ref().unwrap_or(&NONE),
    );
    before
        .beside(after)
        .filter(|(_, before, after)| before != after)
        .map(|(name, before, after)| (name, before.copied(), after.copied()))
}

/// What a change did to its scenario, one line of plain text for each thing.
pub fn lines(change: &Change) -> Vec<String> {
    let lines: Vec<String> = match (&change.before, &change.after, &change.retirement) {
        (_, None, Some(entry)) => vec![format!(
            "retired on {} by {}: {}",
            entry.date, entry.reviewer, entry.reason
        )],
        (_, None, None) => vec!["retired".into()],
        (None, Some(after), _) => after
            .iter()
            .map(|(name, value)| format!("{name}: {value} (new)"))
            .collect(),
        (Some(_), Some(_), _) => moved(change)
            .map(|(name, before, after)| {
                format!(
                    "{name}: {} -> {}{}",
                    number(before),
                    number(after),
                    difference(before, after)
                )
            })
            .collect(),
    };
    if lines.is_empty() {
        vec!["kept as it was, settling reviews that disagreed".into()]
    } else {
        lines
    }
}
