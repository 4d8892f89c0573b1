//! Finds the code that a command gives to an interpreter such as `python` or `perl`.

use crate::command::guard::shell::command::{self, Command};
use crate::command::guard::shell::word::Word;

/// Where an interpreter's code is.
pub struct InlineCode<'c> {
    /// The words that hold code. In `-eprint` the flag is part of the word.
    pub code: Vec<&'c Word>,
    /// Whether the code comes from standard input.
    pub reads_code: bool,
}

impl Command {
    /// The code that an interpreter is given in its arguments or in a here-document.
    pub fn inline_code(&self) -> Vec<&str> {
        find_code(&self.words).map_or(Vec::new(), |inline| inline.texts(self.input()))
    }
}

impl<'c> InlineCode<'c> {
    /// The code's text, where `input` is the here-document of its command.
    pub fn texts(self, input: Option<&'c Word>) -> Vec<&'c str> {
        let typed = input.filter(|_| self.reads_code);
        let words = self.code.into_iter().chain(typed);
        let values = words.flat_map(|word| word.values.iter());
        values.map(String::as_str).collect()
    }
}

/// Where the command that `words` spell has its code, if its program is an interpreter.
pub fn find_code(words: &[Word]) -> Option<InlineCode<'_>> {
    let (program, arguments) = words.split_first()?;
    let language =
        command::program(program)?.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let (letters, names): (&str, &[&str]) = match language {
        "python" | "pypy" => ("c", &[]),
        "perl" => ("eE", &[]),
        "ruby" | "lua" | "luajit" | "Rscript" | "julia" | "tclsh" => ("e", &[]),
        "php" => ("r", &[]),
        "node" | "nodejs" | "bun" | "deno" => ("ep", &["--eval", "--print", "eval"]),
        _ => return None,
    };
    let gives_code = |text: &str| {
        let bundle = text.strip_prefix('-').unwrap_or_default();
        let mut bundle = bundle.chars().take_while(char::is_ascii_alphanumeric);
        bundle.any(|letter| letters.contains(letter))
            || names.iter().any(|name| text.starts_with(name))
    };
    let (mut code, mut has_script, mut after_flag) = (Vec::new(), false, false);
    for word in arguments {
        let text = word.prefix();
        let is_flag = gives_code(text);
        let attached = is_flag
            && (word.literal().is_none()
                || text.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-'));
        if attached || after_flag && !is_flag {
            code.push(word);
        } else if text == "-" {
            break;
        } else if !text.starts_with('-') {
            has_script = true;
            break;
        }
        after_flag = is_flag && !attached;
    }
    let reads_code = code.is_empty() && !has_script;
    Some(InlineCode { code, reads_code })
}
