//! The arguments that Cargo and nextest give a test binary.

use std::ffi::OsString;

use super::format::Format;

pub const USAGE: &str = "\
A check-perf suite. Run `check-perf` to compare its counters with the baseline.

Usage: [OPTIONS] [FILTER]...

      --bench        Print each scenario's counters, as `cargo bench` does
      --list         List the scenarios
      --exact        Match filters against whole names
      --skip FILTER  Leave out the scenarios that match
      --no-capture   Show what scenarios print
      --format F     Write pretty, terse, json or junit
  -q, --quiet        Print one character for each scenario

The other options of Rust's test harness are accepted, and change nothing. Under
`cargo bench`, any further option is taken as another harness's, and no scenario runs.
";

#[derive(Debug, Default, PartialEq)]
pub struct Flags {
    pub help: bool,
    pub list: bool,
    pub bench: bool,
    pub format: Format,
    pub show_output: bool,
    only_ignored: bool,
    exact: bool,
    filters: Vec<String>,
    skips: Vec<String>,
}

impl Flags {
    /// `names` tells a scenario whose name starts with a dash from an unknown option.
    pub fn parse(arguments: &[OsString], names: &[String]) -> Result<Self, String> {
        let mut flags = Self::default();
        let mut words = arguments
            .iter()
            .map(|word| word.to_string_lossy().into_owned());
        while let Some(word) = words.next() {
            let (option, attached) = match word.split_once('=') {
                Some((option, value)) => (option, Some(value.to_owned())),
                None => (&*word, None),
            };
            let value = || {
                attached
                    .or_else(|| words.next())
                    .ok_or(format!("{option} needs a value"))
            };
            match option {
                "-h" | "--help" => flags.help = true,
                "--list" => flags.list = true,
                "--bench" => flags.bench = true,
                "--exact" => flags.exact = true,
                "--ignored" => flags.only_ignored = true,
                "-q" | "--quiet" => flags.format = Format::Terse,
                "--nocapture" | "--no-capture" | "--show-output" => flags.show_output = true,
                "--skip" => flags.skips.push(value()?),
                "--format" => match &*value()? {
                    "pretty" => flags.format = Format::Pretty,
                    "terse" => flags.format = Format::Terse,
                    "json" => flags.format = Format::Json,
                    "junit" => flags.format = Format::Junit,
                    other => {
                        return Err(format!(
                            "the formats are pretty, terse, json and junit, not {other:?}"
                        ));
                    }
                },
                "--test-threads" | "--color" | "--logfile" | "--shuffle-seed" | "-Z" => {
                    value()?;
                }
                "--test"
                | "--include-ignored"
                | "--exclude-should-panic"
                | "--shuffle"
                | "--report-time"
                | "--ensure-time"
                | "--force-run-in-process"
                | "--fail-fast"
                | "-Zunstable-options" => {}
                "--" => flags.filters.extend(words.by_ref()),
                _ if word.starts_with('-') && !names.contains(&word) => {
                    return Err(format!("unknown option {word:?}. See --help"));
                }
                _ => flags.filters.push(word),
            }
        }
        Ok(flags)
    }

    pub fn selects(&self, name: &str) -> bool {
        let matches = |filter: &String| match self.exact {
            true => name == filter,
            false => name.contains(filter),
        };
        !self.only_ignored
            && (self.filters.is_empty() || self.filters.iter().any(matches))
            && !self.skips.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(line: &str) -> Result<String, String> {
        let names = ["a", "ab", "b", "-x", "n=1"].map(String::from);
        let arguments: Vec<OsString> = line.split_whitespace().map(OsString::from).collect();
        let flags = Flags::parse(&arguments, &names)?;
        let selected = names.into_iter().filter(|name| flags.selects(name));
        Ok(Vec::from_iter(selected).join(" "))
    }

    #[test]
    fn filters_select_as_in_rusts_own_harness() {
        for (line, expected) in [
            ("", "a ab b -x n=1"),
            ("a", "a ab"),
            ("a b", "a ab b"),
            ("--exact a", "a"),
            ("b --skip a", "b"),
            ("b --skip=a", "b"),
            ("--exact --skip a", "ab b -x n=1"),
            ("--ignored", ""),
            ("--include-ignored b", "ab b"),
            (
                "--test-threads 1 --color=never -Z unstable-options b",
                "ab b",
            ),
            ("--exact -x --nocapture", "-x"),
            ("n=1", "n=1"),
            ("-- -", "-x"),
        ] {
            assert_eq!(selected(line).unwrap(), expected, "{line}");
        }
    }

    #[test]
    fn a_bad_option_is_named() {
        assert!(selected("--exactly").unwrap_err().contains("--exactly"));
        assert!(
            selected("--skip")
                .unwrap_err()
                .contains("--skip needs a value")
        );
        assert!(
            selected("--format xml")
                .unwrap_err()
                .contains("not \"xml\"")
        );
    }
}
