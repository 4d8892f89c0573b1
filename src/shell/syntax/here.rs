//! Here-documents, whose bodies start on the line after their operator.

use std::cell::OnceCell;
use std::rc::Rc;

use super::super::Error;
use super::cursor::Cursor;
use super::{Part, Text, text};

/// A here-document whose body is still to be read.
pub struct Pending {
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
    pub body: Rc<OnceCell<Text>>,
}

impl Pending {
    pub fn new(word: &Text, strips_tabs: bool) -> Result<Self, Error> {
        if word.typed.contains(['$', '`', '\n', '(']) {
            return Err(Error::Syntax("a here-document's delimiter is not plain"));
        }
        let pieces = word.parts.iter().filter_map(|part| match part {
            Part::Bare(text) | Part::Quoted(text) => Some(text.as_str()),
            _ => None,
        });
        Ok(Self {
            delimiter: pieces.collect(),
            quoted: word.bare().is_none(),
            strips_tabs,
            body: Rc::default(),
        })
    }

    pub fn read(self, cursor: &mut Cursor, in_substitution: bool) -> Result<(), Error> {
        let mut body = String::new();
        while !cursor.rest.is_empty() {
            let start = cursor.rest;
            let whole = self.line(cursor);
            let line = match self.strips_tabs {
                true => whole.trim_start_matches('\t'),
                false => &whole,
            };
            match line.strip_prefix(&self.delimiter) {
                Some("") => break,
                // Inside `$(…)`, bash also ends the body at a line such as `EOF)`.
                Some(after) if in_substitution && after.contains(')') => {
                    let rest = start.strip_prefix(&whole[..whole.len() - after.len()]);
                    cursor.rest = rest.ok_or(Error::Syntax("a delimiter is split over lines"))?;
                    break;
                }
                _ if whole == self.delimiter => break,
                _ => body.extend([line, "\n"]),
            }
        }
        let parts = match self.quoted {
            true => vec![Part::Quoted(body.clone())],
            false => text::here_body(&mut Cursor::new(&body, cursor.depth, cursor.grammar))?,
        };
        self.body.get_or_init(|| Text { typed: body, parts });
        Ok(())
    }

    /// The next line. Unless the delimiter is quoted, a continuation joins two.
    fn line(&self, cursor: &mut Cursor) -> String {
        let mut line = String::new();
        while let Some(c) = cursor.next_raw().filter(|c| *c != '\n') {
            if c != '\\' || self.quoted {
                line.push(c);
            } else if let Some(escaped) = cursor.next_raw().filter(|c| *c != '\n') {
                line.push(c);
                line.push(escaped);
            }
        }
        line
    }
}
