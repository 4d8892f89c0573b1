//! One word: its quotes, escapes and expansions.

use super::super::{Error, deeper};
use super::cursor::Cursor;
use super::{Parameter, Part, Text, is_name, is_name_character, scan};

const UNCLOSED: Error = Error::Syntax("a quote or a bracket is not closed");
const OPERATORS: &[&str] = &[
    ":-", ":=", ":+", ":?", "##", "%%", "//", "^^", ",,", "-", "=", "+", "?", "#", "%", "/", "^",
    ",", ":", "@", "*",
];

/// Reads the word that must start here.
pub fn word(cursor: &mut Cursor) -> Result<Text, Error> {
    if cursor.at_word_end() {
        return Err(Error::Syntax("a word is missing"));
    }
    let (start, mut parts) = (cursor.rest, Vec::new());
    while !cursor.at_word_end() {
        unquoted(cursor, &mut parts)?;
    }
    if let [Part::Bare(text)] = parts.as_slice()
        && let Some(name) = text.strip_suffix('=')
        && is_name(name.trim_end_matches('+'))
        && cursor.eat("(")
    {
        parts.push(Part::Array(cursor.nested(array)?));
        if !cursor.at_word_end() {
            return Err(Error::Syntax("text follows an array"));
        }
    }
    let typed = cursor.since(start).to_owned();
    Ok(Text { typed, parts })
}

/// The word after `=~`, where `|` and brackets are ordinary, and so is all that they enclose.
pub fn regular_expression(cursor: &mut Cursor) -> Result<Text, Error> {
    let (start, mut parts, mut open) = (cursor.rest, Vec::new(), 0_usize);
    loop {
        match cursor.peek().ok_or(UNCLOSED)? {
            '(' => open += 1,
            ')' if open > 0 => open -= 1,
            '|' => {}
            _ if open == 0 && cursor.at_word_end() => break,
            _ => {}
        }
        unquoted(cursor, &mut parts)?;
    }
    let typed = cursor.since(start).to_owned();
    Ok(Text { typed, parts })
}

/// The body of a here-document whose delimiter has no quotes.
pub fn here_body(cursor: &mut Cursor) -> Result<Vec<Part>, Error> {
    let mut parts = vec![Part::Quoted(String::new())];
    while cursor.peek().is_some() {
        quoted(cursor, &mut parts, "$`\\")?;
    }
    Ok(parts)
}

/// An arithmetic expression up to `end`, which is `))` or `]`.
pub fn arithmetic(cursor: &mut Cursor, end: &str) -> Result<Vec<Part>, Error> {
    cursor.nested(|cursor| {
        let (opener, closer) = if end == "]" { ('[', ']') } else { ('(', ')') };
        let (mut parts, mut open) = (Vec::new(), 0_usize);
        while open > 0 || !cursor.eat(end) {
            match cursor.peek().ok_or(UNCLOSED)? {
                '\'' | '\\' => return Err(Error::Syntax("arithmetic holds a quote")),
                '"' => {
                    unquoted(cursor, &mut parts)?;
                    continue;
                }
                c if c == opener => open += 1,
                c if c == closer => {
                    let ambiguous = Error::Syntax("`((` opens two subshells; write `( (`");
                    open = open.checked_sub(1).ok_or(ambiguous)?;
                }
                _ => {}
            }
            quoted(cursor, &mut parts, "")?;
        }
        Ok(parts)
    })
}

fn array(cursor: &mut Cursor) -> Result<Vec<Text>, Error> {
    let mut elements = Vec::new();
    loop {
        cursor.skip_blanks();
        if cursor.eat(")") {
            return Ok(elements);
        }
        if cursor.owes_body || !cursor.eat("\n") {
            elements.push(word(cursor)?);
        }
    }
}

fn push(parts: &mut Vec<Part>, c: char, is_quoted: bool) {
    match (parts.last_mut(), is_quoted) {
        (Some(Part::Quoted(text)), true) | (Some(Part::Bare(text)), false) => text.push(c),
        (_, true) => parts.push(Part::Quoted(c.into())),
        (_, false) => parts.push(Part::Bare(c.into())),
    }
}

/// Reads one character, or all that it opens, outside quotes.
fn unquoted(cursor: &mut Cursor, parts: &mut Vec<Part>) -> Result<(), Error> {
    if cursor.eat_any(&["<(", ">("]).is_some() {
        parts.push(Part::Process(substitution(cursor)?));
    } else if cursor.eat("$'") {
        parts.push(Part::Quoted(escaped_string(cursor)?));
    } else if cursor.eat_any(&["\"", "$\""]).is_some() {
        parts.push(Part::Quoted(String::new()));
        while !cursor.eat("\"") {
            quoted(cursor, parts, "$`\\\"")?;
        }
    } else {
        match cursor.next().ok_or(UNCLOSED)? {
            '\'' => parts.push(Part::Quoted(single_quoted(cursor)?)),
            '\\' => push(parts, cursor.next_raw().unwrap_or('\\'), true),
            '$' => dollar(cursor, parts, false)?,
            '`' => parts.push(Part::Substitution(backticks(cursor, "$`\\")?, false)),
            c => push(parts, c, false),
        }
    }
    Ok(())
}

/// The same inside double quotes, where a backslash only escapes what is `special`.
fn quoted(cursor: &mut Cursor, parts: &mut Vec<Part>, special: &str) -> Result<(), Error> {
    match cursor.next().ok_or(UNCLOSED)? {
        '\\' if cursor.rest.starts_with(|c| special.contains(c)) => {
            push(parts, cursor.next_raw().ok_or(UNCLOSED)?, true);
        }
        '$' => dollar(cursor, parts, true)?,
        '`' => parts.push(Part::Substitution(backticks(cursor, special)?, true)),
        c => push(parts, c, true),
    }
    Ok(())
}

fn single_quoted(cursor: &mut Cursor) -> Result<String, Error> {
    let (text, rest) = cursor.rest.split_once('\'').ok_or(UNCLOSED)?;
    cursor.rest = rest;
    Ok(text.to_owned())
}

/// The rest of `$'…'`, which bash cuts at a NUL.
fn escaped_string(cursor: &mut Cursor) -> Result<String, Error> {
    let mut raw = String::new();
    loop {
        match cursor.next_raw().ok_or(UNCLOSED)? {
            '\'' => return Ok(unescape(&raw).split('\0').take(1).collect()),
            '\\' => match cursor.next_raw().ok_or(UNCLOSED)? {
                'c' => return Err(Error::Syntax("`\\c` makes a control character")),
                'x' if cursor.rest.starts_with('{') => {
                    return Err(Error::Syntax("`\\x{` differs between shells"));
                }
                c => raw.extend(['\\', c]),
            },
            c => raw.push(c),
        }
    }
}

/// Replaces the escapes of C, as `$'…'` and `printf` do.
pub fn unescape(text: &str) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        result.push_str(before);
        let (digits, radix, most) = match after.chars().next() {
            Some('x') => (&after[1..], 16, 2),
            Some('u') => (&after[1..], 16, 4),
            Some('U') => (&after[1..], 16, 8),
            _ => (after, 8, 3),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix));
        let (digits, tail) = digits.split_at(length.count());
        let named = after.chars().next().and_then(|c| "abeEfnrtv\\'\"?".find(c));
        let (c, tail) = match (u32::from_str_radix(digits, radix), named) {
            (Ok(code), _) if radix == 8 => (char::from(code as u8), tail),
            (Ok(code), _) => (char::from_u32(code).unwrap_or('\u{fffd}'), tail),
            (_, Some(at)) => (
                b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\'\"?"[at].into(),
                &after[1..],
            ),
            _ => ('\\', after),
        };
        result.push(c);
        rest = tail;
    }
    result + rest
}

fn substitution(cursor: &mut Cursor) -> Result<super::Script, Error> {
    cursor.nested(|cursor| scan::script(cursor, true))
}

fn backticks(cursor: &mut Cursor, special: &str) -> Result<super::Script, Error> {
    let mut code = String::new();
    loop {
        match cursor.next().ok_or(UNCLOSED)? {
            '`' => return super::parse(&code, deeper(cursor.depth)?, cursor.grammar),
            '\\' => match cursor.next_raw().ok_or(UNCLOSED)? {
                c if "$`\\".contains(c) || special.contains(c) => code.push(c),
                c => code.extend(['\\', c]),
            },
            c => code.push(c),
        }
    }
}

/// What follows a `$`.
fn dollar(cursor: &mut Cursor, parts: &mut Vec<Part>, quoted: bool) -> Result<(), Error> {
    let part = match cursor.eat_any(&["((", "[", "(", "{"]) {
        Some("((") => Part::Arithmetic(arithmetic(cursor, "))")?),
        Some("[") => Part::Arithmetic(arithmetic(cursor, "]")?),
        Some("(") => Part::Substitution(substitution(cursor)?, quoted),
        Some(_) => Part::Parameter(cursor.nested(|cursor| braced(cursor, quoted))?),
        None => {
            let name = match cursor.peek() {
                Some('0'..='9') => cursor.next().into_iter().collect(),
                _ => name(cursor),
            };
            if name.is_empty() {
                push(parts, '$', quoted);
                return Ok(());
            }
            Part::Parameter(Box::new(Parameter {
                name,
                quoted,
                ..Parameter::default()
            }))
        }
    };
    parts.push(part);
    Ok(())
}

fn name(cursor: &mut Cursor) -> String {
    match cursor.eat_any(&["@", "*", "#", "?", "-", "$", "!"]) {
        Some(special) => special.to_owned(),
        None => cursor.take_while(is_name_character),
    }
}

/// The rest of `${…}`.
fn braced(cursor: &mut Cursor, is_quoted: bool) -> Result<Box<Parameter>, Error> {
    const UNKNOWN: Error = Error::Syntax("a `${…}` has a form that the guard does not know");
    let mut parameter = Box::<Parameter>::default();
    parameter.quoted = is_quoted;
    if !cursor.sees("#}") && !cursor.sees("!}") && matches!(cursor.peek(), Some('#' | '!')) {
        parameter.prefix = cursor.next();
    }
    parameter.name = name(cursor);
    if cursor.eat("[") {
        parameter.subscript = Some(arithmetic(cursor, "]")?);
    }
    if parameter.name.is_empty() {
        return Err(UNKNOWN);
    }
    if cursor.eat("}") {
        return Ok(parameter);
    }
    parameter.operator = cursor.eat_any(OPERATORS).ok_or(UNKNOWN)?;
    let is_pattern = parameter.operator.starts_with(['#', '%', '/', '^', ',']);
    while !cursor.eat("}") {
        let single = cursor.sees("'") || cursor.sees("$'");
        unquoted(cursor, &mut parameter.operand)?;
        // Within double quotes, single ones hide nothing from a second round of expansion.
        if let (true, Some(Part::Quoted(text))) = (single && is_quoted, parameter.operand.last())
            && (!is_pattern || text.contains(['$', '`', '"', '\'', '\\', '}']))
            && !text.chars().all(|c| c.is_alphanumeric() || c == ' ')
        {
            return Err(UNKNOWN);
        }
    }
    Ok(parameter)
}
