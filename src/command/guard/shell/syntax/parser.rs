//! Reads statements, pipelines and commands by recursive descent, with one function for each rule
//! of bash's grammar.

use std::cell::OnceCell;
use std::rc::Rc;

use super::here_document::{self, newline, skip_lines};
use super::scanner::{Scanner, ScriptEnd, Steps};
use super::tree::{
    Assignment, CommandKind, CommandNode, LoopHeader, Part, Pipeline, RawWord, Redirect, Script,
    Statement, is_name,
};
use super::{conditional, words};
use crate::command::guard::shell::error::Error;

const MISPLACED: Error = Error::Syntax("an operator or a keyword is out of place, or missing");
const UNCLOSED: Error = Error::Syntax("a group, a loop or a condition is not closed");

/// The keywords that end a list of statements.
const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];
/// The keywords that start a compound command.
const OPENERS: [&str; 7] = ["{", "if", "while", "until", "for", "case", "[["];
const CASE_TERMINATORS: [&str; 3] = [";;&", ";;", ";&"];
const REDIRECTIONS: &[&str] = &[
    "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>",
];
/// The commands whose arguments may be arrays, as in `declare a=(1 2)`.
const DECLARATIONS: [&str; 8] = [
    "alias", "declare", "eval", "export", "let", "local", "readonly", "typeset",
];

/// Parses `text`, which is already `depth` levels deep in its line.
pub fn parse(text: &str, depth: usize, steps: &Steps) -> Result<Script, Error> {
    script(
        &mut Scanner::new(text, depth, steps, script),
        ScriptEnd::Text,
    )
}

/// Parses `text` and does no more, as `bash -n` does.
pub fn check_syntax(text: &str) -> Result<(), Error> {
    parse(text, 0, &Steps::default()).map(drop)
}

/// Reads a whole script: to the end of the text, or past the `)` of a substitution.
fn script(scanner: &mut Scanner, end: ScriptEnd) -> Result<Script, Error> {
    let outer = scanner.enter_script(end);
    let script = statements(scanner, true)?;
    match (end, scanner.next()) {
        (ScriptEnd::Text, None) | (ScriptEnd::Parenthesis, Some(')')) => {}
        (ScriptEnd::Parenthesis, None) => return Err(Error::Syntax("a `$(` is not closed")),
        _ => return Err(MISPLACED),
    }
    if !std::mem::replace(&mut scanner.script, outer)
        .pending
        .is_empty()
    {
        return Err(Error::Syntax("a here-document has no body"));
    }
    Ok(script)
}

/// Reads statements up to the token that closes them, which is left for the caller.
fn statements(scanner: &mut Scanner, outermost: bool) -> Result<Script, Error> {
    let (mut script, mut new_line) = (Script::new(), false);
    loop {
        scanner.skip_blanks();
        if newline(scanner)? {
            new_line = true;
            continue;
        }
        if at_closer(scanner) {
            return Ok(script);
        }
        let chain = chain(scanner)?;
        // After a compound command a closing keyword needs no separator, as in `{ (ls) }`.
        let last = chain.last().and_then(|pipeline| pipeline.commands.last());
        let is_redirected = last.is_some_and(ends_in_redirection);
        let closed = at_closer(scanner) && (scanner.at_word_end() || !is_redirected);
        let separator = match closed || scanner.sees("\n") {
            true => None,
            false => Some(operator(scanner, &[";", "&"])?.ok_or(MISPLACED)?),
        };
        script.push(Statement {
            chain,
            background: separator == Some("&"),
            starts_line: std::mem::take(&mut new_line) && outermost,
        });
    }
}

fn ends_in_redirection(command: &CommandNode) -> bool {
    match &command.kind {
        CommandKind::Function(_, body) => !body.redirects.is_empty(),
        _ => !command.redirects.is_empty(),
    }
}

fn at_closer(scanner: &mut Scanner) -> bool {
    matches!(scanner.peek(), None | Some(')'))
        || CASE_TERMINATORS.iter().any(|end| scanner.sees(end))
        || CLOSERS.iter().any(|word| scanner.sees_word(word))
}

/// Eats the first of `operators` that comes next, and counts it as a step.
fn operator(
    scanner: &mut Scanner,
    operators: &[&'static str],
) -> Result<Option<&'static str>, Error> {
    scanner.skip_blanks();
    let found = scanner.eat_any(operators);
    found
        .map(|found| scanner.step().map(|()| found))
        .transpose()
}

/// Eats the first of `keywords` that comes next as a whole word, and counts it as a step.
fn keyword(
    scanner: &mut Scanner,
    keywords: &[&'static str],
) -> Result<Option<&'static str>, Error> {
    scanner.skip_blanks();
    let found = keywords.iter().find(|word| scanner.eat_word(word));
    found
        .map(|found| scanner.step().map(|()| *found))
        .transpose()
}

/// Eats one of `keywords`, which the grammar requires here.
fn expect(scanner: &mut Scanner, keywords: &[&'static str]) -> Result<&'static str, Error> {
    keyword(scanner, keywords)?.ok_or_else(|| missing_token(scanner))
}

fn missing_token(scanner: &mut Scanner) -> Error {
    scanner.peek().map_or(UNCLOSED, |_| MISPLACED)
}

/// Reads pipelines joined by `&&` and `||`.
fn chain(scanner: &mut Scanner) -> Result<Vec<Pipeline>, Error> {
    let mut chain = vec![pipeline(scanner, false)?];
    while let Some(joint) = operator(scanner, &["&&", "||"])? {
        skip_lines(scanner)?;
        chain.push(pipeline(scanner, joint == "||")?);
    }
    Ok(chain)
}

fn pipeline(scanner: &mut Scanner, after_failure: bool) -> Result<Pipeline, Error> {
    let mut negated = false;
    // Only here is `time` a keyword. After a `|` it is the program of that name.
    while let Some(prefix) = keyword(scanner, &["!", "time"])? {
        if prefix == "!" {
            negated = true;
        } else {
            keyword(scanner, &["-p"])?;
            keyword(scanner, &["--"])?;
        }
        scanner.skip_blanks();
        if matches!(scanner.peek(), None | Some('\n' | ';' | ')' | '|'))
            || scanner.sees("&") && !scanner.sees("&>")
        {
            return Err(Error::Syntax("a `!` or `time` has no command"));
        }
    }
    let mut commands = vec![command(scanner)?];
    while !scanner.sees("||")
        && let Some(pipe) = operator(scanner, &["|&", "|"])?
    {
        if let ("|&", Some(last)) = (pipe, commands.last_mut()) {
            // `|&` is short for `2>&1 |`.
            last.redirects.push(Redirect {
                descriptor: "2".into(),
                operator: ">&",
                target: Rc::new(RawWord::plain("1").into()),
            });
        }
        skip_lines(scanner)?;
        commands.push(command(scanner)?);
    }
    Ok(Pipeline {
        after_failure,
        negated,
        commands,
    })
}

/// Reads one command, its redirections and the blanks after them.
fn command(scanner: &mut Scanner) -> Result<CommandNode, Error> {
    if let Some(command) = compound(scanner)? {
        return Ok(command);
    }
    if keyword(scanner, &["function"])?.is_some() {
        let name = word(scanner)?;
        return function(scanner, &name, true);
    }
    if keyword(scanner, &["select", "coproc"])?.is_some() {
        return Err(Error::Syntax(
            "the guard does not know `select` or `coproc`",
        ));
    }
    if at_closer(scanner) || keyword(scanner, &["!", "in", "]]"])?.is_some() {
        return Err(MISPLACED);
    }
    simple(scanner)
}

/// Reads a compound command and its redirections, if one starts here.
fn compound(scanner: &mut Scanner) -> Result<Option<CommandNode>, Error> {
    let opener = match operator(scanner, &["((", "("])? {
        None => keyword(scanner, &OPENERS)?,
        parenthesis => parenthesis,
    };
    let kind = match opener {
        None => return Ok(None),
        Some("((") => CommandKind::Arithmetic(words::arithmetic(scanner, "))")?),
        Some("[[") => CommandKind::Conditional(conditional::read(scanner)?),
        Some(opener) => scanner.nested(|scanner| match opener {
            "(" => subshell(scanner),
            "{" => Ok(CommandKind::Group(block(scanner, &["}"])?.0)),
            "if" => if_branches(scanner),
            "for" => for_loop(scanner),
            "case" => case_arms(scanner),
            _ => while_loop(scanner),
        })?,
    };
    let mut redirects = Vec::new();
    while let Some(redirect) = redirect(scanner)? {
        redirects.push(redirect);
    }
    Ok(Some(CommandNode { kind, redirects }))
}

/// Reads at least one statement, and which of `closers` ends them.
fn block(scanner: &mut Scanner, closers: &[&'static str]) -> Result<(Script, &'static str), Error> {
    let script = statements(scanner, false)?;
    let closer = expect(scanner, closers)?;
    match script.is_empty() {
        true => Err(MISPLACED),
        false => Ok((script, closer)),
    }
}

fn subshell(scanner: &mut Scanner) -> Result<CommandKind, Error> {
    let script = statements(scanner, false)?;
    match operator(scanner, &[")"])? {
        None => Err(missing_token(scanner)),
        Some(_) if script.is_empty() => Err(MISPLACED),
        Some(_) => Ok(CommandKind::Subshell(script)),
    }
}

fn if_branches(scanner: &mut Scanner) -> Result<CommandKind, Error> {
    let mut branches = Vec::new();
    loop {
        let (condition, _) = block(scanner, &["then"])?;
        let (body, closer) = block(scanner, &["elif", "else", "fi"])?;
        branches.push((condition, body));
        if closer == "else" {
            branches.push((Script::new(), block(scanner, &["fi"])?.0));
        }
        if closer != "elif" {
            return Ok(CommandKind::If(branches));
        }
    }
}

fn while_loop(scanner: &mut Scanner) -> Result<CommandKind, Error> {
    let (condition, _) = block(scanner, &["do"])?;
    let (body, _) = block(scanner, &["done"])?;
    Ok(CommandKind::Loop(LoopHeader::While(condition), body))
}

fn for_loop(scanner: &mut Scanner) -> Result<CommandKind, Error> {
    let header = match operator(scanner, &["(("])? {
        Some(_) => counting_header(scanner)?,
        None => list_header(scanner)?,
    };
    skip_lines(scanner)?;
    keyword(scanner, &["do"])?.ok_or(Error::Syntax("a loop's `do` is missing"))?;
    Ok(CommandKind::Loop(header, block(scanner, &["done"])?.0))
}

/// Reads the rest of `for ((start; condition; step));`.
fn counting_header(scanner: &mut Scanner) -> Result<LoopHeader, Error> {
    let start = scanner.rest;
    let parts = words::arithmetic(scanner, "))")?;
    let text = scanner.since(start);
    let dividers = parts.iter().map(|part| match part {
        Part::Quoted(text) => text.matches(';').count(),
        _ => 0,
    });
    // A `;` in double quotes divides nothing.
    let is_quoted = text
        .split('"')
        .skip(1)
        .step_by(2)
        .any(|quoted| quoted.contains(';'));
    if dividers.sum::<usize>() != 2 || is_quoted {
        return Err(Error::Syntax("a `for ((…))` needs three expressions"));
    }
    operator(scanner, &[";"])?;
    Ok(LoopHeader::Counting(parts))
}

/// Reads the rest of `for name in words;` or `for name;`.
fn list_header(scanner: &mut Scanner) -> Result<LoopHeader, Error> {
    let name = plain_name(&word(scanner)?)?;
    if operator(scanner, &[";"])?.is_some() {
        return Ok(LoopHeader::For(name, None));
    }
    skip_lines(scanner)?;
    if keyword(scanner, &["in"])?.is_none() {
        return Ok(LoopHeader::For(name, None));
    }
    let mut list = Vec::new();
    while operator(scanner, &[";"])?.is_none() && !scanner.sees("\n") {
        list.push(word(scanner)?);
    }
    Ok(LoopHeader::For(name, Some(list)))
}

fn case_arms(scanner: &mut Scanner) -> Result<CommandKind, Error> {
    let (subject, mut arms) = (word(scanner)?, Vec::new());
    skip_lines(scanner)?;
    expect(scanner, &["in"])?;
    loop {
        skip_lines(scanner)?;
        if keyword(scanner, &["esac"])?.is_some() {
            break;
        }
        scanner.eat("(");
        let mut patterns = vec![word(scanner)?];
        while operator(scanner, &["|", ")"])?.ok_or(MISPLACED)? == "|" {
            patterns.push(word(scanner)?);
        }
        arms.push((patterns, statements(scanner, false)?));
        if operator(scanner, &CASE_TERMINATORS)?.is_none() {
            expect(scanner, &["esac"])?;
            break;
        }
    }
    Ok(CommandKind::Case(subject, arms))
}

/// Reads what follows the `name` of a function that is being defined. `has_keyword` tells
/// whether `function` stood before the name.
fn function(
    scanner: &mut Scanner,
    name: &RawWord,
    has_keyword: bool,
) -> Result<CommandNode, Error> {
    let start = scanner.rest;
    if operator(scanner, &["("])?.is_some() && operator(scanner, &[")"])?.is_none() {
        // In `function name ( … )`, the parenthesis opens the body.
        scanner.rest = start;
        if !has_keyword {
            return Err(MISPLACED);
        }
    }
    skip_lines(scanner)?;
    let body = compound(scanner)?.ok_or(MISPLACED)?;
    Ok(CommandNode {
        kind: CommandKind::Function(plain_name(name)?, Rc::new(body)),
        redirects: Vec::new(),
    })
}

fn plain_name(word: &RawWord) -> Result<String, Error> {
    let quoted = Error::Syntax("the name of a function or of a loop's variable is not plain");
    word.bare().map(String::from).ok_or(quoted)
}

fn word(scanner: &mut Scanner) -> Result<RawWord, Error> {
    scanner.skip_blanks();
    words::word(scanner)
}

/// Reads assignments, words and redirections up to the next operator.
fn simple(scanner: &mut Scanner) -> Result<CommandNode, Error> {
    scanner.step()?;
    let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
    // bash takes an array in an assignment or a declaration, until a redirection interrupts them.
    let mut takes_arrays = true;
    loop {
        if let Some(redirect) = redirect(scanner)? {
            redirects.push(redirect);
            takes_arrays &= assignments.is_empty() && words.is_empty();
            continue;
        }
        if scanner.at_word_end() {
            break;
        }
        let word = match takes_arrays {
            true => words::word_or_array(scanner)?,
            false => words::word(scanner)?,
        };
        if !words.is_empty() {
            takes_arrays &= !matches!(word.parts[..], [Part::Process(_), ..]);
            words.push(word);
            continue;
        }
        words::check_subscript(&word)?;
        match assignment(word) {
            Ok(assignment) => assignments.push(assignment),
            Err(program) => {
                takes_arrays &= DECLARATIONS.contains(&program.bare().unwrap_or_default());
                words.push(program);
            }
        }
    }
    match (&words[..], &assignments[..], &redirects[..]) {
        ([], [], []) => Err(MISPLACED),
        ([name], [], []) if scanner.sees("(") => function(scanner, name, false),
        _ => Ok(CommandNode {
            kind: CommandKind::Simple { assignments, words },
            redirects,
        }),
    }
}

/// The assignment that `word` is, or else the word unchanged.
fn assignment(mut word: RawWord) -> Result<Assignment, RawWord> {
    let Some(Part::Bare(first)) = word.parts.first_mut() else {
        return Err(word);
    };
    let end = first.find(['=', '[', '+']).unwrap_or(0);
    let (name, rest) = first.split_at(end);
    if !is_name(name) {
        return Err(word);
    }
    let (name, appends, value) = if let Some(value) = rest.strip_prefix('=') {
        (name.to_owned(), false, value)
    } else if let Some(value) = rest.strip_prefix("+=") {
        (name.to_owned(), true, value)
    } else if rest.starts_with('[') && ["]=", "]+="].iter().any(|end| word.typed.contains(end)) {
        (format!("{name}[…]"), false, rest)
    } else {
        return Err(word);
    };
    *first = value.to_owned();
    Ok(Assignment {
        name,
        appends,
        value: word,
    })
}

/// Skips blanks, and reads a redirection if one starts there.
fn redirect(scanner: &mut Scanner) -> Result<Option<Redirect>, Error> {
    scanner.skip_blanks();
    let descriptor = scanner.eat_descriptor().unwrap_or_default();
    // `<(` starts a word, and not a redirection.
    let found = scanner.at_word_end().then(|| scanner.eat_any(REDIRECTIONS));
    let Some(operator) = found.flatten() else {
        return Ok(None);
    };
    scanner.skip_blanks();
    let duplicates = operator.ends_with('&');
    // bash ends the word of `>&-` at the dash: `>&-x` passes `x` as an argument.
    let word = if duplicates && scanner.eat("-") {
        RawWord::plain("-")
    } else if scanner.sees_descriptor() && (!duplicates || scanner.sees("{")) {
        return Err(MISPLACED);
    } else {
        words::word(scanner)?
    };
    let target = match operator {
        "<<" | "<<-" => here_document::expect_body(scanner, &word, operator == "<<-")?,
        _ => Rc::new(OnceCell::from(word)),
    };
    Ok(Some(Redirect {
        descriptor,
        operator,
        target,
    }))
}
