//! Telling code from comments. The text need not parse: it is enough to know where comments and
//! strings begin and end.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Rust,
    /// One with `//` and `/* */`, and with strings in any quotes.
    Slashes,
    /// One with `#`, and with Python's strings and docstrings.
    Hashes,
}

impl Language {
    pub fn of(file: &Path) -> Option<Self> {
        Some(match file.extension()?.to_str()? {
            "rs" => Self::Rust,
            "go" | "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "c" | "h" | "cc" | "cpp"
            | "hpp" | "java" | "kt" | "cs" | "swift" | "proto" => Self::Slashes,
            "py" | "pyi" | "rb" | "sh" | "bash" | "toml" | "yml" | "yaml" => Self::Hashes,
            _ => return None,
        })
    }
}

/// Splits Rust into words, literals and punctuation marks, leaving out spaces and comments.
pub fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = pieces(text, Language::Rust);
    tokens.retain(|token| !token.trim().is_empty());
    tokens
}

/// The lines of `text` that are left without its comments, and that are not blank.
pub fn lines(text: &str, language: Language) -> Vec<String> {
    let code = pieces(text, language).concat();
    let lines = code
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    lines.map(String::from).collect()
}

/// Whether `text`, in `file`, holds more than spaces and comments.
pub fn has_code(file: &Path, text: &str) -> bool {
    match Language::of(file) {
        Some(language) => !lines(text, language).is_empty(),
        None => !text.trim().is_empty(),
    }
}

/// All of `text` in pieces, but for its comments.
fn pieces(text: &str, language: Language) -> Vec<&str> {
    let (mut pieces, mut rest) = (Vec::new(), text);
    // The last piece that is no space, and the space since.
    let (mut last, mut space) = ("", "\n");
    while !rest.is_empty() {
        let to_line_end = || Some(rest.find('\n').unwrap_or(rest.len()));
        let comment = match language {
            Language::Hashes if space.is_empty() || rest.starts_with("#!") => None,
            Language::Hashes if rest.starts_with('#') => to_line_end(),
            Language::Hashes => {
                let opens_body = matches!(last, "" | ":") && space.contains('\n');
                triple_quoted(rest).filter(|_| opens_body)
            }
            _ if rest.starts_with("//go:") => None,
            _ if rest.starts_with("//") => to_line_end(),
            _ => (rest.strip_prefix("/*")).and_then(|inside| Some(inside.find("*/")? + 4)),
        };
        let length = comment.or_else(|| token_length(rest, language));
        let (piece, later) = rest.split_at(length.unwrap_or(rest.len()));
        if comment.is_none() {
            pieces.push(piece);
            (last, space) = if piece.trim().is_empty() {
                (last, piece)
            } else {
                (piece, "")
            };
        }
        rest = later;
    }
    pieces
}

fn triple_quoted(text: &str) -> Option<usize> {
    let quotes = text
        .get(..3)
        .filter(|start| matches!(*start, "\"\"\"" | "'''"))?;
    Some(text[3..].find(quotes)? + 6)
}

/// The length of the first token, or `None` if the text ends before that token does.
fn token_length(text: &str, language: Language) -> Option<usize> {
    let after = |start: usize, end: &str| Some(start + text.get(start..)?.find(end)? + end.len());
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let (is_rust, mut letters) = (language == Language::Rust, text.chars());
    match (letters.next()?, letters.next(), letters.next()) {
        (letter, ..) if letter.is_whitespace() => Some(text.len() - text.trim_start().len()),
        ('/', Some('*'), _) if language != Language::Hashes => None,
        ('\'', Some('\\'), _) if is_rust => after(3, "'"),
        ('\'', Some(letter), Some('\'')) if is_rust => Some(letter.len_utf8() + 2),
        (quote @ ('"' | '\'' | '`'), ..) if quote == '"' || !is_rust => {
            let mut is_escaped = true;
            let closes = |letter| {
                let was_escaped = std::mem::replace(&mut is_escaped, false);
                is_escaped = !was_escaped && letter == '\\';
                !was_escaped && letter == quote
            };
            let long = (!is_rust).then(|| triple_quoted(text)).flatten();
            long.or_else(|| Some(text.find(closes)? + 1))
        }
        (letter, ..) if is_word(letter) => {
            let (word, rest) = text.split_at(text.find(|letter| !is_word(letter))?);
            let marks = &rest[..rest.len() - rest.trim_start_matches('#').len()];
            if is_rust && matches!(word, "r" | "br" | "cr") && rest[marks.len()..].starts_with('"')
            {
                return after(word.len() + marks.len() + 1, &format!("\"{marks}"));
            }
            Some(word.len())
        }
        (letter, ..) => Some(letter.len_utf8()),
    }
}

#[cfg(test)]
mod tests {
    use super::Language::*;
    use super::*;

    #[test]
    fn only_a_comment_can_change_and_leave_the_code_as_it_was() {
        for (language, text, is_comment) in [
            (Rust, "/// X\nfn a<'b>() {} // X\n/* X\n */", true),
            (Rust, "a('\"'); // X", true),
            (Rust, "a(\"// X\")", false),
            (Rust, "a(r#\"\" // X\"#)", false),
            (Rust, "/* a\nX()", false),
            (Slashes, "/** X */\nf('a') // X", true),
            (Slashes, "//go:build X", false),
            (Slashes, "f('http://X')", false),
            (Slashes, "f(`\n// X\n`)", false),
            (
                Hashes,
                "'''X'''\ndef f():\r\n    \"\"\"It's X.\"\"\"\n    a('b')  # X",
                true,
            ),
            (Hashes, "query = \"\"\"X\"\"\"", false),
            (Hashes, "run(\n    '''X''')", false),
            (Hashes, "a = '# X'", false),
            (Hashes, "echo ${#X}", false),
            (Hashes, "#!/bin/X", false),
            (Hashes, "a // X", false),
        ] {
            let is_same = lines(text, language) == lines(&text.replace('X', "Y"), language);
            assert_eq!(is_same, is_comment, "{text}");
        }
        assert_ne!(
            lines("if a:\n  b\nc", Hashes),
            lines("if a:\n  b\n  c", Hashes)
        );
    }

    #[test]
    fn any_text_is_split_and_one_without_comments_is_kept_whole() {
        let all = [
            "'", "\\", "\"", "\"\"\"", "`", "r", "é", ":", "\n", " ", "#", "/", "*",
        ];
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..3000 {
            let text: String = (0..random.u8(..16))
                .map(|_| random.choice(all).unwrap())
                .collect();
            for language in [Rust, Slashes, Hashes] {
                let kept = pieces(&text, language).concat();
                let may_have_comment =
                    text.contains(['#', '/']) || text.contains("\"\"\"") || text.contains("'''");
                assert!(kept == text || may_have_comment, "{text:?}");
            }
        }
    }
}
