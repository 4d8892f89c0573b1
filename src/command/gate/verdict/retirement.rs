//! Retirements: the dated entries that a person writes before a scenario may leave the baseline.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::date;
use super::document::has_text;

/// The entries of `retired.toml`, as written. Each is judged only when it is needed, so an
/// unfinished one holds up no other.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entries {
    retired: Vec<Entry>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    scenario: String,
    date: Option<toml::Value>,
    reviewer: String,
    reason: String,
}

/// An entry that was found valid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Retirement {
    pub date: NaiveDate,
    pub reviewer: String,
    pub reason: String,
}

/// Why a scenario has no valid entry.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("it has no entry")]
    Absent,
    #[error("it names {0:?}, and the name must match exactly")]
    Misspelt(String),
    #[error("its `{0}` is not filled in")]
    Blank(&'static str),
    #[error(transparent)]
    Date(#[from] date::Error),
    #[error("its date {0} is in the future")]
    Future(NaiveDate),
    #[error("its date {date} is before the scenario's last acceptance, on {accepted}")]
    Stale {
        date: NaiveDate,
        accepted: NaiveDate,
    },
}

impl Entries {
    /// The last valid entry for `scenario`, or else what is wrong with its last one. A scenario
    /// that was retired, brought back and retired again has several.
    pub fn find(
        &self,
        scenario: &str,
        accepted: Option<NaiveDate>,
        today: NaiveDate,
    ) -> Result<Retirement, Flaw> {
        self.retired
            .iter()
            .filter(|entry| entry.scenario == scenario)
            .map(|entry| entry.judge(accepted, today))
            .max_by_key(Result::is_ok)
            .unwrap_or_else(|| Err(self.nearest(scenario).map_or(Flaw::Absent, Flaw::Misspelt)))
    }

    /// An entry's name that differs from `scenario` only in case, spaces or punctuation.
    fn nearest(&self, scenario: &str) -> Option<String> {
        let letters = |name: &str| {
            name.to_lowercase()
                .replace(|letter: char| !letter.is_alphanumeric(), "")
        };
        self.retired
            .iter()
            .map(|entry| &entry.scenario)
            .find(|name| letters(name) == letters(scenario))
            .cloned()
    }
}

impl Entry {
    fn judge(&self, accepted: Option<NaiveDate>, today: NaiveDate) -> Result<Retirement, Flaw> {
        /// The person's day and UTC's can differ by this much.
        const TIME_ZONES: i64 = 1;

        let date = match self.date.as_ref().ok_or(Flaw::Blank("date"))? {
            toml::Value::String(text) => date::parse(text)?,
            toml::Value::Datetime(date) => date::parse(&date.to_string())?,
            other => date::parse(&other.to_string())?,
        };
        if (date - today).num_days() > TIME_ZONES {
            return Err(Flaw::Future(date));
        }
        // A review's date is in the future when its author's clock was wrong.
        if let Some(accepted) = accepted.map(|accepted| accepted.min(today))
            && (accepted - date).num_days() > TIME_ZONES
        {
            return Err(Flaw::Stale { date, accepted });
        }
        let filled = |field, text: &str| {
            has_text(text)
                .then(|| text.trim().to_owned())
                .ok_or(Flaw::Blank(field))
        };
        Ok(Retirement {
            date,
            reviewer: filled("reviewer", &self.reviewer)?,
            reason: filled("reason", &self.reason)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::gate::verdict::examples::{day, entry};

    /// Accepted on the 10th, judged on the 20th.
    fn find(text: &str) -> Result<NaiveDate, Flaw> {
        let entries: Entries = toml::from_str(text).unwrap();
        entries
            .find("a", Some(day(10)), day(20))
            .map(|entry| entry.date)
    }

    #[test]
    fn the_date_lies_between_acceptance_and_today_give_or_take_a_day() {
        assert_eq!(
            find(&entry("a", 8)),
            Err(Flaw::Stale {
                date: day(8),
                accepted: day(10)
            })
        );
        assert_eq!(find(&entry("a", 9)), Ok(day(9)));
        assert_eq!(find(&entry("a", 21)), Ok(day(21)));
        assert_eq!(find(&entry("a", 22)), Err(Flaw::Future(day(22))));
    }

    #[test]
    fn a_quoted_date_is_the_same_date() {
        assert_eq!(
            find(&entry("a", 15).replace("2026-01-15", "'2026-01-15'")),
            Ok(day(15))
        );
    }

    #[test]
    fn every_field_must_be_filled_in() {
        let with = |old, new| find(&entry("a", 15).replace(old, new));
        assert_eq!(with("the team", " "), Err(Flaw::Blank("reviewer")));
        assert_eq!(with("gone", "..."), Err(Flaw::Blank("reason")));
        assert_eq!(with("date = 2026-01-15", ""), Err(Flaw::Blank("date")));
    }

    #[test]
    fn only_the_scenario_s_own_entries_count_and_any_valid_one_serves() {
        assert_eq!(find(&entry("b", 15)), Err(Flaw::Absent));
        assert_eq!(find(&entry("A. ", 15)), Err(Flaw::Misspelt("A. ".into())));
        assert_eq!(find(&(entry("a", 15) + &entry("a", 1))), Ok(day(15)));
        assert_eq!(
            find(&(entry("a", 1) + &entry("a", 30))),
            Err(Flaw::Future(day(30)))
        );
    }
}
