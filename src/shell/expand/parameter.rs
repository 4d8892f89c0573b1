//! What the operators of `${name…}` make of one value.

use super::super::Error;
use super::super::pattern::Pattern;
use super::super::system::Survey;
use super::super::word::UNKNOWN;
use super::{characters, unquote};

/// The values that `${value OPERATOR operand}` may have. The operand is a template.
pub fn apply(
    value: &str,
    operator: &str,
    operand: &str,
    survey: &Survey,
) -> Result<Vec<String>, Error> {
    let (open, other) = (value.contains(UNKNOWN), unquote(operand));
    survey.spend(value.len() + operand.len())?;
    Ok(match operator {
        "" | "?" | ":?" => vec![value.to_owned()],
        ":-" | ":=" if value.is_empty() => vec![other],
        ":-" | ":=" | "-" | "=" if open || value.is_empty() => vec![value.to_owned(), other],
        ":-" | ":=" | "-" | "=" => vec![value.to_owned()],
        ":+" | "+" => vec![String::new(), other],
        _ if open || operand.contains(UNKNOWN) => vec![UNKNOWN.into()],
        "#" | "##" | "%" | "%%" => {
            survey.spend_each(value.len(), value.len().saturating_mul(operand.len()) / 8)?;
            let pattern = pattern(operand);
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
            survey.spend_each(most, to.len())?;
            vec![value.replacen(from, to, most), UNKNOWN.into()]
        }
        _ => vec![UNKNOWN.into()],
    })
}

fn pattern(template: &str) -> Pattern {
    let mut pattern = String::new();
    for (c, bare) in characters(template).filter(|found| *found != ('"', true)) {
        pattern.extend((!bare).then_some('\\').into_iter().chain([c]));
    }
    Pattern::new(&pattern)
}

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
