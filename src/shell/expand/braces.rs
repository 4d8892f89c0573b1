//! Brace expansion: `{a,b}` and `{1..3}`.

use super::super::system::Survey;
use super::super::{Error, deeper};

/// The templates that `template` stands for.
pub fn expand(template: &str, survey: &Survey) -> Result<Vec<String>, Error> {
    expand_at(template, 0, survey)
}

fn expand_at(template: &str, depth: usize, survey: &Survey) -> Result<Vec<String>, Error> {
    let (mut results, mut done, mut from) = (vec![String::new()], 0, 0);
    while let Some(open) = bare(template, from).find(|(_, c)| *c == b'{') {
        from = open.0 + 1;
        let Some((commas, close)) = group(template, from, survey)? else {
            continue;
        };
        let mut choices = Vec::new();
        if commas.is_empty() {
            choices = sequence(&template[from..close], survey)?;
        } else {
            let starts = std::iter::once(from).chain(commas.iter().map(|comma| comma + 1));
            for (start, end) in starts.zip(commas.iter().chain([&close])) {
                choices.extend(expand_at(&template[start..*end], deeper(depth)?, survey)?);
            }
        }
        let mut longer = Vec::new();
        for result in &results {
            for choice in &choices {
                longer.push([result, &template[done..open.0], choice].concat());
                survey.spend_on(&longer[longer.len() - 1..])?;
            }
        }
        (results, done, from) = (longer, close + 1, close + 1);
    }
    survey.spend_each(results.len(), template.len() - done)?;
    let ended = results.into_iter().map(|result| result + &template[done..]);
    Ok(ended.collect())
}

/// The bytes from `from` on that no backslash quotes, with their offsets.
fn bare(template: &str, from: usize) -> impl Iterator<Item = (usize, u8)> {
    let mut escaped = false;
    (from..)
        .zip(template[from..].bytes())
        .filter(move |(_, c)| {
            let is_bare = !escaped;
            escaped = is_bare && *c == b'\\';
            is_bare
        })
}

/// The commas and the end of the group whose content starts at `from`. As in bash, a `}` ends
/// it only after a comma or `..`.
fn group(
    template: &str,
    from: usize,
    survey: &Survey,
) -> Result<Option<(Vec<usize>, usize)>, Error> {
    let (mut commas, mut open, mut dots) = (Vec::new(), 0_usize, false);
    for (at, c) in bare(template, from) {
        match (c, open) {
            (b'{', _) => open += 1,
            (b'}', 1..) => open -= 1,
            (b',', 0) => commas.push(at),
            (b'.', 0) => dots |= template[at..].starts_with(".."),
            (b'}', 0) if at == from => return Ok(None),
            (b'}', 0) if dots || !commas.is_empty() => return Ok(Some((commas, at))),
            _ => {}
        }
    }
    survey.spend(template.len() - from)?;
    Ok(None)
}

fn sequence(content: &str, survey: &Survey) -> Result<Vec<String>, Error> {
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
    survey.spend_each(count.map_err(|_| Error::TooLarge)?, 32)?;
    let numbers = (0..=span.abs() / step).map(|index| from + index * step * span.signum());
    let texts = numbers.map(|number| match letters {
        true => char::from(number as u8).to_string(),
        false => format!("{number:0width$}"),
    });
    Ok(texts.collect())
}
