//! Cuts text into commands and operators, and writes the outline that tree-sitter parses.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::super::{Error, deeper};
use super::cursor::Cursor;
use super::here::Pending;
use super::{Assignment, Form, Header, Part, Redirect, Script, Text, is_name, text};

pub const MISPLACED: Error = Error::Syntax("an operator or a keyword is out of place, or missing");

const KEYWORDS: &[&str] = &[
    "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "for", "case", "esac", "{",
    "}", "[[", "!", "function", "select", "coproc",
];
const REDIRECTIONS: &[&str] = &[
    "<<<", "<<-", "<<", "<&", "<>", "<", ">>", ">&", ">|", ">", "&>>", "&>",
];

/// A script with each command reduced to one letter, and what was left out, by offset.
#[derive(Default)]
pub struct Outline {
    pub text: String,
    pub pieces: BTreeMap<usize, Piece>,
    /// By the offset at which their command ends.
    pub redirects: BTreeMap<usize, Vec<Redirect>>,
    /// Where a command follows `!`.
    pub negated: BTreeSet<usize>,
    pub line_starts: BTreeSet<usize>,
}

pub enum Piece {
    Command(Form),
    Header(Header),
    Subject(Text),
    Patterns(Vec<Text>),
    Function(String),
}

struct Scanner<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    in_substitution: bool,
    /// Whether a here-document was pending when this substitution began.
    interrupts: bool,
    outline: Outline,
    /// The compound commands that are open, by their first token.
    open: Vec<&'static str>,
    /// Whether a command has just ended.
    ended: bool,
    pending: Vec<Pending>,
}

/// Reads to the end of the text, or past the `)` of a substitution.
pub fn script(cursor: &mut Cursor, in_substitution: bool) -> Result<Script, Error> {
    let mut scanner = Scanner {
        interrupts: cursor.owes_body,
        cursor,
        in_substitution,
        outline: Outline::default(),
        open: Vec::new(),
        ended: false,
        pending: Vec::new(),
    };
    while scanner.step()? {}
    if !scanner.open.is_empty() {
        return Err(Error::Syntax(
            "a group, a loop or a condition is not closed",
        ));
    }
    if !scanner.pending.is_empty() {
        return Err(Error::Syntax("a here-document has no body"));
    }
    scanner.cursor.grammar.parse(scanner.outline)
}

impl Scanner<'_, '_> {
    /// Reads one operator, keyword or command. False at the end.
    fn step(&mut self) -> Result<bool, Error> {
        self.cursor.skip_blanks();
        if self.cursor.peek().is_none() {
            return match self.in_substitution {
                true => Err(Error::Syntax("a `$(` is not closed")),
                false => Ok(false),
            };
        }
        self.cursor.grammar.step()?;
        if self.newline()? {
            self.terminate();
            let start = self.open.is_empty().then_some(self.outline.text.len());
            self.outline.line_starts.extend(start);
        } else if self.cursor.eat(")") {
            if self.open.is_empty() && self.in_substitution {
                return Ok(false);
            }
            self.close("(", ")")?;
        } else if self.cursor.eat_any(&[";;&", ";;", ";&"]).is_some() {
            self.emit(";;");
            self.patterns()?;
        } else if !self.cursor.sees("&>")
            && let Some(operator) = self.cursor.eat_any(&["&&", "||", "|&", "|", ";", "&"])
        {
            self.emit(operator);
        } else if let Some(keyword) = KEYWORDS.iter().find(|word| self.cursor.eat_word(word)) {
            self.keyword(keyword)?;
        } else if self.ended {
            return Err(MISPLACED);
        } else if self.cursor.eat("((") {
            let expression = text::arithmetic(self.cursor, "))")?;
            self.command(Form::Arithmetic(expression))?;
        } else if self.cursor.eat("(") {
            self.enter("(")?;
        } else if !self.follows_pipe() && self.cursor.eat_word("time") {
            self.cursor.skip_blanks();
            self.cursor.eat_word("-p");
        } else {
            self.simple()?;
        }
        Ok(true)
    }

    /// There `time` is a program, and not the keyword.
    fn follows_pipe(&self) -> bool {
        self.outline.text.ends_with(" | ") || self.outline.text.ends_with(" |& ")
    }

    fn keyword(&mut self, keyword: &'static str) -> Result<(), Error> {
        match keyword {
            "then" | "elif" | "else" | "do" => {
                self.terminate();
                self.emit(keyword);
            }
            "fi" => self.close("if", keyword)?,
            "done" => self.close("while", keyword)?,
            "}" => self.close("{", keyword)?,
            "esac" => self.close("case", keyword)?,
            _ if self.ended => return Err(MISPLACED),
            "if" | "{" => self.enter(keyword)?,
            "while" | "until" => self.enter("while")?,
            "for" => self.for_header()?,
            "case" => {
                let subject = self.word()?;
                self.skip_lines()?;
                if !self.cursor.eat_word("in") {
                    return Err(MISPLACED);
                }
                self.piece(Piece::Subject(subject));
                self.enter("case")?;
                self.emit("w in");
                self.patterns()?;
            }
            "[[" => self.test()?,
            "!" => drop(self.outline.negated.insert(self.outline.text.len())),
            "function" => {
                let name = self.word()?;
                self.function(&name)?;
            }
            _ => {
                return Err(Error::Syntax(
                    "the guard does not know `select` or `coproc`",
                ));
            }
        }
        Ok(())
    }

    fn emit(&mut self, token: &str) {
        self.outline.text.extend([token, " "]);
        self.ended = false;
    }

    fn piece(&mut self, piece: Piece) {
        self.outline.pieces.insert(self.outline.text.len(), piece);
    }

    fn terminate(&mut self) {
        if self.ended {
            self.emit(";");
        }
    }

    fn enter(&mut self, opener: &'static str) -> Result<(), Error> {
        self.emit(opener);
        self.push(opener)
    }

    fn push(&mut self, opener: &'static str) -> Result<(), Error> {
        self.cursor.depth = deeper(self.cursor.depth)?;
        self.open.push(opener);
        Ok(())
    }

    fn close(&mut self, opener: &str, closer: &str) -> Result<(), Error> {
        if self.open.pop() != Some(opener) {
            return Err(MISPLACED);
        }
        self.cursor.depth -= 1;
        self.terminate();
        self.end(closer, Vec::new())
    }

    fn command(&mut self, form: Form) -> Result<(), Error> {
        self.piece(Piece::Command(form));
        self.end("c", Vec::new())
    }

    /// Writes a command's last token, and reads the redirections that follow it.
    fn end(&mut self, token: &str, mut redirects: Vec<Redirect>) -> Result<(), Error> {
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        if !redirects.is_empty() {
            let end = self.outline.text.len() + token.len();
            self.outline.redirects.insert(end, redirects);
        }
        self.emit(token);
        self.ended = true;
        Ok(())
    }

    fn word(&mut self) -> Result<Text, Error> {
        self.cursor.skip_blanks();
        text::word(self.cursor)
    }

    /// Eats a newline and the here-documents that start after it.
    fn newline(&mut self) -> Result<bool, Error> {
        if !self.cursor.eat("\n") {
            return Ok(false);
        }
        if self.interrupts {
            return Err(Error::Syntax("a substitution runs into a here-document"));
        }
        self.cursor.owes_body = false;
        for pending in self.pending.drain(..) {
            pending.read(self.cursor, self.in_substitution)?;
        }
        Ok(true)
    }

    fn skip_lines(&mut self) -> Result<(), Error> {
        self.cursor.skip_blanks();
        while self.newline()? {
            self.cursor.skip_blanks();
        }
        Ok(())
    }

    fn simple(&mut self) -> Result<(), Error> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if self.cursor.at_word_end() {
                break;
            } else if words.is_empty() {
                match assignment(self.word()?) {
                    Ok(assignment) => assignments.push(assignment),
                    Err(word) => words.push(word),
                }
            } else {
                words.push(self.word()?);
            }
        }
        if let ([name], [], []) = (&words[..], &assignments[..], &redirects[..])
            && self.cursor.sees("(")
        {
            return self.function(name);
        }
        self.piece(Piece::Command(Form::Simple { assignments, words }));
        self.end("c", redirects)
    }

    fn function(&mut self, name: &Text) -> Result<(), Error> {
        self.cursor.skip_blanks();
        if self.cursor.eat("(") {
            self.cursor.skip_blanks();
            if !self.cursor.eat(")") {
                return Err(MISPLACED);
            }
        }
        self.piece(Piece::Function(name.bare().ok_or(MISPLACED)?.to_owned()));
        self.emit("f ( )");
        Ok(())
    }

    fn redirect(&mut self) -> Result<Option<Redirect>, Error> {
        self.cursor.skip_blanks();
        let start = self.cursor.rest;
        let descriptor = match self.cursor.peek() {
            Some('{') => self
                .cursor
                .take_while(|c| !" \t\n;&|()<>'\"\\$`".contains(c)),
            _ => self.cursor.take_while(|c| c.is_ascii_digit()),
        };
        let variable = descriptor
            .strip_prefix('{')
            .and_then(|d| d.strip_suffix('}'));
        let is_descriptor = descriptor.is_empty()
            || !self.cursor.sees("&")
                && (descriptor.parse::<i32>().is_ok()
                    || variable.is_some_and(|name| is_name(name) || name.ends_with(']')));
        let found = is_descriptor && self.cursor.at_word_end();
        let Some(operator) = found.then(|| self.cursor.eat_any(REDIRECTIONS)).flatten() else {
            self.cursor.rest = start;
            return Ok(None);
        };
        self.cursor.skip_blanks();
        // bash ends the word of `>&-` at the dash: `>&-x` passes `x` as an argument.
        let word = if operator.ends_with('&') && self.cursor.eat("-") {
            let (typed, parts) = ("-".into(), vec![Part::Bare("-".into())]);
            Text { typed, parts }
        } else {
            self.word()?
        };
        let target = if matches!(operator, "<<" | "<<-") {
            let pending = Pending::new(&word, operator == "<<-")?;
            let body = Rc::clone(&pending.body);
            self.pending.push(pending);
            self.cursor.owes_body = true;
            body
        } else {
            Rc::new(OnceCell::from(word))
        };
        Ok(Some(Redirect {
            descriptor,
            operator,
            target,
        }))
    }

    fn for_header(&mut self) -> Result<(), Error> {
        self.cursor.skip_blanks();
        let header = if self.cursor.eat("((") {
            Header::Counting(text::arithmetic(self.cursor, "))")?)
        } else {
            let name = self.word()?.bare().ok_or(MISPLACED)?.to_owned();
            self.skip_lines()?;
            let mut list = self.cursor.eat_word("in").then(Vec::new);
            while let Some(words) = &mut list {
                self.cursor.skip_blanks();
                if self.cursor.at_word_end() {
                    break;
                }
                words.push(self.word()?);
            }
            Header::For(name, list)
        };
        self.cursor.skip_blanks();
        self.cursor.eat(";");
        self.piece(Piece::Header(header));
        self.emit("for v ;");
        self.push("while")
    }

    /// The patterns of a `case`'s next arm, or its end.
    fn patterns(&mut self) -> Result<(), Error> {
        if self.open.last() != Some(&"case") {
            return Err(MISPLACED);
        }
        self.skip_lines()?;
        if self.cursor.eat_word("esac") {
            return self.close("case", "esac");
        }
        self.cursor.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.word()?);
            self.cursor.skip_blanks();
            if self.cursor.eat_any(&["|", ")"]).ok_or(MISPLACED)? == ")" {
                self.piece(Piece::Patterns(patterns));
                self.emit("'p' )");
                return Ok(());
            }
        }
    }

    fn test(&mut self) -> Result<(), Error> {
        let mut words: Vec<Text> = Vec::new();
        loop {
            self.skip_lines()?;
            if words.last().and_then(Text::bare) == Some("=~") {
                words.push(text::regular_expression(self.cursor)?);
            } else if self.cursor.eat_word("]]") {
                return self.command(Form::Test(words));
            } else if !self.cursor.at_word_end() {
                words.push(self.word()?);
            } else {
                let connectives = ["&&", "||", "(", ")", "<", ">"];
                self.cursor.eat_any(&connectives).ok_or(MISPLACED)?;
            }
        }
    }
}

/// The assignment that `word` is, or else the word.
fn assignment(mut word: Text) -> Result<Assignment, Text> {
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
