//! A word after expansion: every value that it may have when the line runs.

use std::path::Path;
use std::rc::Rc;

/// Within a value, stands for any text at all. No real word can hold this character.
pub const UNKNOWN: char = '\0';
/// Stands for some text that is known to have no white space, no wildcard and no dash, such as a
/// hash. So it stays within one word, and cannot start a flag.
pub const TOKEN: char = '\u{1}';
/// Stands for one or more digits.
pub const NUMBER: char = '\u{2}';
/// The characters that stand for text which is not known. A real word that holds one of the last
/// two is taken for less certain than it is.
pub const OPEN: [char; 3] = [UNKNOWN, TOKEN, NUMBER];

/// Stands for the value from before the line of a variable that the line sets itself, and that is
/// not in the environment. Like any unknown text it could be a flag, but it names no folder.
pub const LEFT_OVER: &str = "\0\u{2}";

/// The values that a variable or a folder may have.
pub type Values = Rc<[String]>;

/// The values of something that may be any text.
pub fn unknown() -> Values {
    Rc::new([UNKNOWN.to_string()])
}

/// `values` in order, each once.
pub fn distinct(values: impl IntoIterator<Item = String>) -> Values {
    let mut values: Vec<String> = values.into_iter().collect();
    values.sort();
    values.dedup();
    values.into()
}

/// `path` joined to `folder`. A path whose start is unknown may be absolute, and stays as it is.
pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with([UNKNOWN, TOKEN]) {
        return path.to_owned();
    }
    Path::new(folder).join(path).to_string_lossy().into_owned()
}

/// The last component of `path`.
pub fn base_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The start of the value of `<(…)`. The text that its file would hold follows.
const PROCESS_FILE: &str = "/dev/fd/\0/";

/// The value of a `<(…)` that prints `content`.
pub fn process_file(content: &str) -> String {
    format!("{PROCESS_FILE}{content}")
}

/// What the file holds, if `value` is that of a `<(…)`.
pub fn process_content(value: &str) -> Option<&str> {
    value.strip_prefix(PROCESS_FILE)
}

/// One word of a command.
#[derive(Debug, Clone)]
pub struct Word {
    /// The word after expansion and quote removal where that is certain, else as it was typed.
    pub text: String,
    /// Every text that it may become.
    pub(super) values: Values,
    /// Whether it may become no argument or several, as a glob or an unquoted variable can.
    pub(super) spreads: bool,
}

impl Word {
    /// A word that is certainly `text`.
    pub(super) fn plain(text: &str) -> Self {
        Self::new(text, Rc::new([text.to_owned()]), false)
    }

    pub(super) fn new(typed: &str, values: Values, spreads: bool) -> Self {
        let mut word = Self {
            text: String::new(),
            values,
            spreads,
        };
        word.text = word.literal().unwrap_or(typed).to_owned();
        word
    }

    /// The word's value, if it is certainly this one argument.
    pub fn literal(&self) -> Option<&str> {
        match &*self.values {
            [value] if !self.spreads && !value.contains(OPEN) => Some(value),
            _ => None,
        }
    }

    /// Whether it may become no argument, or several.
    pub fn may_split(&self) -> bool {
        self.spreads
    }

    /// Whether it is certainly one of `texts`.
    pub(super) fn is_among(&self, texts: &[&str]) -> bool {
        self.literal().is_some_and(|text| texts.contains(&text))
    }

    /// Whether it names the script that activates a Python project's own virtual environment. Unlike
    /// other sourced scripts, that one is known to end normally and to define no command.
    pub fn is_venv_activation(&self) -> bool {
        let path = self.literal().map(|path| path.trim_start_matches("./"));
        matches!(path, Some(".venv/bin/activate" | "venv/bin/activate"))
    }

    /// The values that the line shows for it in full.
    pub fn known_values(&self) -> impl Iterator<Item = &str> {
        let values = self.values.iter().map(String::as_str);
        values.filter(|value| !value.contains(OPEN))
    }

    /// Whether `value` is among the values that the line shows for it.
    pub fn may_be(&self, value: &str) -> bool {
        self.values.iter().any(|known| known == value)
    }

    /// Whether some value starts with `prefix`, or could once its unknown part is filled in.
    pub(super) fn may_start_with(&self, prefix: &str) -> bool {
        self.values.iter().any(|value| {
            let (known, open) = value.split_at(value.find(OPEN).unwrap_or(value.len()));
            match (prefix.strip_prefix(known), open.chars().next()) {
                _ if known.starts_with(prefix) => true,
                (Some(rest), Some(NUMBER)) => rest.starts_with(|c: char| c.is_ascii_digit()),
                (Some(rest), Some(TOKEN)) => !(known.is_empty() && rest.starts_with('-')),
                (rest, open) => rest.is_some() && open.is_some(),
            }
        })
    }

    /// Whether every value is known and passes `test`.
    pub(super) fn always(&self, test: impl Fn(&str) -> bool) -> bool {
        let mut values = self.values.iter();
        values.all(|value| !value.contains(OPEN) && test(value))
    }

    /// The text that every value starts with.
    pub(super) fn prefix(&self) -> &str {
        let first = self.values.first().map_or("", String::as_str);
        let known = first.split(OPEN).next().unwrap_or(first);
        self.values.iter().fold(known, |prefix, value| {
            let pairs = prefix.chars().zip(value.chars());
            let shared = pairs.take_while(|(ours, theirs)| ours == theirs);
            &prefix[..shared.map(|(c, _)| c.len_utf8()).sum()]
        })
    }

    /// The same word with `1` for each unknown number, for a check to which all digits are alike.
    pub(super) fn with_sample_numbers(&self) -> Self {
        Self {
            text: self.text.clone(),
            ..self.map(|value| value.replace(NUMBER, "1"))
        }
    }

    /// The same word with each value changed.
    pub(super) fn map(&self, change: impl Fn(&str) -> String) -> Self {
        let values = self.values.iter().map(|value| change(value));
        Self::new(&self.text, values.collect(), self.spreads)
    }
}
