//! The baseline: the counts that were accepted.

use serde::{Deserialize, Serialize};

use super::counters::Scenarios;
use super::document::{self, Error};

/// The versions of this format.
pub type Version = document::Version<1>;

/// The accepted counts of at least one scenario. An empty baseline is `None`, never this type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Baseline {
    version: Version,
    scenarios: Scenarios,
}

impl Baseline {
    pub fn new(scenarios: Scenarios) -> Option<Self> {
        (!scenarios.is_empty()).then_some(Self {
            version: Version::NEWEST,
            scenarios,
        })
    }

    /// Reads a baseline. The result is `None` for a text that is blank, is `{}` or has no scenarios.
    pub fn parse(text: &str) -> Result<Option<Self>, Error> {
        #[derive(Deserialize)]
        #[serde(
            deny_unknown_fields,
            expecting = "an object with `version` and `scenarios`"
        )]
        struct File {
            version: Option<Version>,
            #[serde(default)]
            scenarios: Scenarios,
        }

        if text.trim().is_empty() {
            return Ok(None);
        }
        let file: File = Version::parse(text)?;
        match (file.version, Self::new(file.scenarios)) {
            (None, Some(_)) => Err(Error::Invalid("missing field `version`".into())),
            (_, baseline) => Ok(baseline),
        }
    }

    /// The scenarios of a baseline that may be empty.
    pub fn scenarios(baseline: Option<&Self>) -> &Scenarios {
        static NONE: Scenarios = Scenarios::new();
        baseline.map_or(&NONE, |baseline| &baseline.scenarios)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::gate::verdict::examples::random_scenarios;

    fn error(counters: &str) -> String {
        let text = format!(r#"{{"version": 1, "scenarios": {{"a": {counters}}}}}"#);
        Baseline::parse(&text).unwrap_err().to_string()
    }

    #[test]
    fn every_spelling_of_nothing_is_empty() {
        for text in [
            "",
            " \r\n",
            "{}",
            r#"{"version":1}"#,
            r#"{"version":1,"scenarios":{}}"#,
        ] {
            assert_eq!(Baseline::parse(text).unwrap(), None, "{text}");
        }
    }

    #[test]
    fn a_value_that_is_no_count_is_named() {
        for value in ["-1", "1.5", "1.0", "18446744073709551616", "\"3\"", "null"] {
            let error = error(&format!(r#"{{"n": {value}}}"#));
            assert!(
                error.starts_with(r#""a": "n": "#) && error.contains("a whole number"),
                "{error}"
            );
        }
    }

    #[test]
    fn a_duplicate_or_empty_name_is_an_error() {
        assert!(error(r#"{"n": 1, "n": 1}"#).contains(r#"duplicate key "n""#));
        assert!(error(r#"{"n": 1}, "a": {"n": 1}"#).contains(r#"duplicate key "a""#));
        assert!(error(r#"{"": 1}"#).contains("a name is empty"));
    }

    #[test]
    fn the_version_is_required_and_a_later_one_is_named_before_its_new_fields() {
        let parse = |head: &str| {
            Baseline::parse(&format!(r#"{{{head} "scenarios": {{"a": {{"n": 1}}}}}}"#))
        };
        assert!(matches!(
            parse(r#""new": 1, "version": 2,"#),
            Err(Error::LaterVersion(2))
        ));
        assert!(matches!(
            parse(r#""new": 1, "version": 1,"#),
            Err(Error::Malformed(_))
        ));
        assert!(matches!(
            parse(r#""version": 0,"#),
            Err(Error::Malformed(_))
        ));
        assert!(matches!(parse(""), Err(Error::Invalid(_))));
    }

    #[test]
    fn what_is_written_reads_back_and_no_part_of_it_does() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..300 {
            let Some(baseline) = Baseline::new(random_scenarios(&mut random)) else {
                continue;
            };
            let text = document::render(&baseline).unwrap();
            assert_eq!(
                Baseline::parse(&text.replace('\n', "\r\n")).unwrap(),
                Some(baseline)
            );
            if let Some(part) = text.get(..random.usize(1..text.len() - 1)) {
                assert!(
                    matches!(Baseline::parse(part), Err(Error::CutOff(_))),
                    "{part}"
                );
            }
        }
    }
}
