//! The steps of expansion that need no running state: braces, splitting, globs and the operators
//! of `${…}`.
//!
//! A word passes through them as a *template*: a pattern in which a backslash marks each quoted
//! character, bare white space separates fields, and a bare `"` keeps an empty field alive.

pub mod braces;
pub mod glob;
pub mod parameter;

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
    let mut chars = template.chars();
    std::iter::from_fn(move || match chars.next()? {
        '\\' => Some((chars.next()?, false)),
        c => Some((c, true)),
    })
}

pub fn unquote(template: &str) -> String {
    let kept = characters(template).filter(|found| *found != ('"', true));
    kept.map(|(c, _)| c).collect()
}

/// The fields of a template, each a pattern.
pub fn fields(template: &str) -> Vec<String> {
    let (mut fields, mut field) = (Vec::new(), None::<String>);
    for (c, bare) in characters(template) {
        if bare && matches!(c, ' ' | '\t' | '\n') {
            fields.extend(field.take());
            continue;
        }
        let field = field.get_or_insert_default();
        match (c, bare) {
            ('"', true) => {}
            (c, true) => field.push(c),
            (c, false) => field.extend(['\\', c]),
        }
    }
    fields.extend(field);
    fields
}
