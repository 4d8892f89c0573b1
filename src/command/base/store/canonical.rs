//! Canonical JSON: sorted keys, no spaces, UTF-8.
//!
//! It is written straight from the parser's events. A tree of values would cost ten times the
//! memory for a large review, and would hide a duplicate key.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

/// The canonical form of a JSON text. A duplicate key is an error.
pub fn canonical(json: &str) -> Result<Vec<u8>, serde_json::Error> {
    let mut output = Vec::with_capacity(json.len());
    let mut parser = serde_json::Deserializer::from_str(json);
    Append(&mut output).deserialize(&mut parser)?;
    parser.end()?;
    Ok(output)
}

/// Borrowed from the input, unless it holds an escape.
#[derive(Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Appends the next value of the input.
struct Append<'a>(&'a mut Vec<u8>);

impl Append<'_> {
    fn scalar<E: de::Error>(self, value: impl Serialize) -> Result<(), E> {
        serde_json::to_writer(self.0, &value).map_err(E::custom)
    }

    /// Every member was followed by a comma; the last one's gives way to `bracket`.
    fn close(self, bracket: u8) {
        self.0.pop_if(|last| *last == b',');
        self.0.push(bracket);
    }
}

impl<'de> DeserializeSeed<'de> for Append<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Append<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.scalar(())
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.0.push(b'[');
        while items.next_element_seed(Append(self.0))?.is_some() {
            self.0.push(b',');
        }
        self.close(b']');
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.0.push(b'{');
        let first = self.0.len();
        let mut members = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            let start = self.0.len() - first;
            Append(self.0).scalar(&key)?;
            self.0.push(b':');
            map.next_value_seed(Append(self.0))?;
            self.0.push(b',');
            members.push((key, start..self.0.len() - first));
        }
        if !members.is_sorted_by(|a, b| a.0 < b.0) {
            members.sort_by(|a, b| a.0.cmp(&b.0));
            if let Some(pair) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return Err(de::Error::custom(format!("duplicate key {:?}", pair[0].0)));
            }
            let unsorted = self.0.split_off(first);
            for (_, range) in members {
                self.0.extend_from_slice(&unsorted[range]);
            }
        }
        self.close(b'}');
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn value(random: &mut fastrand::Rng, depth: u8) -> Value {
        let text = |random: &mut fastrand::Rng| -> String {
            let letters = ['a', 'b', ',', '"', '\n', 'é', '字', '😀'];
            (0..random.u8(..3))
                .map(|_| random.choice(letters).unwrap())
                .collect()
        };
        match random.u8(..if depth == 0 { 5 } else { 8 }) {
            0 => Value::Null,
            1 => json!(random.bool()),
            2 => json!(random.u64(..)),
            3 => json!(f64::from(random.i8(..)) / 2.0),
            4 => json!([text(random), random.i8(..0)]),
            5 => (0..random.u8(..4))
                .map(|_| value(random, depth - 1))
                .collect(),
            _ => (0..random.u8(..5))
                .map(|_| (text(random), value(random, depth - 1)))
                .collect(),
        }
    }

    #[test]
    fn it_equals_a_sorted_tree_written_without_spaces() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1_000 {
            let mut value = value(&mut random, 3);
            let written = canonical(&format!("{value:#}")).unwrap();
            value.sort_all_objects();
            assert_eq!(String::from_utf8(written).unwrap(), value.to_string());
        }
    }

    #[test]
    fn a_duplicate_key_is_an_error() {
        for json in [r#"{"a":1,"a":1}"#, r#"[{"a":1,"b":2,"\u0061":3}]"#] {
            let error = canonical(json).unwrap_err().to_string();
            assert!(error.contains(r#"duplicate key "a""#), "{error}");
        }
    }
}
