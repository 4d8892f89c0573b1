//! The syntax tree of a shell script. Nothing in it is expanded yet.

use std::cell::OnceCell;
use std::rc::Rc;

pub type Script = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
pub struct Statement {
    pub chain: Vec<Pipeline>,
    /// Whether it ends in `&`.
    pub background: bool,
    /// Whether it is the first of a line, outside any compound command.
    pub starts_line: bool,
}

/// Commands joined by `|` or `|&`. There is at least one.
pub struct Pipeline {
    /// Whether `||` joins it to the pipeline before.
    pub after_failure: bool,
    /// Whether `!` stands in front of it.
    pub negated: bool,
    pub commands: Vec<CommandNode>,
}

/// A simple or compound command, with its redirections.
pub struct CommandNode {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
}

pub enum CommandKind {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<RawWord>,
    },
    /// The operands and the operators of `[[ … ]]`, without `&&`, `||`, `<`, `>` and parentheses.
    Conditional(Vec<RawWord>),
    /// `(( … ))`.
    Arithmetic(Vec<Part>),
    /// `{ …; }`.
    Group(Script),
    /// `( … )`.
    Subshell(Script),
    /// Each condition with its body. The condition of `else` is empty.
    If(Vec<(Script, Script)>),
    Loop(LoopHeader, Script),
    /// The word that is tested, and each list of patterns with its body.
    Case(RawWord, Vec<(Vec<RawWord>, Script)>),
    /// The definition of a function: its name and its body.
    Function(String, Rc<CommandNode>),
}

pub enum LoopHeader {
    /// The condition of `while` or `until`.
    While(Script),
    /// The variable, and the words after `in`. Without `in`, the loop is over `"$@"`.
    For(String, Option<Vec<RawWord>>),
    /// The three expressions of `for (( … ))`, as one.
    Counting(Vec<Part>),
}

pub struct Assignment {
    /// The variable's name, followed by `[…]` if it has a subscript.
    pub name: String,
    /// Whether the operator is `+=`.
    pub appends: bool,
    pub value: RawWord,
}

pub struct Redirect {
    /// The number or `{name}` in front of the operator, or nothing.
    pub descriptor: String,
    pub operator: &'static str,
    /// The word after the operator, or a here-document's body, which is set when its line ends.
    pub target: Rc<OnceCell<RawWord>>,
}

/// A word before expansion.
pub struct RawWord {
    /// The word as it was typed, for messages.
    pub typed: String,
    pub parts: Vec<Part>,
}

/// A piece of a word.
pub enum Part {
    /// Text outside quotes, in which braces, `~` and wildcards have their meaning.
    Bare(String),
    /// Text in quotes or after a backslash.
    Quoted(String),
    Parameter(Box<Parameter>),
    /// `$(…)` or backticks, and whether it is in double quotes.
    Substitution(Script, bool),
    /// `<(…)` or `>(…)`.
    Process(Script),
    /// `$((…))` or `$[…]`.
    Arithmetic(Vec<Part>),
    /// The `(…)` of `name=(…)`.
    Array(Vec<RawWord>),
}

/// `$name` or `${…}`.
#[derive(Default)]
pub struct Parameter {
    /// `#` for the length, `!` for indirection.
    pub prefix: Option<char>,
    pub name: String,
    pub subscript: Option<Vec<Part>>,
    /// What follows the name, such as `:-` or `%%`. Empty if nothing does.
    pub operator: &'static str,
    pub operand: Vec<Part>,
    /// Whether it is in double quotes.
    pub quoted: bool,
}

impl RawWord {
    /// A word of `text`, without quotes.
    pub fn plain(text: &str) -> Self {
        Self {
            typed: text.to_owned(),
            parts: vec![Part::Bare(text.to_owned())],
        }
    }

    /// The word's text, if it has neither quotes nor expansions.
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
