//! Text that mixes our own words with users' text, which each format must escape in its own way.

use crate::command::base::display::{code, counted, plain};
use crate::command::gate::verdict::build_settings::BuildChange;

/// A sentence, or a part of one. It is built from left to right:
/// `Phrase::from("retired ").name(scenario).words(".")`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Phrase(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Words(String),
    Name(String),
}

/// How many names a list shows.
const MOST: usize = 5;

impl Phrase {
    /// `a, b and c`, cut short past [`MOST`].
    pub fn list<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names = Vec::from_iter(names);
        let mut phrase = Self::default();
        for (index, name) in names.iter().enumerate().take(MOST) {
            let joint = match index {
                0 => "",
                _ if index + 1 == names.len() => " and ",
                _ => ", ",
            };
            phrase = phrase.words(joint).name(name);
        }
        match names.len().saturating_sub(MOST) {
            0 => phrase,
            rest => phrase.words(format!(" and {rest} more")),
        }
    }

    /// Appends words of ours, which are never escaped.
    pub fn words(mut self, words: impl Into<String>) -> Self {
        self.0.push(Part::Words(words.into()));
        self
    }

    /// Appends text that a user chose, such as a name, a path or a reason.
    pub fn name(mut self, name: &str) -> Self {
        self.0.push(Part::Name(name.to_owned()));
        self
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }

    /// One line with no markup, in which hidden characters are spelt out.
    pub fn plain(&self) -> String {
        self.join(|name| plain(name).into_owned())
    }

    /// One line of Markdown, in which users' text is code.
    pub fn markdown(&self) -> String {
        self.join(code)
    }

    /// The text as it is, for JSON.
    pub fn raw(&self) -> String {
        self.join(str::to_owned)
    }

    fn join(&self, escape: impl Fn(&str) -> String) -> String {
        let text = |part: &Part| match part {
            Part::Words(words) => words.clone(),
            Part::Name(name) => escape(name),
        };
        self.0.iter().map(text).collect()
    }
}

impl serde::Serialize for Phrase {
    fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(&self.raw())
    }
}

impl From<String> for Phrase {
    fn from(words: String) -> Self {
        Self::default().words(words)
    }
}

impl From<&str> for Phrase {
    fn from(words: &str) -> Self {
        Self::default().words(words)
    }
}

/// How much an update or a proposal changes, such as `2 scenarios`.
pub fn extent(scenarios: usize, build: Option<&BuildChange>) -> String {
    let counted = counted(scenarios, "scenario");
    match build {
        Some(_) if scenarios == 0 => "the build's settings".to_owned(),
        Some(build) if build.before.is_some() => counted + " and the build's settings",
        _ => counted,
    }
}
