//! The little JSON that a suite writes, and reads back from itself. The library takes no
//! dependency for it, so that it adds next to nothing to a user's build.

use std::fmt::Display;

pub fn string(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            _ if character.is_control() => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}

/// An object, from keys and values that are already JSON.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, impl Display)>) -> String {
    let members: Vec<String> = members
        .into_iter()
        .map(|(key, value)| format!("{}:{value}", string(key)))
        .collect();
    format!("{{{}}}", members.join(","))
}

pub fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

/// Reads what [`string`] wrote at the start of `json`, and returns what follows too.
pub fn read_string(json: &str) -> Option<(String, &str)> {
    let (mut text, mut rest) = (String::new(), json.strip_prefix('"')?);
    loop {
        let (plain, marked) = rest.split_at(rest.find(['"', '\\'])?);
        text += plain;
        if let Some(after) = marked.strip_prefix('"') {
            return Some((text, after));
        } else if let Some(after) = marked.strip_prefix("\\u") {
            let (digits, after) = after.split_at_checked(4)?;
            text.push(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?);
            rest = after;
        } else {
            text += marked.get(1..2)?;
            rest = &marked[2..];
        }
    }
}

/// Reads an [`object`] of one or more integers at the start of `json`.
pub fn read_counters(json: &str) -> Option<Vec<(String, u64)>> {
    let (mut counters, mut rest) = (Vec::new(), json.strip_prefix('{')?);
    loop {
        let (name, after) = read_string(rest)?;
        let (value, after) = after.split_at(after.find([',', '}'])?);
        counters.push((name, value.strip_prefix(':')?.parse().ok()?));
        match after.strip_prefix(',') {
            Some(more) => rest = more,
            None => return Some(counters),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_counters_read_back_the_same_here_and_in_another_parser_but_not_when_cut() {
        let alphabet: Vec<char> = "\"\\u0,}:{\n\0\u{1b}\u{7f}\u{85}é🦀 a".chars().collect();
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let counters: Vec<(String, u64)> = (0..random.u8(1..5))
                .map(|index| {
                    let mut name = index.to_string();
                    name.extend((0..random.u8(..9)).map(|_| random.choice(&alphabet).unwrap()));
                    (name, random.u64(..))
                })
                .collect();
            let json = object(counters.iter().map(|(name, value)| (&**name, value)));
            assert!(!json.contains(char::is_control));
            assert_eq!(read_counters(&json).unwrap(), counters);
            let other: std::collections::BTreeMap<_, _> = serde_json::from_str(&json).unwrap();
            assert_eq!(Vec::from_iter(other), counters);
            for (cut, _) in json.char_indices() {
                assert_eq!(read_counters(&json[..cut]), None);
            }
        }
    }
}
