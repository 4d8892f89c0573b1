//! A date as a person writes it.

use std::collections::BTreeSet;

use chrono::{Datelike, NaiveDate};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("its date {0:?} is not a date; write it as YYYY-MM-DD")]
    Unreadable(String),
    #[error("its date {0:?} could be {1} or {2}; write the one you mean, as YYYY-MM-DD")]
    Ambiguous(String, NaiveDate, NaiveDate),
}

/// The one day that `text` can mean. A time after it is ignored.
pub fn parse(text: &str) -> Result<NaiveDate, Error> {
    const ORDERS: [&str; 5] = ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %B %Y", "%B %d %Y"];

    let words = text.trim().replace(['-', '/', '.', ','], " ");
    let days: BTreeSet<NaiveDate> = ORDERS
        .iter()
        .filter_map(|order| NaiveDate::parse_and_remainder(&words, order).ok())
        // A year of two digits leaves the order open.
        .filter(|(day, rest)| day.year() >= 1000 && (rest.is_empty() || rest.contains(':')))
        .map(|(day, _)| day)
        .collect();
    match Vec::from_iter(days)[..] {
        [] => Err(Error::Unreadable(text.to_owned())),
        [day] => Ok(day),
        [first, second, ..] => Err(Error::Ambiguous(text.to_owned(), first, second)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unambiguous_spelling_gives_the_same_day() {
        let spellings = "2026-12-25|2026/12/25|20261225|25.12.2026|12/25/2026|25 Dec 2026|25-Dec-2026|\
                         December 25, 2026|2026-12-25T09:30:00Z|2026-12-25 09:30| 2026-12-25 ";
        for text in spellings.split('|') {
            assert_eq!(parse(text).unwrap().to_string(), "2026-12-25", "{text}");
        }
    }

    #[test]
    fn a_date_with_two_readings_names_both() {
        let message = parse("01/02/2026").unwrap_err().to_string();
        assert!(message.contains("2026-01-02 or 2026-02-01"), "{message}");
        assert_eq!(parse("02/02/2026").unwrap().to_string(), "2026-02-02");
    }

    #[test]
    fn anything_else_is_unreadable() {
        for text in [
            "",
            "today",
            "2026-02-30",
            "12/11/26",
            "2026-12",
            "2026-12-251",
        ] {
            assert_eq!(parse(text), Err(Error::Unreadable(text.into())));
        }
    }
}
