//! Reads `[[ … ]]`, which has a grammar of its own.

use super::here_document::skip_lines;
use super::scanner::Scanner;
use super::tree::RawWord;
use super::words;
use crate::command::guard::shell::error::Error;

const MALFORMED: Error = Error::Syntax("a `[[ … ]]` is malformed");
/// The letters of the operators that take one operand, such as `-f`.
const UNARY: &str = "abcdefghknoprstuvwxzGLNORS";
const BINARY: [&str; 13] = [
    "=", "==", "!=", "=~", "-nt", "-ot", "-ef", "-eq", "-ne", "-lt", "-le", "-gt", "-ge",
];

/// Reads all that follows `[[`, and gives its operands and operators.
pub fn read(scanner: &mut Scanner) -> Result<Vec<RawWord>, Error> {
    let mut found = Vec::new();
    expression(scanner, &mut found)?;
    scanner.eat_word("]]").then_some(found).ok_or(MALFORMED)
}

/// Reads terms joined by `&&` and `||`.
fn expression(scanner: &mut Scanner, found: &mut Vec<RawWord>) -> Result<(), Error> {
    loop {
        term(scanner, found)?;
        if scanner.eat_any(&["&&", "||"]).is_none() {
            return Ok(());
        }
    }
}

/// Reads one test or a parenthesis, and the white space after it.
fn term(scanner: &mut Scanner, found: &mut Vec<RawWord>) -> Result<(), Error> {
    skip_lines(scanner)?;
    while scanner.eat_word("!") {
        skip_lines(scanner)?;
    }
    if scanner.eat("(") {
        scanner.nested(|scanner| expression(scanner, found))?;
        scanner.eat(")").then_some(()).ok_or(MALFORMED)?;
        return skip_lines(scanner);
    }
    let first = operand(scanner)?;
    let letter = first.bare().and_then(|text| text.strip_prefix('-'));
    let is_unary = letter.is_some_and(|letter| letter.len() == 1 && UNARY.contains(letter));
    found.push(first);
    scanner.skip_blanks();
    if scanner.sees("<<") || scanner.sees(">>") {
        return Err(MALFORMED);
    } else if is_unary || scanner.at_word_end() && scanner.eat_any(&["<", ">"]).is_some() {
        found.push(operand(scanner)?);
    } else if scanner.sees_word("]]") || ["&&", "||", ")"].iter().any(|end| scanner.sees(end)) {
        // A word alone is tested for being empty.
        return Ok(());
    } else {
        let operator = operand(scanner)?;
        scanner.skip_blanks();
        let right = match operator.bare() {
            Some("=~") if !scanner.sees_word("]]") => words::regular_expression(scanner)?,
            Some(text) if BINARY.contains(&text) => operand(scanner)?,
            _ => return Err(MALFORMED),
        };
        found.extend([operator, right]);
    }
    skip_lines(scanner)
}

fn operand(scanner: &mut Scanner) -> Result<RawWord, Error> {
    scanner.skip_blanks();
    if scanner.at_word_end() || scanner.sees_word("]]") || scanner.sees_descriptor() {
        return Err(MALFORMED);
    }
    words::word(scanner)
}
