//! Sorts a command's arguments into flags, their values and operands, as getopt would.
//!
//! A program's flags are one string: `-n` and `--quiet` stand alone, `-k=` and `--key=` take a
//! value, `-i?` takes one only in the same word, and `-#` is a dash and a number.

use crate::command::guard::shell::word::{UNKNOWN, Word};

/// The flags that take the next word even if it starts with a dash: a pattern, or a branch for `gh`.
const TAKING_ANY_WORD: [&str; 4] = ["-e", "--regexp", "--branch", "--head"];

/// Where a program accepts flags.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Flags may follow operands, as GNU's programs allow.
    Mixed,
    /// The first operand ends the flags.
    FlagsFirst,
}

pub struct Flag<'w> {
    /// The flag with its dashes, written in full if it was abbreviated.
    pub name: String,
    /// Whether it was spelled as the list has it.
    pub listed: bool,
    pub word: &'w Word,
    pub value: Option<Word>,
}

#[derive(Default)]
pub struct Parsed<'w> {
    pub flags: Vec<Flag<'w>>,
    pub operands: Vec<&'w Word>,
    /// How many of the operands came before `--`, if it was there.
    pub separator: Option<usize>,
    /// The first word whose expansion could become a flag that cannot be told now.
    pub possible_flag: Option<&'w Word>,
}

impl<'w> Parsed<'w> {
    /// The flags that have one of `names`, in their order.
    pub fn named(&self, names: &[&str]) -> impl Iterator<Item = &Flag<'w>> {
        let flags = self.flags.iter();
        flags.filter(|flag| names.contains(&flag.name.as_str()))
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.named(names).next().is_some()
    }

    pub fn values(&self, names: &[&str]) -> impl Iterator<Item = &Word> {
        self.named(names).filter_map(|flag| flag.value.as_ref())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Attached,
    Value,
}

struct FlagList<'l>(Vec<(&'l str, Takes)>);

impl<'l> FlagList<'l> {
    fn new(list: &'l str) -> Self {
        let entries = list.split_ascii_whitespace().map(|entry| {
            match (entry.strip_suffix('='), entry.strip_suffix('?')) {
                (Some(name), _) => (name, Takes::Value),
                (_, Some(name)) => (name, Takes::Attached),
                _ => (entry, Takes::Nothing),
            }
        });
        Self(entries.collect())
    }

    fn exact(&self, name: &str) -> Option<Takes> {
        self.0
            .iter()
            .find(|entry| entry.0 == name)
            .map(|entry| entry.1)
    }

    /// The first flag that `start` abbreviates.
    fn completion(&self, start: &str) -> Option<(&'l str, Takes)> {
        self.0
            .iter()
            .copied()
            .find(|entry| start.len() > 2 && entry.0.starts_with(start))
    }
}

/// Sorts `arguments` by the flags in `list`. A flag that is not listed is taken to stand alone.
pub fn parse<'w>(arguments: &'w [Word], list: &str, order: Order) -> Parsed<'w> {
    let (mut parsed, mut rest) = (Parsed::default(), arguments.iter());
    let list = FlagList::new(list);
    while let Some(word) = rest.next() {
        if word.literal() == Some("--") {
            parsed.separator = Some(parsed.operands.len());
            break;
        }
        let dashed = word.may_start_with("-") && word.literal() != Some("-");
        let read = dashed.then(|| flags(word, &list)).flatten();
        let Some((flags, wants_value)) = read else {
            parsed.possible_flag = parsed.possible_flag.or(dashed.then_some(word));
            parsed.operands.push(word);
            match order {
                Order::Mixed => continue,
                Order::FlagsFirst => break,
            }
        };
        parsed.flags.extend(flags);
        if let (true, Some(flag)) = (wants_value, parsed.flags.last_mut()) {
            let value = rest.next();
            let takes_any = TAKING_ANY_WORD.contains(&&*flag.name);
            let doubtful = |value: &&Word| value.spreads || !takes_any && resembles_flag(value);
            parsed.possible_flag = parsed.possible_flag.or(value.filter(doubtful));
            flag.value = value.cloned();
        }
    }
    parsed.operands.extend(rest);
    parsed
}

/// Whether `value` may look like a flag. Some programs take such a word for one even where they
/// expect a value.
fn resembles_flag(value: &Word) -> bool {
    let is_number = |text: &str| {
        text.split(' ')
            .next()
            .is_some_and(|first| first.parse::<i64>().is_ok())
    };
    value.may_start_with("-")
        && !value
            .with_sample_numbers()
            .always(|text| text == "-" || is_number(text))
}

/// The flags in `word`, and whether the last takes the next word. None if they cannot be told.
fn flags<'w>(word: &'w Word, list: &FlagList) -> Option<(Vec<Flag<'w>>, bool)> {
    let (known, whole) = (word.prefix(), word.literal().is_some());
    if word.spreads || !known.starts_with('-') {
        return None;
    }
    let flag = |name: &str, listed, value_at: Option<usize>| Flag {
        name: name.to_owned(),
        listed,
        word,
        value: value_at.map(|at| word.map(|value| value[at..].to_owned())),
    };
    let is_number = |value: &str| value.len() > 1 && value[1..].bytes().all(|c| c.is_ascii_digit());
    if list.exact("-#").is_some() && word.with_sample_numbers().always(is_number) {
        return Some((vec![flag("-#", true, None)], false));
    }
    let (name, value_at) = known
        .split_once('=')
        .map_or((known, None), |(name, _)| (name, Some(name.len() + 1)));
    let exact = list.exact(name).filter(|_| name.len() > 2);
    if known.starts_with("--") || exact.is_some() {
        let found = exact.map(|takes| (name, takes)).or(list.completion(name));
        let (name, takes) = found.unwrap_or((name, Takes::Nothing));
        let wants_value = takes == Takes::Value && value_at.is_none();
        let flags = vec![flag(name, exact.is_some(), value_at)];
        return (whole || value_at.is_some()).then_some((flags, wants_value));
    }
    let mut flags = Vec::new();
    for (at, letter) in known.char_indices().skip(1) {
        let (name, end) = (format!("-{letter}"), at + letter.len_utf8());
        match list.exact(&name) {
            Some(takes @ (Takes::Value | Takes::Attached)) => {
                let filled = |value: &String| value[end..].contains(|c| c != UNKNOWN);
                let attached = word.values.iter().all(filled);
                flags.push(flag(&name, true, attached.then_some(end)));
                return (whole || attached).then_some((flags, takes == Takes::Value && !attached));
            }
            takes => flags.push(flag(&name, takes.is_some(), None)),
        }
    }
    whole.then_some((flags, false))
}
