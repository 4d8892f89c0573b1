//! Sets of paths in the settings, as patterns relative to the project's root.

use std::fmt;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};

/// Whether the usual file systems here take `A` and `a` for one name.
pub const FOLDS_CASE: bool = cfg!(any(target_os = "macos", windows));

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: !FOLDS_CASE,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// One pattern. It covers what it names and everything below that.
#[derive(Debug)]
pub struct Glob {
    text: String,
    // Not globset's: compiling one regular expression takes longer than a whole decision.
    pattern: Pattern,
}

#[derive(Debug, Default)]
pub struct Globs(Vec<Glob>);

#[derive(Debug, thiserror::Error)]
#[error("the pattern {text:?} {why}")]
pub struct Error {
    text: String,
    why: String,
}

impl Glob {
    pub fn new(text: &str) -> Result<Self, Error> {
        let error = |why: &str| Error {
            text: text.to_owned(),
            why: why.to_owned(),
        };
        // Each of these would match nothing, and so protect nothing, without a word.
        if text.starts_with(['/', '~']) || text.split('/').any(|name| name == "..") {
            return Err(error(
                "must be relative to the project's root, and stay in it",
            ));
        } else if text.trim() != text {
            return Err(error("starts or ends with a space"));
        } else if text.contains('\\') {
            return Err(error("must separate folders with `/`"));
        } else if text.contains('{') || text.starts_with('!') {
            return Err(error(
                "may use only `*`, `**`, `?` and `[…]`; list each alternative by itself",
            ));
        }
        let mut names: Vec<&str> = text
            .split('/')
            .filter(|name| !matches!(*name, "" | "."))
            .collect();
        if names.len() > 1 {
            names.pop_if(|last| *last == "**");
        } else if names.is_empty() {
            return Err(error("names no path; \"**\" names them all"));
        }
        Ok(Self {
            text: text.to_owned(),
            pattern: Pattern::new(&names.join("/"))
                .map_err(|cause| error(&format!("is malformed: {}", cause.msg)))?,
        })
    }

    pub fn matches(&self, relative: &Path) -> bool {
        relative
            .ancestors()
            .any(|path| self.names(&path.to_string_lossy()))
    }

    /// Whether the pattern matches the path `relative` itself, and not only a folder above it.
    pub fn names(&self, relative: &str) -> bool {
        // Most paths fail on the plain text at the pattern's end, which is far quicker to compare.
        let end = self.pattern.as_str().rsplit(['*', '?', ']', '/']).next();
        !relative.is_empty()
            && (FOLDS_CASE || end.is_some_and(|end| relative.ends_with(end)))
            && self.pattern.matches_with(relative, OPTIONS)
    }

    /// The leading names that hold no wildcard.
    pub fn stem(&self) -> PathBuf {
        let names = self.pattern.as_str().split('/');
        names
            .take_while(|name| !name.contains(['*', '?', '[']))
            .collect()
    }

    /// How many folders below its stem a match can be: none for a plain path.
    pub fn depth(&self) -> usize {
        match self.pattern.as_str() {
            pattern if pattern.contains("**") => usize::MAX,
            pattern => pattern.split('/').count() - self.stem().iter().count(),
        }
    }
}

impl Globs {
    pub fn built_in(patterns: &[&str]) -> Self {
        let parse = |text: &&str| Glob::new(text).expect("a built-in pattern is well-formed");
        Self(patterns.iter().map(parse).collect())
    }

    pub fn matches(&self, relative: &Path) -> bool {
        self.iter().any(|glob| glob.matches(relative))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Glob> {
        self.0.iter()
    }

    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|glob| glob.text.as_str())
    }
}

impl fmt::Display for Globs {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&crate::command::guard::wording::list(self.patterns()))
    }
}

impl<'de> Deserialize<'de> for Globs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(OneOrMany)
    }
}

struct OneOrMany;

impl<'de> Visitor<'de> for OneOrMany {
    type Value = Globs;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a pattern, or a list of patterns")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Globs, E> {
        Ok(Globs(vec![Glob::new(text).map_err(E::custom)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Globs, A::Error> {
        let mut globs = Vec::new();
        while let Some(text) = list.next_element::<String>()? {
            globs.push(Glob::new(&text).map_err(de::Error::custom)?);
        }
        Ok(Globs(globs))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_what_it_names_and_all_below() {
        for (pattern, path, expected) in [
            ("reports/**", "reports", true),
            ("reports/**", "reports/a/.b.md", true),
            ("./reports/", "reports/a", true),
            ("reports/**", "reports-old/a", false),
            ("reports/**", "src/reports/a", false),
            ("*.md", "docs/a.md", false),
            ("**/*.md", "a.md", true),
            ("**/tests/**", "crates/a/tests/b.rs", true),
            ("**", "a/b", true),
            ("**", "", false),
        ] {
            let found = Glob::new(pattern).unwrap().matches(Path::new(path));
            assert_eq!(found, expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_pattern_that_could_match_nothing_is_an_error() {
        for pattern in [
            "", ".", "/etc/a", "~/a", "../a", "a ", "a\\b", "*.{a,b}", "!a", "a[", "a**",
        ] {
            assert!(Glob::new(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn the_stem_ends_at_the_first_wildcard() {
        for (pattern, stem, depth) in [
            ("a/b/**", "a/b", 0),
            ("a/*/c", "a", 2),
            ("**/c", "", usize::MAX),
        ] {
            let glob = Glob::new(pattern).unwrap();
            assert_eq!((glob.stem(), glob.depth()), (stem.into(), depth));
        }
    }
}
