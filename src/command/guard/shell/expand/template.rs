//! The form that a word has while it is expanded.
//!
//! A *template* is text in which a backslash marks each quoted character. Of the other, *bare*
//! characters, white space separates fields, `"` keeps an empty field from vanishing, and `$3$`
//! marks the place of the word's expansion with index 3.

use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::Error;

/// `text` as a part of a template in which nothing is special.
pub fn quote(text: &str) -> String {
    escape(text, "/")
}

/// `text` as a part of a template in which only what is `active` keeps its meaning.
pub fn escape(text: &str, active: &str) -> String {
    let mut template = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_ascii_punctuation() || c.is_ascii_whitespace()) && !active.contains(c) {
            template.push('\\');
        }
        template.push(c);
    }
    template
}

/// The characters of a template, each with whether it is bare.
pub fn characters(template: &str) -> impl Iterator<Item = (char, bool)> {
    indexed(template).map(|(_, c, bare)| (c, bare))
}

/// The bare characters from the offset `from` on, with their offsets.
pub fn bare_from(template: &str, from: usize) -> impl Iterator<Item = (usize, char)> {
    let all = indexed(&template[from..]);
    all.filter_map(move |(at, c, bare)| bare.then_some((from + at, c)))
}

fn indexed(template: &str) -> impl Iterator<Item = (usize, char, bool)> {
    let mut chars = template.char_indices();
    std::iter::from_fn(move || match chars.next()? {
        (at, '\\') => Some((at, chars.next()?.1, false)),
        (at, c) => Some((at, c, true)),
    })
}

/// The template as a pattern: without the marks that keep a field from vanishing.
pub fn pattern(template: &str) -> String {
    let kept = characters(template).filter(|found| *found != ('"', true));
    kept.flat_map(|(c, bare)| (!bare).then_some('\\').into_iter().chain([c]))
        .collect()
}

/// The text that a template stands for.
pub fn unquote(template: &str) -> String {
    let kept = characters(template).filter(|found| *found != ('"', true));
    kept.map(|(c, _)| c).collect()
}

/// The fields of a template, each as a pattern.
pub fn fields(template: &str) -> Vec<String> {
    let blanks = bare_from(template, 0).filter(|(_, c)| matches!(c, ' ' | '\t' | '\n'));
    let (mut fields, mut start) = (Vec::new(), 0);
    for end in blanks.map(|(at, _)| at).chain([template.len()]) {
        fields.extend((start < end).then(|| pattern(&template[start..end])));
        start = end + 1;
    }
    fields
}

/// Replaces `templates` by each of them followed by each of `endings`.
pub fn append(
    templates: &mut Vec<String>,
    endings: &[impl AsRef<str>],
    budget: &Budget,
) -> Result<(), Error> {
    if let [only] = endings {
        budget.spend_each(templates.len(), only.as_ref().len())?;
        templates
            .iter_mut()
            .for_each(|template| *template += only.as_ref());
        return Ok(());
    }
    for start in std::mem::take(templates) {
        for ending in endings.iter().map(AsRef::as_ref) {
            budget.spend(start.len() + ending.len())?;
            templates.push([&start, ending].concat());
        }
    }
    Ok(())
}
