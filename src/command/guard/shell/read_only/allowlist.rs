//! The list of read-only programs: the built-in one, and what a project adds to it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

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
    pub(super) fn entry(&self, name: &str) -> Option<Cow<'static, Entry>> {
        let Some(own) = self.0.get(name) else {
            return built_in(name);
        };
        let base = built_in(own.like.as_deref().unwrap_or(name)).unwrap_or_default();
        let or = |own: &String, base: &String| if own.is_empty() { base } else { own }.clone();
        Some(Cow::Owned(Entry {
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
        let mut names = own.chain(SECTIONS.keys().copied());
        names.any(|name| name.starts_with(&start))
    }
}

/// The text of a built-in entry's fields, and the entry once it has been asked for.
struct Section {
    fields: &'static str,
    parsed: OnceLock<Option<Entry>>,
}

/// The built-in entries by name. Each starts at a line `[name]` or `["name, name"]`. The hook parses only
/// those that it needs: parsing the whole list would take longer than a decision.
static SECTIONS: LazyLock<BTreeMap<&str, Section>> = LazyLock::new(|| {
    let tables = BUILT_IN.split("\n[").skip(1);
    let tables = tables.filter_map(|text| text.split_once(']'));
    let sections = tables.flat_map(|(names, fields)| {
        let section = move || Section {
            fields,
            parsed: OnceLock::new(),
        };
        (names.trim_matches('"').split(", ")).map(move |name| (name, section()))
    });
    sections.collect()
});

fn built_in(name: &str) -> Option<Cow<'static, Entry>> {
    let section = SECTIONS.get(name)?;
    let parsed = section.parsed.get_or_init(|| {
        // An entry that does not parse is not on the list. A test holds that all do.
        let mut entry: Entry = toml::from_str(section.fields.trim_end()).ok()?;
        if let Some(model) = entry.like.take() {
            entry.flags = format!("{} {}", entry.flags, built_in(&model)?.flags);
        }
        Some(entry)
    });
    parsed.as_ref().map(Cow::Borrowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_is_found_as_a_whole_parse_would_find_it() {
        let whole: BTreeMap<String, Entry> = toml::from_str(BUILT_IN).unwrap();
        let each = (whole.iter())
            .flat_map(|(names, entry)| names.split(", ").map(move |name| (name, entry)));
        assert_eq!(each.clone().count(), SECTIONS.len());
        for (name, entry) in each {
            let found = built_in(name).unwrap_or_else(|| panic!("{name}"));
            assert!(found.flags.starts_with(&entry.flags), "{name}");
            assert_eq!(found.operands, entry.operands, "{name}");
        }
    }
}
