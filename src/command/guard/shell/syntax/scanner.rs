//! Hands out the characters and the fixed tokens of shell text, and keeps the parser within the
//! limits on depth and steps. Like bash, it drops each line continuation before it looks at a
//! character.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::tree::{RawWord, Script, is_name};
use crate::command::guard::shell::error::{Error, STEP_LIMIT, deeper};

/// How many commands, keywords and operators have been read, in all the scripts of one line.
#[derive(Default)]
pub struct Steps(Cell<usize>);

/// Where a script ends.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum ScriptEnd {
    #[default]
    Text,
    /// At the `)` of a substitution.
    Parenthesis,
}

/// The function that reads a script. A word can hold a script and a script holds words, so the
/// reader of words is given the parser in this form.
pub type ScriptReader = fn(&mut Scanner, ScriptEnd) -> Result<Script, Error>;

/// A here-document whose body starts after the next newline.
pub struct PendingBody {
    pub delimiter: String,
    /// Whether the delimiter has quotes, so that nothing in the body is expanded.
    pub quoted: bool,
    pub strips_tabs: bool,
    pub body: Rc<OnceCell<RawWord>>,
}

/// What is known of the innermost script that is being read.
#[derive(Default)]
pub struct ScriptState {
    pub end: ScriptEnd,
    pub pending: Vec<PendingBody>,
    /// Whether a script further out has a here-document whose body is still to come.
    pub outer_pending: bool,
}

pub struct Scanner<'a> {
    /// The text that has not been read yet.
    pub rest: &'a str,
    pub script: ScriptState,
    depth: usize,
    steps: &'a Steps,
    read_script: ScriptReader,
}

impl<'a> Scanner<'a> {
    pub fn new(rest: &'a str, depth: usize, steps: &'a Steps, read_script: ScriptReader) -> Self {
        Self {
            rest,
            script: ScriptState::default(),
            depth,
            steps,
            read_script,
        }
    }

    /// A scanner for text that was cut out of this one's, such as what stood between backticks.
    pub fn over<'t>(&'t self, text: &'t str) -> Scanner<'t> {
        Scanner::new(text, self.depth, self.steps, self.read_script)
    }

    /// Reads the script of a substitution, which is one level further in.
    pub fn inner_script(&mut self, end: ScriptEnd) -> Result<Script, Error> {
        self.nested(|scanner| (scanner.read_script)(scanner, end))
    }

    /// Starts a script, and gives the state to restore at its end.
    pub fn enter_script(&mut self, end: ScriptEnd) -> ScriptState {
        let inner = ScriptState {
            end,
            pending: Vec::new(),
            outer_pending: self.awaits_body(),
        };
        std::mem::replace(&mut self.script, inner)
    }

    /// Whether the body of a here-document would start after the next newline.
    pub fn awaits_body(&self) -> bool {
        self.script.outer_pending || !self.script.pending.is_empty()
    }

    /// Counts one command, keyword or operator.
    pub fn step(&self) -> Result<(), Error> {
        self.steps.0.set(self.steps.0.get() + 1);
        match self.steps.0.get() > STEP_LIMIT {
            true => Err(Error::TooMany),
            false => Ok(()),
        }
    }

    pub fn peek(&mut self) -> Option<char> {
        while let [b'\\', b'\n', ..] = self.rest.as_bytes() {
            self.rest = &self.rest[2..];
        }
        self.rest.chars().next()
    }

    pub fn next(&mut self) -> Option<char> {
        self.peek()?;
        self.next_raw()
    }

    /// The next character, even if it starts a line continuation.
    pub fn next_raw(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next();
        self.rest = chars.as_str();
        next
    }

    /// Reads past `token` if it comes next, and tells whether it did.
    pub fn eat(&mut self, token: &str) -> bool {
        // Most tries fail at the first character.
        if self.peek() != token.chars().next() {
            return false;
        }
        let start = self.rest;
        let found = token.chars().all(|c| self.next() == Some(c));
        if !found {
            self.rest = start;
        }
        found
    }

    pub fn eat_any(&mut self, tokens: &[&'static str]) -> Option<&'static str> {
        tokens.iter().copied().find(|token| self.eat(token))
    }

    /// Whether `token` comes next.
    pub fn sees(&mut self, token: &str) -> bool {
        self.peek();
        let start = self.rest;
        let found = self.eat(token);
        self.rest = start;
        found
    }

    /// Reads past `word` if it comes next as a whole word.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek();
        let start = self.rest;
        let found = self.eat(word) && self.at_word_end();
        if !found {
            self.rest = start;
        }
        found
    }

    pub fn sees_word(&mut self, word: &str) -> bool {
        self.peek();
        let start = self.rest;
        let found = self.eat_word(word);
        self.rest = start;
        found
    }

    /// Reads past the `2` of `2>file` or the `{name}` of `{name}>file`, if one comes next.
    pub fn eat_descriptor(&mut self) -> Option<String> {
        let (first, start) = (self.peek()?, self.rest);
        let text = match first {
            '{' => self.take_while(|c| !" \t\n;&|()<>'\"\\$`".contains(c)),
            _ => self.take_while(|c| c.is_ascii_digit()),
        };
        let is_variable = text
            .strip_prefix('{')
            .and_then(|rest| rest.strip_suffix('}'));
        let is_variable = is_variable.is_some_and(|name| is_name(name) || name.ends_with(']'));
        let found = (is_variable || text.parse::<i32>().is_ok())
            && matches!(self.peek(), Some('<' | '>'))
            && self.at_word_end();
        if !found {
            self.rest = start;
        }
        found.then_some(text)
    }

    pub fn sees_descriptor(&mut self) -> bool {
        self.peek();
        let start = self.rest;
        let found = self.eat_descriptor().is_some();
        self.rest = start;
        found
    }

    /// Whether white space, an operator or the end of the text comes next.
    pub fn at_word_end(&mut self) -> bool {
        match self.peek() {
            Some('<' | '>') => !self.sees("<(") && !self.sees(">("),
            Some(c) => " \t\n;&|()".contains(c),
            None => true,
        }
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        let mut text = String::new();
        while self.peek().is_some_and(&wanted) {
            text.extend(self.next());
        }
        text
    }

    /// Skips blanks and a comment, up to the end of the line.
    pub fn skip_blanks(&mut self) {
        self.take_while(|c| c == ' ' || c == '\t');
        if self.peek() == Some('#') {
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    /// The text between an earlier `rest` and here.
    pub fn since(&self, start: &'a str) -> &'a str {
        &start[..start.len() - self.rest.len()]
    }

    /// Reads something that is one level further in.
    pub fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let outer = self.depth;
        self.depth = deeper(outer)?;
        let result = read(self);
        self.depth = outer;
        result
    }
}
