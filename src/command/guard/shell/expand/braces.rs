//! Brace expansion: `{a,b}` and `{1..3}`.

use super::template::{append, bare_from};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::{Error, deeper};

/// The templates that `template` stands for.
pub fn expand(template: &str, budget: &Budget) -> Result<Vec<String>, Error> {
    expand_at(template, 0, budget)
}

fn expand_at(template: &str, depth: usize, budget: &Budget) -> Result<Vec<String>, Error> {
    let (mut results, mut done, mut from) = (vec![String::new()], 0, 0);
    while let Some(open) = bare_from(template, from).find(|(_, c)| *c == '{') {
        from = open.0 + 1;
        let Some((commas, close)) = group(template, from, budget)? else {
            continue;
        };
        let mut choices = Vec::new();
        if commas.is_empty() {
            choices = sequence(&template[from..close], budget)?;
        } else {
            let starts = std::iter::once(from).chain(commas.iter().map(|comma| comma + 1));
            for (start, end) in starts.zip(commas.iter().chain([&close])) {
                choices.extend(expand_at(&template[start..*end], deeper(depth)?, budget)?);
            }
        }
        append(&mut results, &[&template[done..open.0]], budget)?;
        append(&mut results, &choices, budget)?;
        (done, from) = (close + 1, close + 1);
    }
    append(&mut results, &[&template[done..]], budget)?;
    Ok(results)
}

/// The commas and the end of the group whose content starts at `from`. As in bash, a `}` ends
/// it only after a comma or `..`.
fn group(
    template: &str,
    from: usize,
    budget: &Budget,
) -> Result<Option<(Vec<usize>, usize)>, Error> {
    let (mut commas, mut open, mut dots) = (Vec::new(), 0_usize, false);
    for (at, c) in bare_from(template, from) {
        match (c, open) {
            ('{', _) => open += 1,
            ('}', 1..) => open -= 1,
            (',', 0) => commas.push(at),
            ('.', 0) => dots |= template[at..].starts_with(".."),
            ('}', 0) if at == from => return Ok(None),
            ('}', 0) if dots || !commas.is_empty() => return Ok(Some((commas, at))),
            _ => {}
        }
    }
    budget.spend(template.len() - from)?;
    Ok(None)
}

/// The members of `first..last` or `first..last..step`. Other `content` keeps its braces.
fn sequence(content: &str, budget: &Budget) -> Result<Vec<String>, Error> {
    const ODD: Error =
        Error::Syntax("a `{x..y}` is not a range of numbers or of letters of one case");
    let (first, last, step) = match content.split("..").collect::<Vec<_>>()[..] {
        [first, last] => (first, last, Ok(1)),
        [first, last, step] => (first, last, step.parse().map(i32::unsigned_abs)),
        _ => ("", "", Ok(1)),
    };
    let letter = |text: &str| text.parse().ok().filter(char::is_ascii_alphabetic);
    let (from, to, letters) = match (first.parse(), last.parse(), letter(first), letter(last)) {
        (Ok(from), Ok(to), ..) => (from, to, false),
        (.., Some(from), Some(to)) if from.is_lowercase() == to.is_lowercase() => {
            (from as i64, to as i64, true)
        }
        (.., Some(_), Some(_)) => return Err(ODD),
        _ if content.contains(',') => return Err(ODD),
        _ => return Ok(vec![format!("{{{content}}}")]),
    };
    let step = i64::from(step.map_err(|_| ODD)?.max(1));
    let padded = |text: &str| text.len() > 1 && text.trim_start_matches('-').starts_with('0');
    let width = match padded(first) || padded(last) {
        true => first.len().max(last.len()).min(32),
        false => 0,
    };
    let span = to.checked_sub(from).ok_or(Error::TooLarge)?;
    let count = usize::try_from(span.unsigned_abs() / step.unsigned_abs());
    budget.spend_each(count.map_err(|_| Error::TooLarge)?, 32)?;
    let numbers = (0..=span.abs() / step).map(|index| from + index * step * span.signum());
    let texts = numbers.map(|number| match letters {
        true => char::from(number as u8).to_string(),
        false => format!("{number:0width$}"),
    });
    Ok(texts.collect())
}
