//! Puts the items that `xargs` or `find -exec` supplies into the words of the command that it runs.

use std::rc::Rc;

use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::word::{self, NUMBER, OPEN, TOKEN, UNKNOWN, Values, Word};

/// `words` with each of `items` in place of `marker`, and with all of them at the end if `appended`.
pub fn fill(
    words: &[Word],
    marker: Option<&str>,
    items: &Values,
    appended: bool,
    budget: &Budget,
) -> Result<Vec<Word>, Error> {
    let mut filled = Vec::new();
    for word in words {
        let Some(marker) = marker else {
            filled.push(word.clone());
            continue;
        };
        let mut values = Vec::new();
        for value in word.values.iter() {
            let count = value.matches(marker).count();
            for item in items.iter().filter(|_| count > 0) {
                budget.spend_each(count, item.len() + value.len())?;
                values.push(value.replace(marker, item));
            }
            // Where items are appended, the marker may have been cancelled.
            values.extend((count == 0 || appended).then(|| value.clone()));
            values.extend(with_hidden_marker(value, marker));
        }
        filled.push(Word::new(&word.text, word::distinct(values), word.spreads));
    }
    filled.extend(appended.then(|| Word::new("<piped words>", Rc::clone(items), true)));
    Ok(filled)
}

/// What `value` may become if its unknown parts hold `marker`, or the rest of it.
fn with_hidden_marker(value: &str, marker: &str) -> Option<String> {
    let first = marker.chars().next().filter(|_| value.contains(OPEN))?;
    let may_start =
        |c| [first, UNKNOWN, TOKEN].contains(&c) || c == NUMBER && first.is_ascii_digit();
    Some(format!("{}{UNKNOWN}", &value[..value.find(may_start)?]))
}
