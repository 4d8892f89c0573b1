//! Quoting an agent's words in the guard's messages and records, and finding one in a list.

use crate::command::base::display::plain;

/// Whether `word` is among those of `list`, which has a space between each and the next.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|own| own == word)
}

/// At most `limit` bytes of `text`, and a mark where it was cut.
pub fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let end = (0..=limit)
        .rfind(|end| text.is_char_boundary(*end))
        .unwrap_or(0);
    format!("{}…", &text[..end])
}

/// A word or path in backticks, on one short line. A backtick in it is escaped, so that what was
/// quoted can be told from the rest of a message, and be kept out of the journal.
pub fn code(text: impl AsRef<std::ffi::OsStr>) -> String {
    let text = shortened(&text.as_ref().to_string_lossy(), 200);
    format!("`{}`", plain(&text).replace('`', "\\x60"))
}

/// Each item as [`code`], with commas between.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| code(item.as_ref())).collect();
    if items.is_empty() {
        "none".to_owned()
    } else {
        items.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_stays_on_one_short_line() {
        assert_eq!(code("a\n\u{1b}[2J"), "`a\\n\\u{1b}[2J`");
        assert_eq!(shortened("aéb", 2), "a…");
        assert_eq!(shortened("aé", 3), "aé");
    }
}
