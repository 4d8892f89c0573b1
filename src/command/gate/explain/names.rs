//! Functions' names, made short enough to read and to survive a move.

/// A function's name with its type or module alone, and without type arguments or closures:
/// `a::b::Stack<T>::push::{{closure}}` is `Stack::push`, and `<a::X as b::Y>::f` is `X::f`.
pub fn short(function: &str) -> String {
    match segments(function).as_slice() {
        [.., owner, name] => format!("{owner}::{name}"),
        [name] => (*name).to_owned(),
        [] => function.to_owned(),
    }
}

/// The short name without a module, so that it stays the same when the function moves.
pub fn portable(function: &str) -> String {
    let short = short(function);
    match short.split_once("::") {
        Some((module, name)) if !module.starts_with(char::is_uppercase) => name.to_owned(),
        _ => short,
    }
}

/// The plain names along a path. A segment in angle brackets stands for the type that it is about.
fn segments(path: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for segment in split_outside_brackets(path, "::") {
        match segment.strip_prefix('<').and_then(|s| s.strip_suffix('>')) {
            // After a name, and unless they hold `impl`, the brackets hold its type arguments.
            Some(about) if names.is_empty() || about.starts_with("impl ") => {
                let about = about.trim_start_matches("impl ");
                let owner = split_outside_brackets(about, " as ")[0];
                let owner = split_outside_brackets(owner, " for ")
                    .pop()
                    .unwrap_or(owner);
                names.extend(
                    segments(owner.trim_start_matches("&mut ").trim_start_matches('&')).pop(),
                );
            }
            Some(_) => {}
            None if segment.starts_with('{') => {}
            None => names.extend(segment.split('<').next()),
        }
    }
    names
}

/// Splits at each `separator` that no bracket encloses. There is always at least one part.
fn split_outside_brackets<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0_usize);
    for (at, character) in text.char_indices() {
        match character {
            '<' | '(' | '[' | '{' => depth += 1,
            '>' if text[..at].ends_with('-') => {}
            '>' | ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 && at >= start && text[at..].starts_with(separator) => {
                parts.push(&text[start..at]);
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_of_rusts_manglings_give_the_same_short_name() {
        for (function, expected) in [
            ("alloc::vec::Vec<T,A>::push", "Vec::push"),
            ("<alloc::vec::Vec<a::B>>::push", "Vec::push"),
            ("<a::Table as b::Widget<c::D>>::render", "Table::render"),
            (
                "<&a::Table as b::Widget>::render::{closure#0}",
                "Table::render",
            ),
            (
                "a::b::<impl c::Widget for &a::Table>::render",
                "Table::render",
            ),
            ("a::parse::{{closure}}::{{closure}}", "a::parse"),
            ("a::parse::<fn() -> b::C>", "a::parse"),
            ("core::ptr::drop_in_place<a::B<u8>>", "ptr::drop_in_place"),
            ("<[u8]>::to_vec", "[u8]::to_vec"),
            ("malloc", "malloc"),
            ("<unknown>", "unknown"),
        ] {
            assert_eq!(short(function), expected, "{function}");
        }
    }

    #[test]
    fn any_text_has_a_short_name() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces = [
            "<", ">", ":", "::", " as ", " for ", "impl ", "é", "A", "{", "-", "&",
        ];
        for _ in 0..2_000 {
            let pick = |_| pieces[random.usize(..pieces.len())];
            let function: String = (0..12).map(pick).collect();
            assert!(short(&function).len() <= function.len() + "::".len());
        }
    }
}
