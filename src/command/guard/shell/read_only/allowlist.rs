//! The list of read-only programs: the built-in one, and what a project adds to it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde::Deserialize;

pub const BUILT_IN: &str = include_str!("allowlist.toml");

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

    /// Whether some entry is for `name` followed by a subcommand.
    pub(super) fn has_subcommands(&self, name: &str) -> bool {
        let start = format!("{name} ");
        let own = self.0.keys().map(String::as_str);
        let mut names = own.chain(sections().map(|(name, _)| name));
        names.any(|name| name.starts_with(&start))
    }
}

/// Where an entry's name and its fields are in the text.
#[derive(Clone, Copy)]
struct Section {
    name: (usize, usize),
    fields: (usize, usize),
}

/// Where each built-in entry is. This is worked out at compile time, so that the hook parses only
/// the entries that it needs: parsing the whole list would take longer than a decision.
static SECTIONS: [Section; index::<0>().1] = index().0;

thread_local! {
    static PARSED: RefCell<BTreeMap<&'static str, Option<Rc<Entry>>>> = RefCell::default();
}

/// The last `N` sections, and how many there are. Each starts at a line `[name]` or `["name"]`.
const fn index<const N: usize>() -> ([Section; N], usize) {
    let text = BUILT_IN.as_bytes();
    let mut sections = [Section {
        name: (0, 0),
        fields: (0, 0),
    }; N];
    let (mut count, mut at, mut end) = (0, text.len(), text.len());
    while at > 1 {
        at -= 1;
        if text[at] == b'[' && text[at - 1] == b'\n' {
            let mut close = at;
            while text[close] != b']' {
                close += 1;
            }
            let quote = (text[at + 1] == b'"') as usize;
            if count < N {
                sections[count] = Section {
                    name: (at + 1 + quote, close - quote),
                    fields: (close + 1, end),
                };
            }
            (count, end) = (count + 1, at);
        }
    }
    (sections, count)
}

fn sections() -> impl Iterator<Item = (&'static str, (usize, usize))> {
    SECTIONS
        .iter()
        .map(|section| (&BUILT_IN[section.name.0..section.name.1], section.fields))
}

fn built_in(name: &str) -> Option<Rc<Entry>> {
    let (name, (start, end)) = sections().find(|section| section.0 == name)?;
    if let Some(entry) = PARSED.with_borrow(|parsed| parsed.get(name).cloned()) {
        return entry;
    }
    // An entry that does not parse is not on the list. A test holds that all do.
    let entry = toml::from_str(&BUILT_IN[start..end])
        .ok()
        .and_then(|mut entry: Entry| {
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
