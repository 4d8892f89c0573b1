//! The names of the files under `baselines/`.

use std::fmt;
use std::str::FromStr;

use crate::command::base::layout;

/// The file of retirement entries, as a path from the root.
pub fn retirements_path() -> String {
    format!("{}/{}", layout::BASELINES, layout::RETIREMENTS)
}

/// The name of a baseline other than the default one. It is safe as a file's name, a folder's name and a word of shell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct BaselineName(String);

impl TryFrom<String> for BaselineName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let plain = |letter: char| {
            letter.is_alphanumeric()
                || "-_.".contains(letter)
                || letter > '\u{2ff}' && !letter.is_whitespace()
        };
        if name.starts_with(char::is_alphanumeric)
            && name.chars().all(plain)
            && !name.ends_with(".json")
        {
            Ok(Self(name))
        } else {
            Err(
                "a baseline's name is letters, digits, `-`, `_` and `.`, and not a path: `macos` stands for baselines/macos.json",
            )
        }
    }
}

impl FromStr for BaselineName {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        name.to_owned().try_into()
    }
}

impl fmt::Display for BaselineName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
