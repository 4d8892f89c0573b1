//! Reading the JSON of an event one field at a time, and the ways in which that can fail.
//!
//! Each release of a client adds fields, and some are very large. So a field is parsed only when
//! it is asked for.

use std::fmt;
use std::path::PathBuf;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::command::guard::model::patch;
use crate::command::guard::wording::code;

/// No event or tool's input has more fields.
const MOST_FIELDS: usize = 1_000;

#[derive(Debug, thiserror::Error)]
pub enum EventError {
    #[error("the event is empty")]
    Empty,
    #[error("the event is malformed: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("the event has no `{0}`")]
    Lacks(&'static str),
    #[error("the event {} carries a call, and is not known for {client}", code(.name))]
    UnknownName { name: String, client: &'static str },
    #[error("{} does not exist, and the client would edit any file whose path ends so", code(.0))]
    GuessedPath(PathBuf),
    #[error(transparent)]
    Patch(#[from] patch::Error),
    #[error("cannot find the current folder: {0}")]
    Folder(std::io::Error),
}

/// A JSON object whose values are still text. A field that is `null` counts as absent.
pub struct Object<'a>(Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Result<Self, EventError> {
        Ok(serde_json::from_str(text)?)
    }

    /// The JSON text of a field.
    pub fn raw(&self, key: &str) -> Option<&'a str> {
        let (_, value) = self.0.iter().find(|(own, _)| own == key)?;
        Some(value.get()).filter(|text| *text != "null")
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, EventError> {
        Ok(self.raw(key).map(serde_json::from_str).transpose()?)
    }

    /// The first of these fields that is there.
    pub fn first<T: DeserializeOwned>(&self, keys: &[&str]) -> Result<Option<T>, EventError> {
        let key = keys.iter().find(|key| self.has(key));
        key.map_or(Ok(None), |key| self.get(key))
    }

    /// Whether a field is `true`.
    pub fn is_set(&self, key: &str) -> bool {
        self.raw(key) == Some("true")
    }

    /// A field that is a string, or `None` if it is anything else.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).ok().flatten()
    }

    /// A field that is an object, or `None` if it is anything else.
    pub fn object(&self, key: &str) -> Option<Object<'a>> {
        Object::parse(self.raw(key)?).ok()
    }
}

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(Fields)
    }
}

struct Fields;

impl<'de> Visitor<'de> for Fields {
    type Value = Object<'de>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields: Vec<(String, &RawValue)> = Vec::new();
        while let Some((key, value)) = object.next_entry::<String, _>()? {
            // The client might act on the other one.
            if fields.iter().any(|(own, _)| *own == key) {
                return Err(de::Error::custom(format!("duplicate field {}", code(key))));
            } else if fields.len() == MOST_FIELDS {
                return Err(de::Error::custom(format!("more than {MOST_FIELDS} fields")));
            }
            fields.push((key, value));
        }
        Ok(Object(fields))
    }
}

/// Turns each escape of half a surrogate pair into one of U+FFFD.
///
/// A JavaScript string may hold such a half, and a Rust string may not. The client makes the same
/// replacement when it writes the text to a file or hands it to a program.
pub fn replace_lone_surrogates(json: &mut String) {
    let unit = |json: &str, at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix("\\u")?;
        u16::from_str_radix(digits, 16).ok()
    };
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| rest.find('\\')) {
        at += offset;
        at += match unit(json, at) {
            Some(0xd800..0xdc00) if matches!(unit(json, at + 6), Some(0xdc00..0xe000)) => 12,
            Some(0xd800..0xe000) => {
                json.replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_javascript_string_reads_as_it_would_be_written_to_a_file() {
        let mut random = fastrand::Rng::with_seed(7);
        let choices = [0xd83d, 0xde00, 0xdbff, 0xdc00, 0x5c, 0x75, 0x64, 0x38, 0xe9];
        for _ in 0..2000 {
            let units: Vec<u16> = (0..random.usize(..9))
                .map(|_| random.choice(choices).unwrap())
                .collect();
            let escaped = units
                .iter()
                .map(|unit| match char::from_u32((*unit).into()) {
                    Some('\\') => "\\\\".to_owned(),
                    Some(letter) => letter.to_string(),
                    None => format!("\\u{unit:04X}"),
                });
            let mut json = format!("\"{}\"", escaped.collect::<String>());
            replace_lone_surrogates(&mut json);
            let read: String = serde_json::from_str(&json).unwrap();
            assert_eq!(read, String::from_utf16_lossy(&units), "{json}");
        }
    }
}
