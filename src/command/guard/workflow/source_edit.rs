//! Telling whether an edit of source touches only its comments, or only the tests in a Rust file.

use super::code::{self, Language, tokens};
use crate::command::guard::model::event::Edit;

/// Whether `edits` change `file`, and leave its code as it is.
pub fn only_comments(file: &str, edits: &[Edit], language: Language) -> bool {
    holds(Some(file), edits, |before, after| {
        before != after && code::lines(before, language) == code::lines(after, language)
    })
}

/// Whether `edits` leave the fenced examples in `file` as they are. In Rust, those run as tests.
pub fn keeps_examples(file: &str, edits: &[Edit]) -> bool {
    holds(Some(file), edits, |before, after| {
        let [before, after] = [before, after].map(|text| text.split("```").skip(1).step_by(2));
        before.eq(after)
    })
}

/// Whether `edits` write a test and change no other code.
pub fn only_writes_tests(file: Option<&str>, edits: &[Edit]) -> bool {
    holds(file, edits, differs_in_tests)
}

/// Whether `test` holds for the text before `edits` and after them. `file` is the text that they
/// apply to; without it, or where they do not fit it, they are judged as fragments.
fn holds(file: Option<&str>, edits: &[Edit], test: impl Fn(&str, &str) -> bool) -> bool {
    let test = |before: &str, after: &str| {
        before.len().max(after.len()) <= SIZE_LIMIT && test(before, after)
    };
    !edits.is_empty()
        && match file.and_then(|before| Some((before, applied(before, edits)?))) {
            Some((before, after)) => test(before, &after),
            None => (edits.iter()).all(|edit| test(edit.old.as_deref().unwrap_or(""), &edit.new)),
        }
}

fn applied(before: &str, edits: &[Edit]) -> Option<String> {
    // The client matches an edit against the file after turning CRLF into LF.
    edits
        .iter()
        .try_fold(before.replace("\r\n", "\n"), |text, edit| match &edit.old {
            None => Some(edit.new.clone()),
            Some(old) if old.is_empty() || !text.contains(old) => None,
            Some(old) => {
                let count = if edit.everywhere {
                    text.matches(old).count()
                } else {
                    1
                };
                (count.saturating_mul(edit.new.len()) <= SIZE_LIMIT)
                    .then(|| text.replacen(old, &edit.new, count))
            }
        })
}

/// The size in bytes above which an edit is taken for source without being read.
const SIZE_LIMIT: usize = 4 << 20;

fn differs_in_tests(before: &str, after: &str) -> bool {
    if !after.contains("test") {
        return false;
    }
    let (before, after) = (Parts::of(before), Parts::of(after));
    before.code == after.code && before.tests != after.tests && after.count >= before.count.max(1)
}

/// The tokens of a text, sorted into those of test items and the rest.
#[derive(Default)]
struct Parts<'a> {
    code: Vec<&'a str>,
    tests: Vec<&'a str>,
    /// How many test functions it has.
    count: usize,
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Self {
        let tokens = tokens(text);
        let mut parts = Self::default();
        let mut rest = &tokens[..];
        while !rest.is_empty() {
            let (mut length, mut is_test) = (0, false);
            while let Some(attribute) = attribute(&rest[length..]) {
                is_test |= marks_test(attribute)
                    || attribute.starts_with(&["#", "[", "cfg", "(", "test", ")"]);
                length += attribute.len();
            }
            let (taken, later) = rest.split_at(if is_test {
                length + item(&rest[length..])
            } else {
                length.max(1)
            });
            if is_test {
                &mut parts.tests
            } else {
                &mut parts.code
            }
            .extend(taken);
            rest = later;
        }
        parts.count = (0..parts.tests.len())
            .filter(|start| marks_test(&parts.tests[*start..]))
            .count();
        parts
    }
}

/// The `#[…]` that `tokens` start with.
fn attribute<'a, 'b>(tokens: &'a [&'b str]) -> Option<&'a [&'b str]> {
    tokens
        .starts_with(&["#", "["])
        .then(|| &tokens[..extent(tokens, &["]"])])
}

/// Whether `tokens` start with `#[test]`, `#[tokio::test(…)]` or their like.
fn marks_test(tokens: &[&str]) -> bool {
    let path = tokens.strip_prefix(&["#", "["]).unwrap_or(&[]).iter();
    let name = path
        .take_while(|token| !matches!(**token, "(" | "]" | "=" | "#"))
        .last();
    name.is_some_and(|name| matches!(*name, "test" | "rstest" | "test_case"))
}

/// The length of the item that `tokens` start with.
fn item(tokens: &[&str]) -> usize {
    extent(tokens, &[";", "}"])
}

/// The number of tokens up to the first of `ends` that is outside all brackets.
fn extent(tokens: &[&str], ends: &[&str]) -> usize {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match *token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" if depth == 0 => return index,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth == 0 && ends.contains(token) {
            return index + 1;
        }
    }
    tokens.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "pub fn one() -> u8 { 1 }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn is_one() { assert_eq!(super::one(), 1); }\n}\n";

    fn edit(old: &str, new: &str) -> [Edit; 1] {
        [Edit {
            old: Some(old.into()),
            new: new.into(),
            everywhere: false,
        }]
    }

    #[test]
    fn an_edit_that_only_adds_or_sharpens_a_test_is_a_test() {
        for (old, new) in [
            (
                "mod tests {",
                "mod tests {\n use super::*;\n /// Why.\n #[test]\n fn two() { f('}', '\\'', \"\\\"}\", r#\"\"}\"#); /* } */ }",
            ),
            (
                "{ 1 }",
                "{ 1 }\n#[should_panic]\n#[tokio::test(start_paused = true)]\nasync fn two<'a>(a: [u8; 1]) {} // }",
            ),
            ("one(), 1)", "one(), 2)"),
        ] {
            assert!(only_writes_tests(Some(FILE), &edit(old, new)), "{new}");
            assert!(
                only_writes_tests(Some(&FILE.replace('\n', "\r\n")), &edit(old, new)),
                "{new}"
            );
        }
        assert!(only_writes_tests(
            None,
            &edit("}", "}\n#[test]\nfn two() {}")
        ));
        let whole = [Edit {
            old: None,
            new: format!("{FILE}#[test] fn two() {{}}"),
            everywhere: false,
        }];
        assert!(only_writes_tests(Some(FILE), &whole));
        assert!(!only_writes_tests(None, &whole));
    }

    #[test]
    fn an_edit_with_any_other_code_is_not() {
        for (old, new) in [
            ("{ 1 }", "{ 2 }\n#[test]\nfn two() {}"),
            ("{ 1 }", "{ 1 }\n#[test]\nfn two() {}\npub fn three() {}"),
            (
                "{ 1 }",
                "{ 1 }\n#[test]\nfn two() { f(\"{\", '{', r#\"\"{\"#, \"\\\\\"); /* { */ } // {\npub fn three() {}",
            ),
            ("{ 1 }", "{ 1 }\n#[cfg(test)]\nuse a::b;\npub fn three() {}"),
            ("{ 1 }", "{ 1 }\n// #[test]\nfn two() {}"),
            ("{ 1 }", "{ 1 }\n#[cfg(not(test))]\nfn two() {}"),
            ("{ 1 }", "{ 1 }\n#[inline]\nfn test() {}"),
            ("{ 1 }", "{ 1 } // a test"),
            ("    #[test]\n", ""),
        ] {
            assert!(!only_writes_tests(Some(FILE), &edit(old, new)), "{new}");
        }
        assert!(!only_writes_tests(
            Some(""),
            &edit("", "#[cfg(test)]\nmod tests {}")
        ));
        assert!(!only_writes_tests(None, &[]));
        let everywhere = [Edit {
            old: Some("X".into()),
            new: "Y".into(),
            everywhere: true,
        }];
        assert!(!only_writes_tests(
            Some("#[test] fn a() { X } fn b() { X }"),
            &everywhere
        ));
    }

    #[test]
    fn an_edit_that_does_not_fit_the_file_is_judged_by_itself() {
        let commented = format!("// {FILE}");
        assert!(only_writes_tests(
            Some(FILE),
            &edit("absent", "absent #[test] fn a() {}")
        ));
        assert!(only_writes_tests(
            Some(&commented),
            &edit("", "#[test] fn a() {}")
        ));
    }

    #[test]
    fn text_past_the_limit_is_source() {
        let test = "#[test] fn a() {} //";
        let of_length = |length: usize| test.to_owned() + &"a".repeat(length - test.len());
        assert!(only_writes_tests(None, &edit("", &of_length(4 << 20))));
        assert!(!only_writes_tests(
            None,
            &edit("", &of_length((4 << 20) + 1))
        ));
    }

    #[test]
    fn a_literal_is_one_token_whatever_it_holds() {
        let expected = [
            "'é'",
            "'}'",
            "'\\''",
            "\"\\\"\"",
            "r\"\"",
            "br#\"\"#",
            "r#\"#\"#",
            "cr##\"a\"#\"##",
            "r",
            "x",
            "\"\\\"a\"",
            "'",
            "a",
            "fn",
        ];
        assert_eq!(
            tokens(&format!(
                "/**/{} // b",
                expected.join(" ").replace("x ", "x")
            )),
            expected
        );
    }

    #[test]
    fn any_text_is_split_without_a_panic() {
        let pieces = [
            "#", "[", "]", "test", "{", "}", "'", "\\", "\"", "r", "é", "/", "*", "\n", ";", " ",
        ];
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..5000 {
            let text: String = (0..random.u8(..20))
                .map(|_| random.choice(pieces).unwrap())
                .collect();
            let parts = Parts::of(&text);
            assert_eq!(
                parts.code.len() + parts.tests.len(),
                tokens(&text).len(),
                "{text}"
            );
        }
    }
}
