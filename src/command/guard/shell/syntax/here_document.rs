//! Reads newlines, and the bodies of the here-documents that start after them.

use std::cell::OnceCell;
use std::rc::Rc;

use super::scanner::{PendingBody, Scanner, ScriptEnd};
use super::tree::{Part, RawWord};
use super::words;
use crate::command::guard::shell::error::Error;

/// Notes a here-document that ends at `delimiter`, and gives the cell that will hold its body.
pub fn expect_body(
    scanner: &mut Scanner,
    delimiter: &RawWord,
    strips_tabs: bool,
) -> Result<Rc<OnceCell<RawWord>>, Error> {
    if delimiter.typed.contains(['$', '`', '\n', '(']) {
        return Err(Error::Syntax("a here-document's delimiter is not plain"));
    }
    let pieces = delimiter.parts.iter().filter_map(|part| match part {
        Part::Bare(text) | Part::Quoted(text) => Some(text.as_str()),
        _ => None,
    });
    let body = Rc::default();
    scanner.script.pending.push(PendingBody {
        delimiter: pieces.collect(),
        quoted: delimiter.bare().is_none(),
        strips_tabs,
        body: Rc::clone(&body),
    });
    Ok(body)
}

/// Reads a newline and the bodies that start after it. False if no newline comes next.
pub fn newline(scanner: &mut Scanner) -> Result<bool, Error> {
    if !scanner.eat("\n") {
        return Ok(false);
    }
    scanner.step()?;
    if scanner.script.outer_pending {
        return Err(Error::Syntax("a substitution runs into a here-document"));
    }
    for pending in std::mem::take(&mut scanner.script.pending) {
        read_body(scanner, &pending)?;
    }
    Ok(true)
}

/// Skips blanks, comments and newlines.
pub fn skip_lines(scanner: &mut Scanner) -> Result<(), Error> {
    scanner.skip_blanks();
    while newline(scanner)? {
        scanner.skip_blanks();
    }
    Ok(())
}

fn read_body(scanner: &mut Scanner, pending: &PendingBody) -> Result<(), Error> {
    let in_substitution = scanner.script.end == ScriptEnd::Parenthesis;
    let mut body = String::new();
    while !scanner.rest.is_empty() {
        let start = scanner.rest;
        let whole = read_line(scanner, pending.quoted);
        let line = match pending.strips_tabs {
            true => whole.trim_start_matches('\t'),
            false => &whole,
        };
        match line.strip_prefix(&pending.delimiter) {
            Some("") => break,
            // Inside `$(…)`, bash also ends the body at a line such as `EOF)`.
            Some(after) if in_substitution && after.contains(')') => {
                let rest = start.strip_prefix(&whole[..whole.len() - after.len()]);
                scanner.rest = rest.ok_or(Error::Syntax("a delimiter is split over lines"))?;
                break;
            }
            _ if whole == pending.delimiter => break,
            _ => body.extend([line, "\n"]),
        }
    }
    let parts = match pending.quoted {
        true => vec![Part::Quoted(body.clone())],
        false => words::here_body(&mut scanner.over(&body))?,
    };
    pending.body.get_or_init(|| RawWord { typed: body, parts });
    Ok(())
}

/// Reads one line of a body. Unless the delimiter is `quoted`, a line continuation joins two.
fn read_line(scanner: &mut Scanner, quoted: bool) -> String {
    let mut line = String::new();
    while let Some(c) = scanner.next_raw().filter(|c| *c != '\n') {
        if c != '\\' || quoted {
            line.push(c);
        } else if let Some(escaped) = scanner.next_raw().filter(|c| *c != '\n') {
            line.push(c);
            line.push(escaped);
        }
    }
    line
}
