//! The list of read-only programs: the built-in one, and what a project adds to it.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde::Deserialize;

const BUILT_IN: &str = include_str!("allowlist.toml");

/// How one program or subcommand may be called. `allowlist.toml` explains the fields.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    pub flags: String,
    pub operands: Option<usize>,
    pub words: String,
    pub listing: String,
    pub requires: String,
    pub bundles: Option<bool>,
    like: Option<String>,
}

/// The programs that only read. It is deserialised from a project's own entries.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(transparent)]
pub struct Allowlist(BTreeMap<String, Entry>);

impl Allowlist {
    /// The entry for `name`. A project's adds its flags to a built-in one, and keeps its limits
    /// unless it states others.
    pub(super) fn entry(&self, name: &str) -> Option<Rc<Entry>> {
        let Some(own) = self.0.get(name) else {
            return built_in(name);
        };
        let base = built_in(own.like.as_deref().unwrap_or(name)).unwrap_or_default();
        let or = |own: &String, base: &String| if own.is_empty() { base } else { own }.clone();
        Some(Rc::new(Entry {
            flags: format!("{} {}", base.flags, own.flags),
            operands: own.operands.or(base.operands),
            words: or(&own.words, &base.words),
            listing: or(&own.listing, &base.listing),
            requires: or(&own.requires, &base.requires),
            bundles: own.bundles.or(base.bundles),
            like: None,
        }))
    }

    pub(super) fn has_subcommands(&self, name: &str) -> bool {
        let start = format!("{name} ");
        let mut names = self.0.keys().map(String::as_str);
        names.any(|name| name.starts_with(&start))
            || SECTIONS.with(|sections| {
                let next = sections.range(start.as_str()..).next();
                next.is_some_and(|(name, _)| name.starts_with(&start))
            })
    }
}

thread_local! {
    /// Each entry's text by its name. A hook has a millisecond, so it parses only those it needs.
    static SECTIONS: BTreeMap<&'static str, &'static str> = sections().collect();
    static PARSED: RefCell<HashMap<&'static str, Option<Rc<Entry>>>> = RefCell::default();
}

fn sections() -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = BUILT_IN
        .split("\n[")
        .skip(1)
        .filter_map(|section| section.split_once('\n'));
    sections.filter_map(|(head, body)| {
        Some((head.trim_end().strip_suffix(']')?.trim_matches('"'), body))
    })
}

fn built_in(name: &str) -> Option<Rc<Entry>> {
    let (name, text) = SECTIONS.with(|sections| {
        sections
            .get_key_value(name)
            .map(|(name, text)| (*name, *text))
    })?;
    if let Some(entry) = PARSED.with_borrow(|parsed| parsed.get(name).cloned()) {
        return entry;
    }
    // An entry that does not parse is not on the list. A test holds that all do.
    let entry = toml::from_str(text).ok().and_then(|mut entry: Entry| {
        if let Some(model) = entry.like.take() {
            entry.flags = format!("{} {}", entry.flags, built_in(&model)?.flags);
        }
        Some(Rc::new(entry))
    });
    PARSED.with_borrow_mut(|parsed| parsed.insert(name, entry.clone()));
    entry
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_is_found_as_a_whole_parse_would_find_it() {
        let whole: BTreeMap<String, Entry> = toml::from_str(BUILT_IN).unwrap();
        assert_eq!(whole.len(), sections().count());
        for (name, entry) in whole {
            let found = built_in(&name).unwrap_or_else(|| panic!("{name}"));
            assert!(found.flags.starts_with(&entry.flags), "{name}");
            assert_eq!(found.operands, entry.operands, "{name}");
        }
    }
}
