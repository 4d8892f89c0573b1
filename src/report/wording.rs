//! The sentences that every format shares. They hold users' text only as one plain line.

use super::outcome::{Comparison, Update};
use crate::display::{counted, plain};
use crate::gate::counters::Count;
use crate::gate::environment::Drift;
use crate::gate::finding::{Detail, Finding, Kind};

/// What a finding says beyond its kind, scenario and counter.
pub fn statement(finding: &Finding) -> String {
    let (held, measured) = (finding.baseline, finding.measured);
    match &finding.detail {
        Detail::Varied { values, .. } => {
            let values: Vec<String> = values.iter().map(|value| number(*value)).collect();
            let held = held
                .map(|held| format!("; baseline {held}"))
                .unwrap_or_default();
            format!("runs gave {}{held}", values.join(", "))
        }
        Detail::Edited { reviewed } => format!(
            "reviewed {}, baseline {}{}",
            number(*reviewed),
            number(held),
            difference(*reviewed, held)
        ),
        Detail::OneSided { in_baseline: true } => {
            "in the baseline, but no review accepts it".into()
        }
        Detail::OneSided { in_baseline: false } => {
            "accepted by a review, but not in the baseline".into()
        }
        Detail::Lost { review } => format!(
            "{} is in the base revision, but removed or changed here",
            plain(review)
        ),
        Detail::Heads { reviews } => {
            let reviews: Vec<String> = reviews.iter().map(ToString::to_string).collect();
            format!("reviews {} disagree", reviews.join(" and "))
        }
        Detail::None {} => match finding.kind {
            Kind::EmptyBaseline => "the baseline is absent or has no scenarios".into(),
            Kind::MissingKey if finding.counter.is_none() => {
                "measured, but not in the baseline".into()
            }
            Kind::OrphanKey if finding.counter.is_none() => {
                "accepted earlier, but not measured".into()
            }
            _ => format!(
                "baseline {}, measured {}{}",
                number(held),
                number(measured),
                difference(held, measured)
            ),
        },
    }
}

/// A whole finding on one line.
pub fn line(finding: &Finding) -> String {
    let names = [
        Some(finding.kind.name()),
        finding.scenario.as_deref(),
        finding.counter.as_deref(),
    ];
    names
        .into_iter()
        .flatten()
        .map(|name| format!("{}: ", plain(name)))
        .collect::<String>()
        + &statement(finding)
}

pub fn number(value: Option<Count>) -> String {
    value.map_or("none".into(), |value| value.to_string())
}

/// ` (+3)`, or nothing where a side is absent.
pub fn difference(from: Option<Count>, to: Option<Count>) -> String {
    from.zip(to)
        .map(|(from, to)| format!(" ({:+})", i128::from(to.0) - i128::from(from.0)))
        .unwrap_or_default()
}

/// `quote` sets users' text apart, in the format's own way.
pub fn drift(drift: &Drift, quote: fn(&str) -> String) -> String {
    let Drift {
        field,
        accepted,
        measured,
    } = drift;
    format!(
        "The {field} differs, which can change counts: accepted with {}, measured with {}.",
        quote(accepted),
        quote(measured)
    )
}

/// The verdict as a word, and what it rests on.
pub fn verdict(comparison: &Comparison, partial: bool) -> (&'static str, String) {
    let Comparison {
        baseline, findings, ..
    } = comparison;
    let scenarios = counted(
        comparison.scenarios.len(),
        if partial {
            "selected scenario"
        } else {
            "scenario"
        },
    );
    let found = counted(findings.len(), "finding");
    let (word, sentence) = if findings.is_empty() {
        (
            "pass",
            format!(
                "{} in {scenarios}, all equal to {baseline}",
                counted(comparison.counters, "counter")
            ),
        )
    } else if comparison.is_refused_update {
        (
            "refused",
            format!("{found} that a reason alone cannot accept; nothing was written"),
        )
    } else {
        (
            "fail",
            format!("{found}, from comparing {scenarios} with {baseline}"),
        )
    };
    (word, sentence + if partial { " (partial)." } else { "." })
}

/// What an update did, as a word and a sentence.
pub fn update(update: &Update, partial: bool, quote: fn(&str) -> String) -> (&'static str, String) {
    let partial = if partial { " (partial)" } else { "" };
    let baseline = update.wrote_baseline.then_some(&update.baseline);
    let written: Vec<String> = update
        .restored
        .iter()
        .chain(&update.review)
        .chain(baseline)
        .map(|path| quote(path))
        .collect();
    let commit = format!("Commit {} with your change.", written.join(" and "));
    match (&update.review, written.is_empty()) {
        (_, true) => (
            "pass",
            format!("nothing to accept, so nothing was written{partial}."),
        ),
        (None, false) => (
            "repaired",
            format!("the reviews already hold these counts{partial}. {commit}"),
        ),
        (Some(_), false) => (
            "accepted",
            format!(
                "{}{partial}. {commit}",
                counted(update.accepted, "scenario")
            ),
        ),
    }
}

/// For [`drift`] and [`update`], in a format without markup.
pub fn unquoted(text: &str) -> String {
    plain(text).into_owned()
}
