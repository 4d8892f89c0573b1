//! What Rust's own harness prints, in each of its formats.

use std::io::{self, Write};
use std::time::Duration;

use crate::measure::json;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    #[default]
    Pretty,
    Terse,
    Json,
    Junit,
}

/// A scenario that has run as a test.
pub struct Case {
    /// As [`printable`] gives it.
    pub name: String,
    /// What it printed, and then why it failed, if it did.
    pub output: String,
    pub has_failed: bool,
}

impl Format {
    /// Whether it is for people, and so may have other text between its lines.
    pub fn is_prose(self) -> bool {
        matches!(self, Self::Pretty | Self::Terse)
    }

    pub fn list(self, out: &mut dyn Write, names: &[String]) -> io::Result<()> {
        let count = names.len();
        if self == Self::Json {
            writeln!(out, r#"{{ "type": "suite", "event": "discovery" }}"#)?;
            for name in names.iter().map(|name| quoted(name)) {
                let place = r#""source_path": "", "start_line": 0, "start_col": 0, "end_line": 0, "end_col": 0"#;
                writeln!(
                    out,
                    r#"{{ "type": "test", "event": "discovered", "name": {name}, "ignore": false, "ignore_message": "", {place} }}"#
                )?;
            }
            return writeln!(
                out,
                r#"{{ "type": "suite", "event": "completed", "tests": {count}, "benchmarks": 0, "total": {count}, "ignored": 0 }}"#
            );
        }
        names
            .iter()
            .try_for_each(|name| writeln!(out, "{name}: test"))?;
        match self {
            Self::Terse => Ok(()),
            _ => writeln!(out, "\n{}, 0 benchmarks", tests(count)),
        }
    }

    pub fn start(self, out: &mut dyn Write, count: usize) -> io::Result<()> {
        match self {
            Self::Pretty | Self::Terse => writeln!(out, "\nrunning {}", tests(count)),
            Self::Json => writeln!(
                out,
                r#"{{ "type": "suite", "event": "started", "test_count": {count} }}"#
            ),
            Self::Junit => Ok(()),
        }
    }

    pub fn start_case(self, out: &mut dyn Write, name: &str) -> io::Result<()> {
        match self {
            Self::Json => writeln!(
                out,
                r#"{{ "type": "test", "event": "started", "name": {} }}"#,
                quoted(name)
            ),
            _ => Ok(()),
        }
    }

    pub fn end_case(self, out: &mut dyn Write, case: &Case) -> io::Result<()> {
        match (self, case.has_failed) {
            (Self::Pretty, false) => writeln!(out, "test {} ... ok", case.name),
            (Self::Pretty, true) => writeln!(out, "test {} ... FAILED", case.name),
            (Self::Terse, false) => write!(out, "."),
            (Self::Terse, true) => write!(out, "F"),
            (Self::Json, has_failed) => {
                let (name, event) = (quoted(&case.name), if has_failed { "failed" } else { "ok" });
                let output = match &*case.output {
                    "" => String::new(),
                    output => format!(r#", "stdout": {}"#, quoted(output)),
                };
                writeln!(
                    out,
                    r#"{{ "type": "test", "name": {name}, "event": "{event}"{output} }}"#
                )
            }
            (Self::Junit, _) => Ok(()),
        }
    }

    pub fn end(
        self,
        out: &mut dyn Write,
        cases: &[Case],
        filtered_out: usize,
        took: Duration,
    ) -> io::Result<()> {
        let failures = Vec::from_iter(cases.iter().filter(|case| case.has_failed));
        let (passed, failed) = (cases.len() - failures.len(), failures.len());
        let seconds = took.as_secs_f64();
        match self {
            Self::Pretty | Self::Terse => {
                if self == Self::Terse {
                    writeln!(out)?;
                }
                if failed > 0 {
                    writeln!(out, "\nfailures:")?;
                }
                for Case { name, output, .. } in failures {
                    write!(out, "\n---- {name} stdout ----\n{output}")?;
                }
                writeln!(
                    out,
                    "\ntest result: {}. {passed} passed; {failed} failed; 0 ignored; 0 measured; \
                     {filtered_out} filtered out; finished in {seconds:.2}s\n",
                    if failed == 0 { "ok" } else { "FAILED" },
                )
            }
            Self::Json => writeln!(
                out,
                r#"{{ "type": "suite", "event": "{}", "passed": {passed}, "failed": {failed}, "ignored": 0, "measured": 0, "filtered_out": {filtered_out}, "exec_time": {seconds} }}"#,
                if failed == 0 { "ok" } else { "failed" },
            ),
            Self::Junit => writeln!(
                out,
                r#"<?xml version="1.0" encoding="UTF-8"?><testsuites><testsuite name="test" package="test" id="0" errors="0" failures="{failed}" tests="{}" skipped="0">{}</testsuite></testsuites>"#,
                cases.len(),
                String::from_iter(cases.iter().map(junit_case)),
            ),
        }
    }
}

fn junit_case(case: &Case) -> String {
    format!(
        r#"<testcase classname="counters" name="{}" time="0">{}<system-out>{}</system-out></testcase>"#,
        markup(&case.name),
        if case.has_failed {
            r#"<failure type="assert"/>"#
        } else {
            ""
        },
        markup(&case.output),
    )
}

/// Text or an attribute's value in XML, on one line.
fn markup(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '<' | '>' | '&' | '"' | '[' | '\n' | '\t' => format!("&#{};", u32::from(letter)),
        // XML has no way to hold these.
        '\0'..' ' | '\u{fffe}' | '\u{ffff}' => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}

fn quoted(text: &str) -> String {
    json::string(text).replace("##[", "##\\u005b")
}

fn tests(count: usize) -> String {
    format!("{count} test{}", if count == 1 { "" } else { "s" })
}

/// A name on one line, with nothing that a terminal or GitHub's runner would obey.
pub fn printable(name: &str) -> String {
    let mut shown = String::from(if name.trim_start().starts_with("::") {
        "\\"
    } else {
        ""
    });
    for character in name.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown.replace("##[", "##\\[")
}
