//! The change that an update shows before it writes.

use similar::{ChangeTag, TextDiff};

use crate::display::quoted;
use crate::gate::accept::Plan;
use crate::gate::baseline::Baseline;
use crate::gate::counters::Counters;

/// Each scenario that the review accepts, against its heads; then each that is only put right
/// in the file. Scenarios are compared one by one, which keeps a large update linear.
pub fn render(plan: &Plan, file: Option<&Baseline>) -> String {
    let accepted = plan
        .changes
        .iter()
        .map(|(name, change)| scenario(name, change.before.as_ref(), change.after.as_ref()));
    let next = Baseline::scenarios(plan.baseline.as_ref().or(file));
    let repaired = (Baseline::scenarios(file).beside(next))
        .filter(|(name, old, new)| {
            file.is_some() && old != new && !plan.changes.contains_key(*name)
        })
        .map(|(name, old, new)| scenario(name, old, new));
    accepted.chain(repaired).collect()
}

fn scenario(name: &str, old: Option<&Counters>, new: Option<&Counters>) -> String {
    let text = |counters: Option<&Counters>| -> String {
        let Some(counters) = counters else {
            return String::new();
        };
        let lines = counters
            .iter()
            .map(|(counter, value)| format!("  {}: {value}\n", quoted(counter)));
        [format!("{}\n", quoted(name))]
            .into_iter()
            .chain(lines)
            .collect()
    };
    let (old, new) = (text(old), text(new));
    let sign = |tag| match tag {
        ChangeTag::Delete => "- ",
        ChangeTag::Insert => "+ ",
        ChangeTag::Equal => "  ",
    };
    TextDiff::from_lines(&old, &new)
        .iter_all_changes()
        .flat_map(|change| [sign(change.tag()), change.value()])
        .collect()
}

/// For a terminal.
pub fn coloured(diff: &str) -> String {
    let line = |line: &str| {
        let style = match line.as_bytes().first() {
            Some(b'+') => anstyle::AnsiColor::Green.on_default(),
            Some(b'-') => anstyle::AnsiColor::Red.on_default(),
            _ => anstyle::Style::new(),
        };
        format!("{style}{line}{style:#}\n")
    };
    diff.lines().map(line).collect()
}
