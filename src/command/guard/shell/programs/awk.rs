//! Reads an awk program far enough to find what in it writes or runs.
//!
//! The danger is a `/` that this reader takes for division and some awk for the start of a
//! regular expression, or the reverse: what follows would be read with strings inside out.
//! Wherever awks disagree on that, the program is refused.

use std::iter::Peekable;
use std::str::Chars;

/// Names that run programs, load code, or choose the files to read, which can be sockets.
const FORBIDDEN: [&str; 4] = ["system", "extension", "ARGV", "SYMTAB"];
/// Keywords that a regular expression can follow.
const KEYWORDS: [&str; 7] = ["print", "printf", "return", "else", "do", "case", "exit"];
/// Words after which awks read a `/` differently.
const DISPUTED: [&str; 12] = [
    "length", "getline", "in", "next", "nextfile", "break", "continue", "delete", "BEGIN", "END",
    "default", "function",
];

/// What a `/` would mean at the current position.
#[derive(Clone, Copy, PartialEq)]
enum Slash {
    Divides,
    Opens,
    Disputed,
}

/// The first token that keeps `program` from being read-only.
pub fn offence(program: &str) -> Option<String> {
    let mut chars = program.chars().peekable();
    // For each open bracket, whether it holds the condition of `if`, `while` or `for`.
    let (mut brackets, mut after_keyword) = (Vec::new(), false);
    // How many brackets were open at the `print` of the current statement.
    let mut printing = None;
    let (mut slash, mut continues) = (Slash::Opens, false);
    while let Some(c) = chars.next() {
        let mut word = String::from(c);
        slash = match c {
            ' ' | '\t' | '\r' => continue,
            '\\' if chars.next_if_eq(&'\n').is_some() => continue,
            '#' => {
                while chars.next_if(|c| *c != '\n').is_some() {}
                continue;
            }
            '\n' if continues => continue,
            '\n' | ';' | '}' => {
                printing = printing.filter(|open| *open < brackets.len());
                Slash::Opens
            }
            '"' if literal(&mut chars, '"').is_some_and(|text| !text.contains("/inet")) => {
                Slash::Divides
            }
            '/' if slash == Slash::Opens && literal(&mut chars, '/').is_some() => Slash::Disputed,
            // To gawk, `/=` after a constant opens a regular expression.
            '/' if slash == Slash::Divides && chars.peek() != Some(&'=') => Slash::Opens,
            '|' if chars.next_if_eq(&'|').is_some() => Slash::Opens,
            '>' if printing.is_some_and(|open| open >= brackets.len()) => {
                if !to_terminal(&mut chars) {
                    return Some(word);
                }
                Slash::Disputed
            }
            '(' | '[' => {
                brackets.push(after_keyword);
                Slash::Opens
            }
            ')' | ']' => match brackets.pop() {
                Some(false) => Slash::Divides,
                Some(true) => Slash::Disputed,
                None => return Some(word),
            },
            '+' | '-' if chars.next_if_eq(&c).is_some() => Slash::Disputed,
            '$' => Slash::Disputed,
            '0'..='9' | '.' => {
                // `1system("x")` is a number and a call, and awks differ on where `0x1f` ends.
                while chars.next_if(|c| c.is_ascii_digit() || *c == '.').is_some() {}
                let exponent = chars
                    .clone()
                    .nth(1)
                    .is_some_and(|c| c.is_ascii_digit() || c == '-');
                if exponent && chars.next_if(|c| matches!(c, 'e' | 'E')).is_some() {
                    continue;
                }
                if chars.peek().is_some_and(char::is_ascii_alphabetic) {
                    return Some(word);
                }
                Slash::Divides
            }
            'a'..='z' | 'A'..='Z' | '_' => {
                word.extend(std::iter::from_fn(|| {
                    chars.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')
                }));
                match word.as_str() {
                    name if FORBIDDEN.contains(&name) => return Some(word),
                    name if DISPUTED.contains(&name) => Slash::Disputed,
                    name if KEYWORDS.contains(&name) => {
                        let prints = name.starts_with("print");
                        printing = prints.then_some(brackets.len()).or(printing);
                        Slash::Opens
                    }
                    _ => Slash::Divides,
                }
            }
            _ if "{+-*%^=<>!~?:,&".contains(c) => Slash::Opens,
            _ => return Some(word),
        };
        after_keyword = ["if", "while", "for", "switch"].contains(&word.as_str());
        continues = ",&|?:".contains(c);
    }
    None
}

/// The rest of a string or a regular expression, if every awk ends it at the same place.
fn literal(chars: &mut Peekable<Chars>, end: char) -> Option<String> {
    let mut text = String::new();
    loop {
        match chars.next().filter(|c| *c != '\n')? {
            c if c == end => return Some(text),
            '\\' => text.push(chars.next()?),
            '[' if end == '/' => bracket(chars)?,
            c => text.push(c),
        }
    }
}

/// Reads the rest of a `[…]` in a regular expression. A `/` in it is safe, since an awk that ends
/// the expression there rejects the program. A further `[` is refused: awks differ on it.
fn bracket(chars: &mut Peekable<Chars>) -> Option<()> {
    chars.next_if_eq(&'^');
    chars.next_if_eq(&']');
    loop {
        match chars.next()? {
            ']' => return Some(()),
            '\\' => drop(chars.next()?),
            '[' => {
                chars.next_if_eq(&':')?;
                while chars.next_if(char::is_ascii_lowercase).is_some() {}
                chars.next_if_eq(&':')?;
                chars.next_if_eq(&']')?;
            }
            '\n' => return None,
            _ => {}
        }
    }
}

/// Whether what follows `>` is standard error or output, and nothing more.
fn to_terminal(chars: &mut Peekable<Chars>) -> bool {
    while chars.next_if_eq(&' ').is_some() {}
    let target = chars.next_if_eq(&'"').and_then(|_| literal(chars, '"'));
    while chars.next_if_eq(&' ').is_some() {}
    matches!(target.as_deref(), Some("/dev/stderr" | "/dev/stdout"))
        && matches!(chars.peek(), Some(';' | '}' | '\n'))
}
