//! Counters by name, and scenarios by name.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// How the error for a repeated name starts.
pub const DUPLICATE: &str = "duplicate key";

/// One scenario's counters.
pub type Counters = ByName<Count>;
/// What a baseline or a measurement holds.
pub type Scenarios = ByName<Counters>;

/// A counter's value. It never passes through a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Count(pub u64);

/// A sorted map that refuses an empty or a repeated name when it is read, where a plain map
/// would let the last one win.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ByName<V>(pub BTreeMap<String, V>);

impl<V> ByName<V> {
    pub const fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Every name in either map, in order, with what each map holds for it.
    pub fn beside<'a, W>(
        &'a self,
        other: &'a ByName<W>,
    ) -> impl Iterator<Item = (&'a str, Option<&'a V>, Option<&'a W>)> {
        let (mut left, mut right) = (self.iter().peekable(), other.iter().peekable());
        std::iter::from_fn(move || {
            let order = match (left.peek(), right.peek()) {
                (Some(a), Some(b)) => a.0.cmp(b.0),
                (Some(_), None) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let (a, b) = (
                left.next_if(|_| order.is_le()),
                right.next_if(|_| order.is_ge()),
            );
            let name = a.map(|a| a.0).or(b.map(|b| b.0))?;
            Some((name.as_str(), a.map(|a| a.1), b.map(|b| b.1)))
        })
    }
}

impl<V> Default for ByName<V> {
    fn default() -> Self {
        Self::new()
    }
}

impl<V> Deref for ByName<V> {
    type Target = BTreeMap<String, V>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<V> DerefMut for ByName<V> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<K: Into<String>, V> FromIterator<(K, V)> for ByName<V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        Self(
            entries
                .into_iter()
                .map(|(name, value)| (name.into(), value))
                .collect(),
        )
    }
}

impl fmt::Display for Count {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Whole;

        impl Visitor<'_> for Whole {
            type Value = Count;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(formatter, "a whole number from 0 to {}", u64::MAX)
            }

            fn visit_u64<E>(self, value: u64) -> Result<Count, E> {
                Ok(Count(value))
            }
        }

        input.deserialize_u64(Whole)
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for ByName<V> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Unique<V>(PhantomData<V>);

        impl<'de, V: Deserialize<'de>> Visitor<'de> for Unique<V> {
            type Value = ByName<V>;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<ByName<V>, A::Error> {
                let mut entries = Vec::new();
                while let Some(name) = input.next_key::<String>()? {
                    if name.is_empty() {
                        return Err(de::Error::custom("a name is empty"));
                    }
                    let value = input
                        .next_value()
                        .map_err(|cause| de::Error::custom(format!("{name:?}: {cause}")))?;
                    entries.push((name, value));
                }
                // Files are sorted already, and a map is quickest to build in bulk.
                if !entries.is_sorted_by(|a, b| a.0 < b.0) {
                    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
                    if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                        return Err(de::Error::custom(format!("{DUPLICATE} {:?}", pair[0].0)));
                    }
                }
                Ok(ByName(BTreeMap::from_iter(entries)))
            }
        }

        input.deserialize_map(Unique(PhantomData))
    }
}
