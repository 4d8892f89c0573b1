//! From text to a tree of statements.
//!
//! tree-sitter-bash builds the tree, but it does not see the text itself. It divides text into
//! words differently from bash at line continuations, in here-documents, inside `${…}` and
//! `[ … ]`, and around redirections, and each difference could hide a command. So `scan` and
//! `text` cut the line into words by bash's rules and write its outline, such as
//! `if c ; then c | c ; fi`, which `tree` has tree-sitter parse.

mod cursor;
mod here;
mod scan;
mod text;
mod tree;

use std::cell::OnceCell;
use std::rc::Rc;

use super::Error;

pub type Script = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
pub struct Statement {
    pub chain: Vec<Pipeline>,
    pub background: bool,
    /// Whether it is the first of a line, outside any compound command.
    pub starts_line: bool,
}

pub struct Pipeline {
    /// Whether `||` joins it to the one before.
    pub after_failure: bool,
    pub negated: bool,
    pub stages: Vec<Stage>,
}

pub struct Stage {
    pub form: Form,
    pub redirects: Vec<Redirect>,
}

pub enum Form {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Text>,
    },
    /// `[[ … ]]`, without its brackets and connectives.
    Test(Vec<Text>),
    Arithmetic(Vec<Part>),
    Group(Script),
    Subshell(Script),
    /// Conditions and their bodies. That of `else` is empty.
    If(Vec<(Script, Script)>),
    Loop(Header, Script),
    Case(Text, Vec<(Vec<Text>, Script)>),
    Function(String, Rc<Stage>),
}

pub enum Header {
    While(Script),
    /// The variable and its words; none stands for the arguments.
    For(String, Option<Vec<Text>>),
    Counting(Vec<Part>),
}

pub struct Assignment {
    /// With its subscript, if it has one.
    pub name: String,
    pub appends: bool,
    pub value: Text,
}

pub struct Redirect {
    /// The number or `{name}` in front, or nothing.
    pub descriptor: String,
    pub operator: &'static str,
    /// A here-document's is filled in when its line ends.
    pub target: Rc<OnceCell<Text>>,
}

/// A word before expansion.
pub struct Text {
    pub typed: String,
    pub parts: Vec<Part>,
}

pub enum Part {
    Bare(String),
    Quoted(String),
    Parameter(Box<Parameter>),
    /// `$(…)` or backticks, and whether it is in double quotes.
    Substitution(Script, bool),
    /// `<(…)` or `>(…)`.
    Process(Script),
    Arithmetic(Vec<Part>),
    /// The `(…)` of `name=(…)`.
    Array(Vec<Text>),
}

#[derive(Default)]
pub struct Parameter {
    /// `#` for the length, `!` for indirection.
    pub prefix: Option<char>,
    pub name: String,
    pub subscript: Option<Vec<Part>>,
    pub operator: &'static str,
    pub operand: Vec<Part>,
    pub quoted: bool,
}

impl Text {
    /// The word, if it has neither quotes nor expansions.
    pub fn bare(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Bare(text)] => Some(text),
            _ => None,
        }
    }
}

/// Whether `text` can name a variable.
pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_character)
}

pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub use tree::Grammar;

/// Parses `text`, which is already `depth` levels deep.
pub fn parse(text: &str, depth: usize, grammar: &mut Grammar) -> Result<Script, Error> {
    scan::script(&mut cursor::Cursor::new(text, depth, grammar), false)
}

pub use text::unescape;
