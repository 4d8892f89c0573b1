//! Applies the operators of `${name…}`, such as `:-` and `%%`, to one value.

use super::template::{self, unquote};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::pattern::Pattern;
use crate::command::guard::shell::word::{OPEN, TOKEN, UNKNOWN};

/// The values that `${value OPERATOR operand}` may have. The operand is a template.
pub fn apply(
    value: &str,
    operator: &str,
    operand: &str,
    budget: &Budget,
) -> Result<Vec<String>, Error> {
    let (open, other) = (value.contains(OPEN), unquote(operand));
    budget.spend(value.len() + operand.len())?;
    Ok(match operator {
        "" | "?" | ":?" => vec![value.to_owned()],
        ":-" | ":=" if value.is_empty() => vec![other],
        ":-" | ":=" | "-" | "=" if open || value.is_empty() => vec![value.to_owned(), other],
        ":-" | ":=" | "-" | "=" => vec![value.to_owned()],
        ":+" | "+" => vec![String::new(), other],
        // A piece of a hash, as in `${id:0:7}`.
        ":" if value.chars().all(|c| c == TOKEN) => vec![String::new(), value.to_owned()],
        _ if open || operand.contains(OPEN) => vec![UNKNOWN.into()],
        "#" | "##" | "%" | "%%" => {
            budget.spend_each(value.len(), value.len().saturating_mul(operand.len()) / 8)?;
            let pattern = Pattern::new(&template::pattern(operand));
            // Whether `?` takes a byte or a letter depends on the locale.
            let doubt = (!pattern.is_exact() || !value.is_ascii()).then(|| UNKNOWN.into());
            doubt
                .into_iter()
                .chain([trim(value, operator, &pattern).to_owned()])
                .collect()
        }
        // Replacement has too many special cases to be certain of, so its result is only a guess.
        "/" | "//" => {
            let (from, to) = other.split_once('/').unwrap_or((&other, ""));
            let most = if operator == "/" { 1 } else { value.len() };
            budget.spend_each(most, to.len())?;
            vec![value.replacen(from, to, most), UNKNOWN.into()]
        }
        _ => vec![UNKNOWN.into()],
    })
}

/// `value` without the shortest or longest start (`#`, `##`) or end (`%`, `%%`) that matches.
fn trim<'v>(value: &'v str, operator: &str, pattern: &Pattern) -> &'v str {
    let ends = value.char_indices().map(|(at, _)| at).chain([value.len()]);
    let mut cuts = ends.map(|at| value.split_at(at));
    let kept = match operator {
        "#" => cuts.find(|cut| pattern.matches(cut.0)).map(|cut| cut.1),
        "##" => cuts.rfind(|cut| pattern.matches(cut.0)).map(|cut| cut.1),
        "%" => cuts.rfind(|cut| pattern.matches(cut.1)).map(|cut| cut.0),
        _ => cuts.find(|cut| pattern.matches(cut.1)).map(|cut| cut.0),
    };
    kept.unwrap_or(value)
}
