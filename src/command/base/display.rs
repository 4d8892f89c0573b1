//! Users' text, made safe for each place that it is shown in.

use std::borrow::Cow;

/// What starts a command to GitHub's runner, which obeys it anywhere in a line of a log.
const LOG_COMMAND: &str = "##[";

/// Characters that move the cursor, end a line, reorder the text around them, or that XML forbids.
fn is_hidden(letter: char) -> bool {
    letter.is_control()
        || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn replace_hidden(text: &str, spell: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    text.chars()
        .map(|letter| {
            if is_hidden(letter) {
                spell(letter)
            } else {
                letter.into()
            }
        })
        .collect()
}

/// One line, with hidden characters spelt out.
pub fn plain(text: &str) -> Cow<'_, str> {
    let text = replace_hidden(text, |letter| letter.escape_default().to_string());
    if text.contains(LOG_COMMAND) {
        text.replace(LOG_COMMAND, "##\\[").into()
    } else {
        text
    }
}

/// Makes users' text safe at the start of a line, where GitHub's runner takes `::` for a command.
pub fn line_start(text: String) -> String {
    match text.trim_start() {
        start if start.starts_with("::") => format!("\\{text}"),
        _ => text,
    }
}

/// JSON that reads back the same, and holds no command to GitHub's runner.
pub fn json(text: &str) -> String {
    text.replace(LOG_COMMAND, "##\\u005b")
}

/// As [`plain`], but keeping line ends.
pub fn plain_lines(text: &str) -> String {
    text.lines()
        .map(|line| line_start(plain(&line.replace('\t', "    ")).into_owned()))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A string in double quotes that JSON and TOML both read back as `text`.
pub fn quoted(text: &str) -> String {
    let string = serde_json::Value::from(text).to_string();
    json(&replace_hidden(&string, |letter| {
        format!("\\u{:04x}", u32::from(letter))
    }))
}

/// One word of shell that stands for `text`.
pub fn shell_word(text: &str) -> String {
    match shlex::try_quote(text) {
        Ok(word) if !text.contains(is_hidden) && !text.contains(LOG_COMMAND) => word.into_owned(),
        // Only this form spells a control character without holding one.
        _ => {
            let bytes = |letter: char| {
                letter
                    .to_string()
                    .bytes()
                    .map(|byte| format!("\\x{byte:02x}"))
                    .collect()
            };
            format!(
                "$'{}'",
                replace_hidden(&text.replace('\\', "\\\\").replace('\'', "\\'"), bytes)
                    .replace(LOG_COMMAND, "##\\x5b")
            )
        }
    }
}

/// Text or an attribute's value in HTML or XML.
pub fn markup(text: &str) -> String {
    html_escape::encode_quoted_attribute(&plain(text)).into_owned()
}

/// Inline code in Markdown, also inside a table. As code, it makes no link and mentions nobody.
pub fn code(text: &str) -> String {
    let text = plain(text);
    if !text.contains(['`', '|', '\\', '<']) {
        return format!("`{text}`");
    }
    let entity = |letter: char| {
        if letter.is_ascii_punctuation() {
            format!("&#{};", u32::from(letter))
        } else {
            letter.into()
        }
    };
    format!(
        "<code>{}</code>",
        text.chars().map(entity).collect::<String>()
    )
}

/// A block of code in Markdown, which nothing in `text` can close.
pub fn fenced(language: &str, text: &str) -> String {
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .fold(2, usize::max);
    let fence = "`".repeat(longest + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

/// `text`, cut off with dots if it has more than `most` characters.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// The items to show, which are the first `most` unless `all` are asked for, and the rest.
pub fn first<T>(items: &[T], most: usize, all: bool) -> (&[T], &[T]) {
    items
        .split_at_checked(most)
        .filter(|_| !all)
        .unwrap_or((items, &[]))
}

/// `1 scenario`, `2 scenarios`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts() -> impl Iterator<Item = String> {
        let mut random = fastrand::Rng::with_seed(8);
        let letters: Vec<char> = "a1 '\"\\$`|<&;*!\n\t\u{1b}\u{7f}\u{85}\u{202e}é字"
            .chars()
            .collect();
        (0..300).map(move |_| {
            (0..random.u8(1..8))
                .map(|_| *random.choice(&letters).unwrap())
                .collect()
        })
    }

    #[test]
    fn a_quoted_string_reads_back_as_json_and_as_toml() {
        for text in texts() {
            let quoted = quoted(&text);
            assert!(!quoted.contains(is_hidden));
            assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), text);
            assert_eq!(
                format!("a = {quoted}").parse::<toml::Table>().unwrap()["a"].as_str(),
                Some(&*text)
            );
        }
    }

    #[cfg(unix)]
    #[test]
    fn bash_reads_a_shell_word_back() {
        let words: Vec<String> = texts().map(|text| shell_word(&text)).collect();
        assert!(!words.concat().contains(is_hidden));
        let script = format!("printf '%s\\0' {}", words.join(" "));
        let output = std::process::Command::new("bash")
            .args(["-c", &script])
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap(),
            texts().map(|text| text + "\0").collect::<String>()
        );
    }

    #[test]
    fn nothing_closes_a_fence_or_a_cell() {
        assert_eq!(fenced("sh", "a\n````\nb"), "`````sh\na\n````\nb\n`````\n");
        assert_eq!(code("a|`<b>"), "<code>a&#124;&#96;&#60;b&#62;</code>");
        assert_eq!(code("*a_b*"), "`*a_b*`");
    }
}
