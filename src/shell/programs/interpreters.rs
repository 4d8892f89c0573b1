//! Interpreters, and the code that a line hands them.

use super::super::command::Command;
use super::super::word::Word;

pub struct Call<'c> {
    /// The words that hold code. One may start with its flag.
    pub code: Vec<&'c Word>,
    /// Whether the code comes from standard input.
    pub reads_code: bool,
}

pub fn call(command: &Command) -> Option<Call<'_>> {
    let language = command
        .program()?
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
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
    for word in command.arguments() {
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
    Some(Call { code, reads_code })
}
