//! The history for a terminal, newest first.

use anstyle::{AnsiColor, Style};

use crate::display::{plain, plain_lines};
use crate::gate::review::{Review, ReviewId};

const HEADING: Style = AnsiColor::Yellow.on_default();
const REASON: Style = Style::new().bold();

/// `reviews` is oldest first.
pub fn render(reviews: &[(ReviewId, Review)]) -> String {
    reviews
        .iter()
        .rev()
        .map(|(id, review)| one(id, review))
        .collect::<Vec<_>>()
        .join("\n")
}

fn one(id: &ReviewId, review: &Review) -> String {
    let date = review.date.format("%Y-%m-%d %H:%M UTC");
    let mut text = format!(
        "{HEADING}{date}  {id}{HEADING:#}\nAccepted by {}\n",
        plain(&review.accepted_by.to_string())
    );
    // The bar keeps a reason's lines from passing for ours.
    text.extend(
        plain_lines(review.reason.as_str())
            .lines()
            .map(|line| format!("  | {REASON}{line}{REASON:#}\n")),
    );
    for (name, change) in review.scenarios.iter() {
        text += &format!("  * {}\n", plain(name));
        text.extend(
            super::change::lines(change)
                .iter()
                .map(|line| format!("      - {}\n", plain(line))),
        );
    }
    text
}
