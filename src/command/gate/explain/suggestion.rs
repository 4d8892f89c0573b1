//! The scenarios near a mistyped name.

/// A sentence that offers the scenarios that `name` may have meant, or else some that exist.
pub fn suggest(name: &str, known: &[String]) -> String {
    const MOST: usize = 8;
    let known: Vec<&str> = known.iter().map(String::as_str).collect();
    let lower = name.to_lowercase();
    let mut near = known.clone();
    near.retain(|known| known.to_lowercase().contains(&lower));
    if near.is_empty() {
        near = similar::get_close_matches(name, &known, 3, 0.6);
    }
    let list = |names: &[&str]| {
        let shown: Vec<_> = names.iter().take(MOST).map(|n| format!("{n:?}")).collect();
        match names.len() - shown.len() {
            0 => shown.join(", "),
            more => format!("{} and {more} more", shown.join(", ")),
        }
    };
    match near.as_slice() {
        [] => format!("The suites have {}.", list(&known)),
        [_] => format!("Did you mean {}?", list(&near)),
        _ => format!("Did you mean one of {}?", list(&near)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_or_a_slip_finds_its_scenario_and_anything_else_lists_some() {
        let mut known = vec!["draw/scrolling".to_owned()];
        known.extend((0..9).map(|n| format!("p{n}")));
        assert_eq!(
            suggest("Scroll", &known),
            r#"Did you mean "draw/scrolling"?"#
        );
        assert_eq!(
            suggest("draw/scroling", &known),
            r#"Did you mean "draw/scrolling"?"#
        );
        assert!(suggest("zzz", &known).ends_with(r#""p5", "p6" and 2 more."#));
    }
}
