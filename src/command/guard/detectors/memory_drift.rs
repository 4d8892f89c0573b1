//! `memory-drift`: an agent's standing instructions that outgrow their budget, or hold facts
//! which will soon be false.

use super::finding::{Facts, Finding, Severity};
use crate::command::guard::model::BudgetedFile;
use crate::command::guard::wording::is_in;

/// How many lines a message names.
const NAMED: usize = 20;

/// A status is one of these, then any of [`LINKS`], and then one of [`STATES`].
const SUBJECTS: &str = "ci build builds pipeline checks test tests suite workflow deploy";
const LINKS: &str = "is are was were s has have been status job jobs run currently now still all not \
    on main master";
const STATES: &str = "passing passed failing failed green red pending broken";
/// What may follow a status. After any other word, as in "CI checks broken links", it is none.
const AFTER: &str = "on in at as since for with because due and but again now today";
/// Words that make a line a rule, as in "keep CI green".
const RULES: &str = "must should keep ensure sure never always if when whenever once unless until \
    before after only any each every means";

/// The findings for `file`. There are none unless it has a line budget.
pub fn find(file: &str, budgeted: Option<BudgetedFile>) -> Vec<Finding> {
    let Some(BudgetedFile { budget, text }) = budgeted else {
        return Vec::new();
    };
    match text {
        Ok(text) => judge(file, &text, budget),
        Err(cause) => vec![finding(
            file,
            Facts::Unread {},
            format!("could not be checked: {cause}"),
            "",
        )],
    }
}

fn finding(file: &str, facts: Facts, message: String, advice: &'static str) -> Finding {
    Finding {
        detector: "memory-drift",
        severity: Severity::Warning,
        file: file.to_owned(),
        facts,
        message,
        advice,
    }
}

fn judge(file: &str, text: &str, budget: usize) -> Vec<Finding> {
    let mut findings = Vec::new();
    let length = text.lines().count();
    if length > budget {
        let message = format!("has {length} lines, and its budget is {budget}");
        findings.push(finding(
            file,
            Facts::Length { length, budget },
            message,
            "Shorten it, or move detail into docs.",
        ));
    }
    let mut is_code = false;
    let prose = text.lines().zip(1..).filter(|(line, _)| {
        is_code ^= line.trim_start().starts_with("```");
        !is_code
    });
    let stale: Vec<(usize, &str)> = prose
        .filter_map(|(line, number)| Some((number, operational(line)?)))
        .collect();
    if !stale.is_empty() {
        let mut named: Vec<String> = stale
            .iter()
            .take(NAMED)
            .map(|(number, what)| format!("line {number} ({what})"))
            .collect();
        named.extend((stale.len() > NAMED).then(|| format!("{} more", stale.len() - NAMED)));
        let lines = stale.iter().map(|(number, _)| *number).collect();
        let message = format!("holds operational data: {}", named.join(", "));
        findings.push(finding(
            file,
            Facts::Lines { lines },
            message,
            "Such facts go stale. Say where to look them up.",
        ));
    }
    findings
}

/// The kind of short-lived fact that `line` holds, if any: a timestamp, a version or a CI status.
fn operational(line: &str) -> Option<&'static str> {
    let line = line.to_lowercase();
    let words: Vec<&str> = line
        .split(|letter: char| !letter.is_alphanumeric())
        .collect();
    // Numbers are compared by shape, with every digit made 0: 2026-01-31 becomes 0000-00-00.
    let runs = line.split(|letter: char| !letter.is_ascii_digit() && !".-:".contains(letter));
    let shapes: Vec<String> = runs
        .map(|run| {
            run.trim_matches(['.', '-', ':'])
                .replace(|letter: char| letter.is_ascii_digit(), "0")
        })
        .collect();
    let is_version = |shape: &String| {
        shape
            .split('.')
            .filter(|part| part.starts_with('0'))
            .count()
            == 3
    };
    let is_short_version = |pair: &[&str]| {
        let is_number = |word: &str| word.parse::<u32>().is_ok();
        is_number(pair[1])
            && (pair[0] == "version" || pair[0].strip_prefix('v').is_some_and(is_number))
    };
    if shapes
        .iter()
        .any(|shape| shape.contains("0000-00-00") || shape.contains("00:00:00"))
    {
        Some("a timestamp")
    } else if shapes.iter().any(is_version) || words.windows(2).any(is_short_version) {
        Some("a version")
    } else if !words.iter().any(|word| is_in(RULES, word))
        && line.split(['.', ',', ';', '(']).any(is_status)
    {
        Some("CI status")
    } else {
        None
    }
}

/// Whether `clause` says how CI stands, and not what it does.
fn is_status(clause: &str) -> bool {
    let words = clause.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let is_number = |word: &str| word.parse::<u32>().is_ok();
    (0..words.len()).any(|start| match words[start..] {
        [count, state, subject, ..] if is_number(count) && is_in(STATES, state) => {
            is_in(SUBJECTS, subject)
        }
        [subject, ref rest @ ..] if is_in(SUBJECTS, subject) => {
            let mut rest = rest.iter().skip_while(|word| is_in(LINKS, word));
            rest.next().is_some_and(|state| is_in(STATES, state))
                && (rest.next()).is_none_or(|next| is_in(AFTER, next) || is_number(next))
        }
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_statuses_and_timestamps_are_operational_and_rules_are_not() {
        for (line, expected) in [
            ("Deployed v2.14.1.", Some("a version")),
            ("- serde is at 1.0.230-beta", Some("a version")),
            ("Now on v3.2", Some("a version")),
            ("Last run: 2026-03-01T10:00", Some("a timestamp")),
            ("Synced at 09:14:02", Some("a timestamp")),
            ("CI status: passing", Some("CI status")),
            ("The build is RED on main", Some("CI status")),
            ("- **CI**: green", Some("CI status")),
            (
                "Tests are currently failing because of the cache",
                Some("CI status"),
            ),
            ("There are 3 failing tests.", Some("CI status")),
            ("CI is red on feature/login", Some("CI status")),
            ("Keep CI green.", None),
            ("The CI job runs the tests and reports failed checks.", None),
            (
                "CI checks broken links, and a failed build blocks the merge.",
                None,
            ),
            ("The `perf` job in CI turns red on a regression.", None),
            ("CI is red on any warning.", None),
            ("Run the tests before you commit.", None),
            ("Listen on 127.0.0.1:8080, see section 2.1", None),
        ] {
            assert_eq!(operational(line), expected, "{line}");
        }
    }

    #[test]
    fn the_budget_itself_is_within_it_and_examples_are_left_alone() {
        let text = "a\r\n```\nserde = \"1.0.2\"\n```\nat 1.2.3\n";
        let messages = |budget| {
            judge("f", text, budget)
                .into_iter()
                .map(|found| found.message)
                .collect::<Vec<_>>()
        };
        assert_eq!(messages(5), ["holds operational data: line 5 (a version)"]);
        assert_eq!(messages(4)[0], "has 5 lines, and its budget is 4");
    }
}
