//! Reads one word of shell text, with its quotes, escapes and expansions.

use super::escapes::unescape;
use super::scanner::{Scanner, ScriptEnd};
use super::tree::{Parameter, Part, RawWord, Script, is_name, is_name_character};
use crate::command::guard::shell::error::Error;

const UNCLOSED: Error = Error::Syntax("a quote or a bracket is not closed");
const TWO_SUBSHELLS: Error = Error::Syntax("`((` opens two subshells; write `( (`");
const MISSING: Error = Error::Syntax("a word is missing");
/// What may follow the name in `${…}`, the longer first.
const OPERATORS: &[&str] = &[
    ":-", ":=", ":+", ":?", "##", "%%", "//", "^^", ",,", "-", "=", "+", "?", "#", "%", "/", "^",
    ",", ":", "@", "*",
];

/// Reads the word that must start here.
pub fn word(scanner: &mut Scanner) -> Result<RawWord, Error> {
    if scanner.at_word_end() {
        return Err(MISSING);
    }
    let (start, mut parts) = (scanner.rest, Vec::new());
    while !scanner.at_word_end() {
        unquoted(scanner, &mut parts)?;
    }
    let typed = scanner.since(start).to_owned();
    Ok(RawWord { typed, parts })
}

/// Reads a word in a place where it may be `name=(…)`.
pub fn word_or_array(scanner: &mut Scanner) -> Result<RawWord, Error> {
    let start = scanner.rest;
    let mut word = word(scanner)?;
    let name = word.bare().and_then(|text| text.strip_suffix('='));
    if name.is_some_and(|name| is_name(name.strip_suffix('+').unwrap_or(name))) && scanner.eat("(")
    {
        word.parts.push(Part::Array(scanner.nested(array)?));
        if !scanner.at_word_end() {
            return Err(Error::Syntax("text follows an array"));
        }
        word.typed = scanner.since(start).to_owned();
    }
    Ok(word)
}

/// Refuses a word that starts `name[` and ends before the matching `]`. Where an assignment may
/// stand, bash reads on to that `]`, through spaces, operators and comments.
pub fn check_subscript(word: &RawWord) -> Result<(), Error> {
    let name = match word.parts.first() {
        Some(Part::Bare(first)) => first.split_once('[').map(|(name, _)| name),
        _ => None,
    };
    match name.is_some_and(is_name) {
        true => check_brackets(word),
        false => Ok(()),
    }
}

/// Refuses a word whose first `[` is not closed within it.
fn check_brackets(word: &RawWord) -> Result<(), Error> {
    let bare = word.parts.iter().flat_map(|part| match part {
        Part::Bare(text) => text.chars(),
        _ => "".chars(),
    });
    let mut open = 0_usize;
    for c in bare {
        match (c, open) {
            ('[', _) => open += 1,
            (']', 1) => return Ok(()),
            (']', 2..) => open -= 1,
            _ => {}
        }
    }
    Err(Error::Syntax("a subscript is not closed within its word"))
}

/// Reads the word after `=~`. There `|` and parentheses do not end a word, and nothing does
/// between parentheses.
pub fn regular_expression(scanner: &mut Scanner) -> Result<RawWord, Error> {
    let (start, mut parts, mut open) = (scanner.rest, Vec::new(), 0_usize);
    loop {
        match scanner.peek().ok_or(UNCLOSED)? {
            '(' => open += 1,
            ')' if open > 0 => open -= 1,
            '|' => {}
            _ if open == 0 && scanner.at_word_end() => break,
            _ => {}
        }
        unquoted(scanner, &mut parts)?;
    }
    if parts.is_empty() {
        return Err(MISSING);
    }
    let typed = scanner.since(start).to_owned();
    Ok(RawWord { typed, parts })
}

/// Reads the body of a here-document whose delimiter has no quotes.
pub fn here_body(scanner: &mut Scanner) -> Result<Vec<Part>, Error> {
    let mut parts = vec![Part::Quoted(String::new())];
    while scanner.peek().is_some() {
        quoted(scanner, &mut parts, "$`\\").map_err(in_deferred_text)?;
    }
    Ok(parts)
}

/// Says of a syntax error that it is in text which bash parses only when it comes to run it.
/// Backticks there are most often Markdown, which the writer did not mean as code.
fn in_deferred_text(error: Error) -> Error {
    match error {
        Error::Syntax(_) => Error::Syntax(
            "code in backticks or in a here-document is malformed; if it is only text, put it, or the here-document's delimiter, in single quotes",
        ),
        limit => limit,
    }
}

/// Reads an arithmetic expression and its `end`, which is `))` or `]`.
pub fn arithmetic(scanner: &mut Scanner, end: &str) -> Result<Vec<Part>, Error> {
    scanner.nested(|scanner| {
        let (opener, closer) = if end == "]" { ('[', ']') } else { ('(', ')') };
        let (mut parts, mut open) = (Vec::new(), 0_usize);
        while open > 0 || !scanner.eat(end) {
            match scanner.peek().ok_or(UNCLOSED)? {
                c if matches!(c, '\'' | '\\') || end != "]" && scanner.sees("$[") => {
                    return Err(Error::Syntax(
                        "arithmetic holds a quote, a backslash or `$[`",
                    ));
                }
                '"' => {
                    unquoted(scanner, &mut parts)?;
                    continue;
                }
                c if c == opener => open += 1,
                c if c == closer => open = open.checked_sub(1).ok_or(TWO_SUBSHELLS)?,
                _ => {}
            }
            quoted(scanner, &mut parts, "")?;
        }
        Ok(parts)
    })
}

/// Reads the elements of an array, and the `)` after them.
fn array(scanner: &mut Scanner) -> Result<Vec<RawWord>, Error> {
    let mut elements = Vec::new();
    loop {
        scanner.skip_blanks();
        if scanner.eat(")") {
            return Ok(elements);
        }
        if scanner.awaits_body() || !scanner.eat("\n") {
            let element = word(scanner)?;
            if matches!(element.parts.first(), Some(Part::Bare(text)) if text.starts_with('[')) {
                check_brackets(&element)?;
            }
            elements.push(element);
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
fn unquoted(scanner: &mut Scanner, parts: &mut Vec<Part>) -> Result<(), Error> {
    if scanner.eat_any(&["<(", ">("]).is_some() {
        // bash finds the end of `<((` by counting parentheses, even those in a comment.
        if scanner.sees("(") {
            return Err(TWO_SUBSHELLS);
        }
        parts.push(Part::Process(scanner.inner_script(ScriptEnd::Parenthesis)?));
    } else if scanner.eat("$'") {
        parts.push(Part::Quoted(escaped_string(scanner)?));
    } else if scanner.eat_any(&["\"", "$\""]).is_some() {
        parts.push(Part::Quoted(String::new()));
        while !scanner.eat("\"") {
            quoted(scanner, parts, "$`\\\"")?;
        }
    } else {
        match scanner.next().ok_or(UNCLOSED)? {
            '\'' => parts.push(Part::Quoted(single_quoted(scanner)?)),
            '\\' => push(parts, scanner.next_raw().unwrap_or('\\'), true),
            '$' => dollar(scanner, parts, false)?,
            '`' => parts.push(Part::Substitution(backticks(scanner, "$`\\")?, false)),
            c => push(parts, c, false),
        }
    }
    Ok(())
}

/// Reads one character, or all that it opens, inside double quotes. There a backslash escapes
/// only the characters in `special`.
fn quoted(scanner: &mut Scanner, parts: &mut Vec<Part>, special: &str) -> Result<(), Error> {
    match scanner.next().ok_or(UNCLOSED)? {
        '\\' if scanner.rest.starts_with(|c| special.contains(c)) => {
            push(parts, scanner.next_raw().ok_or(UNCLOSED)?, true);
        }
        '$' => dollar(scanner, parts, true)?,
        '`' => parts.push(Part::Substitution(backticks(scanner, special)?, true)),
        c => push(parts, c, true),
    }
    Ok(())
}

fn single_quoted(scanner: &mut Scanner) -> Result<String, Error> {
    let (text, rest) = scanner.rest.split_once('\'').ok_or(UNCLOSED)?;
    scanner.rest = rest;
    Ok(text.to_owned())
}

/// Reads the rest of `$'…'`. Like bash, it keeps only the text before the first NUL.
fn escaped_string(scanner: &mut Scanner) -> Result<String, Error> {
    let mut raw = String::new();
    loop {
        match scanner.next_raw().ok_or(UNCLOSED)? {
            '\'' => return Ok(unescape(&raw).split('\0').take(1).collect()),
            '\\' => match scanner.next_raw().ok_or(UNCLOSED)? {
                'c' => return Err(Error::Syntax("`\\c` makes a control character")),
                'x' if scanner.rest.starts_with('{') => {
                    return Err(Error::Syntax("`\\x{` differs between shells"));
                }
                c => raw.extend(['\\', c]),
            },
            c => raw.push(c),
        }
    }
}

/// Reads the script up to the closing backtick, after one round of backslashes is removed.
fn backticks(scanner: &mut Scanner, special: &str) -> Result<Script, Error> {
    let mut code = String::new();
    loop {
        match scanner.next().ok_or(UNCLOSED)? {
            '`' => {
                let script = scanner.over(&code).inner_script(ScriptEnd::Text);
                return script.map_err(in_deferred_text);
            }
            '\\' => match scanner.next_raw().ok_or(UNCLOSED)? {
                c if "$`\\".contains(c) || special.contains(c) => code.push(c),
                c => code.extend(['\\', c]),
            },
            c => code.push(c),
        }
    }
}

/// Reads what follows a `$`.
fn dollar(scanner: &mut Scanner, parts: &mut Vec<Part>, quoted: bool) -> Result<(), Error> {
    let part = match scanner.eat_any(&["((", "[", "(", "{"]) {
        Some("((") => Part::Arithmetic(arithmetic(scanner, "))")?),
        Some("[") => Part::Arithmetic(arithmetic(scanner, "]")?),
        Some("(") => Part::Substitution(scanner.inner_script(ScriptEnd::Parenthesis)?, quoted),
        Some(_) => Part::Parameter(scanner.nested(|scanner| braced(scanner, quoted))?),
        None => {
            let name = match scanner.peek() {
                Some('0'..='9') => scanner.next().into_iter().collect(),
                _ => name(scanner),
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

fn name(scanner: &mut Scanner) -> String {
    match scanner.eat_any(&["@", "*", "#", "?", "-", "$", "!"]) {
        Some(special) => special.to_owned(),
        None => scanner.take_while(is_name_character),
    }
}

/// Reads the rest of `${…}`.
fn braced(scanner: &mut Scanner, is_quoted: bool) -> Result<Box<Parameter>, Error> {
    const UNKNOWN: Error = Error::Syntax("a `${…}` has a form that the guard does not know");
    let mut parameter = Box::<Parameter>::default();
    parameter.quoted = is_quoted;
    if !scanner.sees("#}") && !scanner.sees("!}") && matches!(scanner.peek(), Some('#' | '!')) {
        parameter.prefix = scanner.next();
    }
    parameter.name = name(scanner);
    if parameter.name.is_empty() {
        return Err(UNKNOWN);
    }
    if scanner.eat("[") {
        let subscript = arithmetic(scanner, "]");
        let unclosed = |error| if error == UNCLOSED { UNKNOWN } else { error };
        parameter.subscript = Some(subscript.map_err(unclosed)?);
    }
    if scanner.eat("}") {
        return Ok(parameter);
    }
    parameter.operator = scanner.eat_any(OPERATORS).ok_or(UNKNOWN)?;
    let is_pattern = parameter.operator.starts_with(['#', '%', '/', '^', ',']);
    while !scanner.eat("}") {
        let single = scanner.sees("'") || scanner.sees("$'");
        unquoted(scanner, &mut parameter.operand)?;
        // Inside double quotes, bash expands even what the operand has in single quotes, so only
        // text that expansion would leave alone is accepted there.
        if let (true, Some(Part::Quoted(text))) = (single && is_quoted, parameter.operand.last())
            && (!is_pattern || text.contains(['$', '`', '"', '\'', '\\', '}']))
            && !text.chars().all(|c| c.is_alphanumeric() || c == ' ')
        {
            return Err(UNKNOWN);
        }
    }
    Ok(parameter)
}
