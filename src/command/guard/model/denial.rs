//! An entry of the `deny` setting: a command that the project forbids its agents.

use std::fmt;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::invocation::program_name;
use crate::command::guard::wording::code;

/// The most letters that a word such as `-rfv` has, if it is taken for short flags written
/// together. A longer one, such as `-delete`, is one flag.
const BUNDLE_LIMIT: usize = 4;

#[derive(Clone, Debug)]
pub struct Denial {
    /// The command as the settings spell it.
    pub text: String,
    /// The program's name, without its folder.
    pub program: String,
    /// The arguments that a command must have, among any others.
    pub arguments: Vec<String>,
    /// What the agent is told to do instead.
    pub why: Option<String>,
}

impl Denial {
    /// Fails for anything but one simple command, since such an entry would never match.
    fn new(text: &str, why: Option<String>) -> Result<Self, String> {
        let invalid = |cause: &str| format!("{} cannot be denied: {cause}", code(text));
        let words = shlex::split(text).unwrap_or_default();
        let Some((program, arguments)) = words.split_first() else {
            return Err(invalid("it is blank, or a quote is not closed"));
        };
        let is_syntax = |word: &String| {
            word.starts_with(['|', '&', '>', '<']) || word.ends_with([';', '&', '|'])
        };
        if words.iter().any(is_syntax) || program.contains('=') {
            return Err(invalid(
                "an entry is one program and its words, with no other shell",
            ));
        } else if words.iter().any(|word| word.contains('*')) {
            return Err(invalid(
                "an entry has no wildcards. It already matches with any further words",
            ));
        }
        Ok(Self {
            text: text.trim().to_owned(),
            program: program_name(program).to_owned(),
            arguments: arguments.to_vec(),
            why: why.filter(|why| !why.trim().is_empty()),
        })
    }

    /// Whether `word` names this entry's program, by any path.
    pub fn is_program(&self, word: &str) -> bool {
        program_name(word) == self.program
    }

    /// Whether `given` holds each of this entry's arguments, in any order.
    pub fn has_arguments(&self, given: &[&str]) -> bool {
        self.arguments.iter().all(|wanted| {
            let is_wanted = |word: &&str| {
                let flag = word.split_once('=').filter(|_| word.starts_with('-'));
                word == wanted || flag.is_some_and(|(name, _)| name == wanted)
            };
            let is_given = |letter: char| {
                let mut bundles = given.iter().filter_map(|word| short_flags(word));
                bundles.any(|letters| letters.contains(letter))
            };
            given.iter().any(is_wanted)
                || short_flags(wanted).is_some_and(|letters| letters.chars().all(is_given))
        })
    }
}

/// The letters of a word such as `-f` or `-rf`.
fn short_flags(word: &str) -> Option<&str> {
    word.strip_prefix('-').filter(|letters| {
        (1..=BUNDLE_LIMIT).contains(&letters.len())
            && letters.bytes().all(|letter| letter.is_ascii_alphabetic())
    })
}

impl<'de> Deserialize<'de> for Denial {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(TextOrTable)
    }
}

struct TextOrTable;

impl<'de> Visitor<'de> for TextOrTable {
    type Value = Denial;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a command, or a table with `command` and `why`")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Denial, E> {
        Denial::new(text, None).map_err(E::custom)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Denial, A::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Table {
            command: String,
            why: Option<String>,
        }

        let Table { command, why } = Table::deserialize(MapAccessDeserializer::new(map))?;
        Denial::new(&command, why).map_err(de::Error::custom)
    }
}
