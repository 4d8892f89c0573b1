//! Turns a template into words: puts in the values of its expansions, splits it at white space,
//! and matches its wildcards against the files.

use super::glob;
use super::template::{self, append, bare_from, characters, unquote};
use crate::command::guard::shell::budget::Budget;
use crate::command::guard::shell::error::Error;
use crate::command::guard::shell::word::{self, OPEN, UNKNOWN, Values, Word};

/// Past this many combinations of values, the rest of a word counts as unknown.
const COMBINATIONS: usize = 4096;
/// What keeps its meaning in the value of an expansion that has no quotes around it.
const GLOB_CHARACTERS: &str = "/*?[]!^-:=. \t\n";
/// The template for any number of words that are not known.
const ANY_WORDS: &str = "\0 \0";

/// A variable or a substitution within a word.
pub struct Expansion {
    /// The templates that it may become.
    choices: Vec<String>,
    /// Whether it gives several arguments even in quotes, as `"$@"` does.
    pub is_list: bool,
}

impl Expansion {
    pub fn new(values: &[String], quoted: bool, is_list: bool) -> Self {
        let choice = |value: &String| match quoted {
            true => format!("\"{}", template::quote(value)),
            false => template::escape(value, GLOB_CHARACTERS),
        };
        let mut choices: Vec<String> = values.iter().map(choice).collect();
        if !quoted && values.iter().any(|value| value.contains(UNKNOWN)) {
            choices.push(ANY_WORDS.into());
        }
        Self { choices, is_list }
    }
}

/// Lets each expansion that a brace follows be anything. bash expands braces before it reads `$`,
/// so they can lengthen a name: `$a{b,c}` is `$ab $ac`.
pub fn allow_for_braces(template: &str, expansions: &mut [Expansion]) -> Result<(), Error> {
    let mut previous = (' ', true);
    for found in characters(template) {
        if previous == ('$', false) && matches!(found, (',' | '}', true)) {
            return Err(Error::Syntax("braces build an expansion from a lone `$`"));
        }
        previous = found;
    }
    let mut rest = template;
    while let Some((_, index, after)) = next_mark(rest) {
        if let (Some(expansion), Some('{' | ',' | '}')) =
            (expansions.get_mut(index), after.chars().next())
        {
            expansion.choices.push(ANY_WORDS.into());
        }
        rest = after;
    }
    Ok(())
}

/// The text before the first mark of an expansion, that expansion's index, and the text after it.
fn next_mark(template: &str) -> Option<(&str, usize, &str)> {
    let (at, _) = bare_from(template, 0).find(|(_, c)| *c == '$')?;
    let (index, after) = template[at + 1..].split_once('$')?;
    Some((&template[..at], index.parse().ok()?, after))
}

/// `template` with its marks replaced by every combination of the values of `expansions`.
pub fn fill(
    template: &str,
    expansions: &[Expansion],
    budget: &Budget,
) -> Result<Vec<String>, Error> {
    let (mut filled, mut rest) = (vec![String::new()], template);
    while let Some((before, index, after)) = next_mark(rest) {
        append(&mut filled, &[before], budget)?;
        match expansions.get(index).map(|expansion| &expansion.choices) {
            Some(all) if filled.len() == 1 || filled.len() * all.len() <= COMBINATIONS => {
                append(&mut filled, all, budget)?
            }
            _ => append(&mut filled, &[ANY_WORDS], budget)?,
        }
        rest = after;
    }
    append(&mut filled, &[rest], budget)?;
    Ok(filled)
}

/// The words that the templates in `filled` may become, in any of `folders`. A word that is
/// certain may become several. One that is not stays a single word with many values.
pub fn split(
    typed: &str,
    filled: &[String],
    is_list: bool,
    folders: &Values,
    budget: &Budget,
) -> Result<Vec<Word>, Error> {
    let certain = !is_list && filled.len() == 1 && !filled[0].contains(OPEN);
    let (mut words, mut values, mut spreads) = (Vec::new(), Vec::new(), is_list);
    for template in filled {
        let fields = template::fields(template);
        spreads |= !certain && fields.len() != 1;
        for field in fields {
            budget.spend(typed.len().min(field.len()))?;
            if glob::is_wild(&field) {
                for folder in folders.iter() {
                    let paths = glob::expand(&field, folder, budget)?;
                    spreads |= paths.len() > 1;
                    values.extend(paths);
                }
            } else {
                values.push(unquote(&field));
            }
            if certain {
                let values = word::distinct(values.drain(..));
                words.push(Word::new(
                    &unquote(&field),
                    values,
                    std::mem::take(&mut spreads),
                ));
            }
        }
    }
    if !values.is_empty() {
        budget.spend(typed.len())?;
        words.push(Word::new(typed, word::distinct(values), spreads));
    }
    Ok(words)
}
