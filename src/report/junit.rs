//! The report as JUnit XML: a test case for each scenario, and one for the baseline as a whole.

use std::collections::BTreeMap;

use super::outcome::{Comparison, Outcome, Report};
use super::{human, wording};
use crate::display::markup;
use crate::gate::finding::Finding;

struct Case<'a> {
    name: &'a str,
    /// A `<failure>` or an `<error>`.
    problem: Option<String>,
}

pub fn render(report: &Report) -> String {
    let (cases, output) = match &report.outcome {
        Outcome::Compared(comparison) => (cases(comparison), human::steps(&comparison.next)),
        Outcome::Updated(update) => (
            update
                .scenarios
                .iter()
                .map(|name| Case {
                    name,
                    problem: None,
                })
                .collect(),
            update.diff.clone(),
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
    let mut grouped: BTreeMap<Option<&str>, Vec<&Finding>> = comparison
        .scenarios
        .iter()
        .map(|name| (Some(&**name), Vec::new()))
        .collect();
    for finding in &comparison.findings {
        grouped
            .entry(finding.scenario.as_deref())
            .or_default()
            .push(finding);
    }
    // Many readers show only a case's first `<failure>`, so each has one, with all its findings.
    let failure = |findings: &[&Finding]| {
        let line = |finding: &&Finding| wording::line(finding);
        let drift = comparison
            .drift
            .iter()
            .map(|drift| wording::drift(drift, wording::unquoted));
        let body: Vec<String> = drift.chain(findings.iter().map(line)).collect();
        findings
            .first()
            .map(|first| problem("failure", first.kind.name(), &line(first), &body.join("\n")))
    };
    grouped
        .into_iter()
        .map(|(name, findings)| Case {
            name: name.unwrap_or(&comparison.baseline),
            problem: failure(&findings),
        })
        .collect()
}

fn problem(element: &str, kind: &str, message: &str, body: &str) -> String {
    let message = markup(message.lines().next().unwrap_or(""));
    format!(
        r#"<{element} type="{kind}" message="{message}">{}</{element}>"#,
        lines(body)
    )
}

fn lines(text: &str) -> String {
    text.lines().map(markup).collect::<Vec<_>>().join("\n")
}
