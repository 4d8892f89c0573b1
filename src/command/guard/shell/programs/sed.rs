//! Reads a sed script as GNU sed does, to find what in it writes or runs.

use std::iter::Peekable;
use std::str::Chars;

/// What a script does beyond printing.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    /// `w`, `W` or the `w` flag of `s`, with the file.
    Writes(String),
    /// `e`, or the `e` flag of `s`.
    Runs,
    /// Something that this reader does not know, or that seds disagree on.
    Unknown,
}

/// All that `script` does beyond printing, up to the first thing that is unknown.
pub fn effects(script: &str) -> Vec<Effect> {
    let mut reader = Reader {
        chars: script.chars().peekable(),
        effects: Vec::new(),
    };
    loop {
        reader.skip(|c| c.is_ascii_whitespace() || c == ';');
        if reader.chars.peek().is_none() {
            return reader.effects;
        }
        if reader.command().is_none() {
            reader.effects.push(Effect::Unknown);
            return reader.effects;
        }
    }
}

struct Reader<'s> {
    chars: Peekable<Chars<'s>>,
    effects: Vec<Effect>,
}

impl Reader<'_> {
    fn skip(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.chars.next_if(|c| wanted(*c))).collect()
    }

    fn eat(&mut self, c: char) -> bool {
        self.skip(|c| c == ' ' || c == '\t');
        self.chars.next_if_eq(&c).is_some()
    }

    fn command(&mut self) -> Option<()> {
        self.address()?;
        if self.eat(',') {
            self.address()?;
        }
        self.skip(|c| " \t!".contains(c));
        match self.chars.next()? {
            '{' => return Some(()),
            '}' | '=' | 'd' | 'D' | 'F' | 'g' | 'G' | 'h' | 'H' | 'n' | 'N' | 'p' | 'P' | 'x'
            | 'z' => {}
            'l' | 'q' | 'Q' => drop(self.skip(|c| c.is_ascii_digit() || c == ' ')),
            '#' | 'r' | 'R' => drop(self.skip(|c| c != '\n')),
            ':' | 'b' | 't' | 'T' => {
                self.skip(|c| c == ' ');
                self.skip(|c| c.is_ascii_alphanumeric() || c == '_');
                // To older seds, a `#` here is part of the label, and starts no comment.
                if self.chars.peek() == Some(&'#') {
                    return None;
                }
            }
            'a' | 'i' | 'c' => self.text()?,
            'w' | 'W' => self.file(),
            'e' => {
                self.effects.push(Effect::Runs);
                self.skip(|c| c != '\n');
            }
            'y' => {
                let delimiter = self.delimiter()?;
                self.delimited(delimiter, false)?;
                self.delimited(delimiter, false)?;
            }
            's' => self.substitution()?,
            _ => return None,
        }
        self.skip(|c| c == ' ' || c == '\t');
        matches!(self.chars.peek(), None | Some('\n' | ';' | '}' | '#')).then_some(())
    }

    fn address(&mut self) -> Option<()> {
        let delimiter = if self.eat('/') {
            '/'
        } else if self.eat('\\') {
            self.delimiter()?
        } else {
            // sed rejects a negative number, and then runs none of the script.
            self.skip(|c| c.is_ascii_digit() || "$+-~".contains(c));
            return Some(());
        };
        self.delimited(delimiter, true)?;
        self.skip(|c| c == 'I' || c == 'M');
        Some(())
    }

    /// Reads a delimiter. A digit is refused, so that no number in a script can end a part of it.
    fn delimiter(&mut self) -> Option<char> {
        self.chars
            .next()
            .filter(|c| c.is_ascii() && !c.is_ascii_digit() && !"\\\n[]".contains(*c))
    }

    /// Skips to the next `delimiter`. In a regular expression, one inside `[…]` does not count.
    fn delimited(&mut self, delimiter: char, is_expression: bool) -> Option<()> {
        loop {
            match self.chars.next()? {
                c if c == delimiter => return Some(()),
                '\n' => return None,
                '\\' => drop(self.chars.next()?),
                '[' if is_expression => self.bracket()?,
                _ => {}
            }
        }
    }

    fn bracket(&mut self) -> Option<()> {
        self.chars.next_if_eq(&'^');
        self.chars.next_if_eq(&']');
        loop {
            match self.chars.next()? {
                ']' => return Some(()),
                '\n' => return None,
                '[' if self.chars.next_if_eq(&':').is_some() => {
                    self.skip(|c| c.is_ascii_lowercase());
                    self.chars.next_if_eq(&':')?;
                    self.chars.next_if_eq(&']')?;
                }
                '[' if matches!(self.chars.peek(), Some('.' | '=')) => return None,
                _ => {}
            }
        }
    }

    fn substitution(&mut self) -> Option<()> {
        let delimiter = self.delimiter()?;
        self.delimited(delimiter, true)?;
        self.delimited(delimiter, false)?;
        if self
            .skip(|c| c.is_ascii_digit() || "gpiImMe".contains(c))
            .contains('e')
        {
            self.effects.push(Effect::Runs);
        }
        if self.eat('w') {
            self.file();
        }
        Some(())
    }

    /// The text of `a`, `i` or `c`: to the first newline that no backslash precedes.
    fn text(&mut self) -> Option<()> {
        self.skip(|c| c == ' ' || c == '\t');
        // Right after the command, `\\` is read differently by different versions.
        if self.chars.next_if_eq(&'\\').is_some() && self.chars.next() == Some('\\') {
            return None;
        }
        while let Some(c) = self.chars.next_if(|c| *c != '\n') {
            if c == '\\' {
                self.chars.next();
            }
        }
        Some(())
    }

    fn file(&mut self) {
        let file = self.skip(|c| c != '\n').trim_start().to_owned();
        if !["/dev/stdout", "/dev/stderr"].contains(&file.as_str()) {
            self.effects.push(Effect::Writes(file));
        }
    }
}
