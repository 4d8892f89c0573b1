//! Puts the items that `xargs` or `find -exec` supplies into the words of the command that it runs.

use std::rc::Rc;

use crate::shell::budget::Budget;
use crate::shell::error::Error;
use crate::shell::word::{self, Values, Word};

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
            values.extend((count == 0).then(|| value.clone()));
        }
        filled.push(Word::new(&word.text, word::distinct(values), word.spreads));
    }
    filled.extend(appended.then(|| Word::new("<piped words>", Rc::clone(items), true)));
    Ok(filled)
}
