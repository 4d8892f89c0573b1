//! The report as JUnit XML: a test case for each scenario, and one for the baseline as a whole.

use std::collections::BTreeMap;

use super::outcome::{Comparison, Note, Outcome, Report};
use super::rank::{self, Group};
use super::{human, wording};
use crate::command::base::display::{line_start, markup};

struct Case<'a> {
    name: &'a str,
    /// A `<failure>` or an `<error>`.
    problem: Option<String>,
}

pub fn render(report: &Report) -> String {
    let (cases, output) = match &report.outcome {
        Outcome::Compared(comparison) => (
            cases(comparison),
            notes(&wording::notes(comparison))
                + &human::uncoloured(
                    &(human::explained(comparison) + &human::time(&comparison.time, true)),
                )
                + &human::steps(&comparison.next),
        ),
        Outcome::Updated(update) => (
            update
                .measured
                .keys()
                .map(|name| Case {
                    name,
                    problem: None,
                })
                .collect(),
            notes(&update.notes) + &human::uncoloured(&human::preview(update, true)),
        ),
        Outcome::Error(message) => (
            vec![Case {
                name: "(gate)",
                problem: Some(problem("error", "error", message, message)),
            }],
            String::new(),
        ),
    };
    let problems = cases.iter().filter(|case| case.problem.is_some()).count();
    let (failures, errors) = if matches!(report.outcome, Outcome::Error(_)) {
        (0, problems)
    } else {
        (problems, 0)
    };
    let totals = format!(
        r#"name="check-perf" tests="{}" failures="{failures}" errors="{errors}""#,
        cases.len()
    );
    let case = |case: &Case<'_>| {
        let open = format!(
            r#"    <testcase classname="check-perf" name="{}" time="0""#,
            markup(case.name)
        );
        match &case.problem {
            None => format!("{open}/>\n"),
            Some(problem) => format!("{open}>\n      {problem}\n    </testcase>\n"),
        }
    };
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites {totals}>
  <testsuite {totals} skipped="0" time="0">
    <properties>
      <property name="partial" value="{}"/>
    </properties>
{}    <system-out>{}</system-out>
  </testsuite>
</testsuites>
"#,
        report.partial,
        cases.iter().map(case).collect::<String>(),
        lines(&output),
    )
}

fn cases(comparison: &Comparison) -> Vec<Case<'_>> {
    let groups = rank::groups(&comparison.findings, &[]);
    let mut by_scenario: BTreeMap<Option<&str>, Vec<&Group<'_>>> = comparison
        .scenarios
        .iter()
        .map(|name| (Some(&**name), Vec::new()))
        .collect();
    for group in &groups {
        by_scenario.entry(group.scenario).or_default().push(group);
    }
    let notes = notes(&wording::notes(comparison));
    // Many readers show only a case's first `<failure>`, so each has one, with all its findings.
    let failure = |groups: &[&Group<'_>]| {
        let kind = groups.first()?.worst?.kind;
        let lines = groups
            .iter()
            .flat_map(|group| wording::lines(group, &comparison.sides));
        let lines = lines.collect::<Vec<_>>().join("\n");
        let causes = comparison.explained.iter().flat_map(|all| &all.causes);
        let causes = causes.filter(|cause| Some(&*cause.scenario) == groups[0].scenario);
        let causes = human::uncoloured(&String::from_iter(causes.map(human::cause)));
        Some(problem(
            "failure",
            kind.name(),
            &lines,
            &format!("{notes}{lines}\n{causes}"),
        ))
    };
    by_scenario
        .into_iter()
        .map(|(name, groups)| Case {
            name: name.unwrap_or(&comparison.baseline),
            problem: failure(&groups),
        })
        .chain(comparison.failed.iter().map(|failed| Case {
            name: &failed.scenario,
            problem: Some(problem("failure", "failed", &failed.cause, &failed.cause)),
        }))
        .collect()
}

fn notes(notes: &[Note]) -> String {
    notes.iter().map(|note| note.text.plain() + "\n").collect()
}

fn problem(element: &str, kind: &str, message: &str, body: &str) -> String {
    let message = markup(message.lines().next().unwrap_or(""));
    format!(
        r#"<{element} type="{kind}" message="{message}">{}</{element}>"#,
        lines(body)
    )
}

fn lines(text: &str) -> String {
    text.lines()
        .map(markup)
        .map(line_start)
        .collect::<Vec<_>>()
        .join("\n")
}
