//! The strings in an unknown tool's input that could be paths or code.
//!
//! They are taken from the parser's events: a tree of a large input would take gigabytes.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::command::guard::model::invocation::ACCEPTING_COMMENT;
use crate::command::guard::model::patch;

/// More strings than this are not judged one by one; the call is refused.
const MOST: usize = 10_000;
/// No system opens a longer path.
const LONGEST_PATH: usize = 4096;

const CODE: [&str; 6] = ["command", "commands", "cmd", "code", "script", "args"];
const PROSE: [&str; 10] = [
    "body",
    "content",
    "description",
    "message",
    "name",
    "pattern",
    "prompt",
    "query",
    "text",
    "title",
];

#[derive(Default)]
pub struct Found {
    pub paths: Vec<String>,
    pub code: Vec<String>,
}

pub fn find(input: &str) -> Result<Found, serde_json::Error> {
    let mut found = Found::default();
    Under {
        key: "",
        found: &mut found,
    }
    .deserialize(&mut serde_json::Deserializer::from_str(input))?;
    Ok(found)
}

/// Takes the next value, which stands under `key`.
struct Under<'a> {
    key: &'a str,
    found: &'a mut Found,
}

impl<'de> DeserializeSeed<'de> for Under<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

macro_rules! skip {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Under<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    skip!(
        visit_unit(),
        visit_bool(bool),
        visit_u64(u64),
        visit_i64(i64),
        visit_f64(f64)
    );

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        let could_be_path = (1..=LONGEST_PATH).contains(&text.len()) && !text.contains('\n');
        // Posted on a pull request, that comment is a command.
        if CODE.contains(&self.key) || text.trim_start().starts_with(ACCEPTING_COMMENT) {
            self.found.code.push(text.to_owned());
        } else if PROSE.contains(&self.key) {
            return Ok(());
        } else if text.trim_start().starts_with("*** Begin Patch") {
            let files = patch::files(text).map_err(E::custom)?;
            let paths = files.iter().map(|file| file.path.display().to_string());
            self.found.paths.extend(paths);
        } else if could_be_path {
            self.found
                .paths
                .push(text.strip_prefix("file://").unwrap_or(text).to_owned());
        }
        if self.found.paths.len() + self.found.code.len() > MOST {
            return Err(E::custom(format!(
                "the tool's input has more than {MOST} strings"
            )));
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list
            .next_element_seed(Under {
                key: self.key,
                found: self.found,
            })?
            .is_some()
        {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(key) = object.next_key::<String>()? {
            object.next_value_seed(Under {
                key: &key,
                found: self.found,
            })?;
        }
        Ok(())
    }
}
