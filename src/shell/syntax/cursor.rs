//! A position in shell text that steps over line continuations, as bash does before it looks at
//! a character.

use super::super::{Error, deeper};
use super::Grammar;

pub struct Cursor<'a> {
    pub rest: &'a str,
    pub depth: usize,
    pub grammar: &'a mut Grammar,
    /// Whether a line further out still owes the body of a here-document.
    pub owes_body: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(rest: &'a str, depth: usize, grammar: &'a mut Grammar) -> Self {
        Self {
            rest,
            depth,
            grammar,
            owes_body: false,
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

    pub fn sees(&mut self, token: &str) -> bool {
        self.peek();
        let start = self.rest;
        let found = self.eat(token);
        self.rest = start;
        found
    }

    /// Eats `word` if it stands alone.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek();
        let start = self.rest;
        let found = self.eat(word) && self.at_word_end();
        if !found {
            self.rest = start;
        }
        found
    }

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
