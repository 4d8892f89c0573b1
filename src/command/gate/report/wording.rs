//! The sentences that every format shares.

use std::collections::{BTreeMap, BTreeSet};

use super::outcome::{Accepted, Comparison, Failed, Note, Sides, Split, Update};
use super::phrase::{Phrase, extent};
use super::rank::{Group, Headline};
use crate::command::base::display::{clipped, counted, first, plain};
use crate::command::gate::revision::commit::abbreviated;
use crate::command::gate::verdict::build_settings::BuildChange;
use crate::command::gate::verdict::counters::{ByName, Count};
use crate::command::gate::verdict::delta::Delta;
use crate::command::gate::verdict::environment::Drift;
use crate::command::gate::verdict::finding::{Detail, Finding, Kind};
use crate::command::gate::verdict::history::Record;
use crate::command::gate::verdict::suite_record::SuiteChange;

/// What stands for a count that is absent.
const NONE: &str = "none";

/// The title of the scenarios that have `headline`, and what it means in plain words.
pub fn headline(headline: Headline, sides: &Sides) -> (&'static str, Phrase) {
    use Kind::{MissingKey, OrphanKey};

    let (title, meaning) = match (headline, sides) {
        (Headline::Leak, _) => (
            "possible leak",
            "frees fell, and allocations did not fall as far",
        ),
        (Headline::Renamed, Sides::Accepted) => {
            ("renamed", "a scenario keeps its history under a new name")
        }
        (Headline::Renamed, _) => (
            "possible rename",
            "a scenario vanished, and a new one has the same counts",
        ),
        (Headline::Kind(MissingKey), Sides::Accepted) => {
            ("new", "a scenario or a counter was added")
        }
        (Headline::Kind(OrphanKey), Sides::Accepted) => (
            "removed",
            "a scenario was retired, or a counter was dropped",
        ),
        (Headline::Kind(MissingKey), Sides::Between { after, .. }) => {
            return ("added", Phrase::from("only in ").name(after));
        }
        (Headline::Kind(OrphanKey), Sides::Between { before, .. }) => {
            return ("removed", Phrase::from("only in ").name(before));
        }
        (Headline::Kind(kind), _) => (kind.name(), kind.meaning()),
    };
    (title, meaning.into())
}

/// What a finding says beyond its kind, scenario and counter.
pub fn statement(finding: &Finding, sides: &Sides) -> Phrase {
    let (held, measured) = (finding.baseline, finding.measured);
    match &finding.detail {
        Detail::Varied { values, .. } => {
            let values: Vec<String> = values.iter().map(|value| number(*value)).collect();
            let held = held
                .map(|held| format!("; baseline {held}"))
                .unwrap_or_default();
            format!("runs gave {}{held}", values.join(", ")).into()
        }
        Detail::Edited { reviewed } => format!(
            "reviewed {}, baseline {}{}",
            number(*reviewed),
            number(held),
            difference(*reviewed, held)
        )
        .into(),
        Detail::OneSided { in_baseline: true } => {
            "in the baseline, but no review accepts it".into()
        }
        Detail::OneSided { in_baseline: false } => {
            "accepted by a review, but not in the baseline".into()
        }
        Detail::Lost { review } => Phrase::default()
            .name(review)
            .words(" is in the base revision, but removed or changed here"),
        Detail::Breach { ceiling } => format!(
            "measured {}, above its ceiling of {ceiling}",
            number(measured)
        )
        .into(),
        Detail::Growth(excess) => {
            let point = |(size, count)| format!("{count} at {size}");
            let points = Vec::from_iter(excess.sizes.iter().zip(&excess.counts).map(point));
            format!(
                "declared {}, but fits {}: {}",
                excess.declared,
                excess.fits,
                points.join(", ")
            )
            .into()
        }
        Detail::Setting {
            setting,
            before,
            after,
        } => {
            let value = |value: &Option<String>| match value {
                Some(value) => Phrase::default().name(value),
                None => "Cargo's default".into(),
            };
            (Phrase::default()
                .name(setting)
                .words(" was ")
                .then(value(before)))
            .words(", and is ")
            .then(value(after))
        }
        Detail::Heads { reviews } => {
            let reviews: Vec<String> = reviews.iter().map(ToString::to_string).collect();
            Phrase::from("reviews ")
                .name(&reviews.join(" and "))
                .words(" disagree")
        }
        Detail::Sum { .. } => format!(
            "the merged changes add up to {}, measured {}{}",
            number(held),
            number(measured),
            difference(held, measured)
        )
        .into(),
        Detail::Toolchain {
            review,
            toolchain_of,
        } => Phrase::from("the review ")
            .name(&review.to_string())
            .words(" takes the toolchain's part from ")
            .name(abbreviated(toolchain_of))
            .words(", which the base branch does not have"),
        Detail::Suite { suite } => suite_change(suite),
        Detail::None {} if finding.counter.is_none() => {
            headline(Headline::Kind(finding.kind), sides).1
        }
        Detail::None {} => {
            (pair(&number(held), &number(measured), sides) + &difference(held, measured)).into()
        }
    }
}

fn suite_change(change: &SuiteChange) -> Phrase {
    match change {
        SuiteChange::Count { before, after, .. } => format!(
            "the base's suite counted {before}, and counts {} on this code{}",
            number(*after),
            difference(Some(*before), *after)
        )
        .into(),
        SuiteChange::Broken { .. } => "the base's suite does not build or run on this code".into(),
        SuiteChange::Uncounted { file, line } => Phrase::default()
            .name(file)
            .words(" now leaves work uncounted: ")
            .name(&clipped(line, LONGEST_CAUSE)),
        SuiteChange::Feature { feature } => {
            Phrase::from("only the suite turns on the feature ").name(feature)
        }
    }
}

/// What a review accepts of a change of the suite, in whole sentences.
pub fn suite(changes: &[SuiteChange]) -> Vec<Phrase> {
    const MOST: usize = 10;
    let sentence = |change: &SuiteChange| {
        let start = match change {
            SuiteChange::Count {
                scenario, counter, ..
            } => Phrase::from("The suite has changed for ")
                .name(counter)
                .words(" of ")
                .name(scenario),
            _ => "The suite has changed".into(),
        };
        start.words(": ").then(suite_change(change)).words(".")
    };
    let (shown, rest) = first(changes, MOST, false);
    let rest = (!rest.is_empty()).then(|| {
        format!(
            "The review lists {} of the suite.",
            counted(rest.len(), "more change")
        )
        .into()
    });
    shown.iter().map(sentence).chain(rest).collect()
}

/// The title of each part of a change, with that part.
pub fn parts(split: &Split) -> [(Phrase, &[Delta]); 2] {
    let code = if split.code.is_empty() {
        "The code's part is nothing"
    } else {
        "The code's part"
    };
    [
        (
            Phrase::from("The toolchain's part, as measured on ").name(&split.base),
            &split.toolchain,
        ),
        (code.into(), &split.code),
    ]
}

/// The lines of a diff of the suite that a report shows.
pub fn diff_lines(diff: &str, all: bool) -> Vec<String> {
    const MOST: usize = 40;
    let lines = Vec::from_iter(diff.lines());
    let (shown, rest) = first(&lines, MOST, all);
    let rest = (!rest.is_empty()).then(|| {
        format!(
            "and {}, which `--all` shows",
            counted(rest.len(), "more line")
        )
    });
    shown
        .iter()
        .map(|line| plain(&clipped(&line.replace('\t', "    "), LONGEST_CAUSE)).into_owned())
        .chain(rest)
        .collect()
}

/// What stands above those.
pub const SUITE_DIFF: &str = "The suite's change";

/// Two counts, side by side.
pub fn pair(before: &str, after: &str, sides: &Sides) -> String {
    match sides {
        Sides::Gate => format!("baseline {before}, measured {after}"),
        // A heading or a label says that the counter is new, or gone.
        _ if before == NONE => after.to_owned(),
        _ if after == NONE => format!("was {before}"),
        Sides::Accepted | Sides::Between { .. } => format!("{before} -> {after}"),
    }
}

/// Each finding of a scenario on a line of its own. A count that fell is called an improvement
/// only if nothing worse happened to the scenario.
pub fn lines(group: &Group<'_>, sides: &Sides) -> Vec<String> {
    let line = |finding: &Finding| {
        let own = Headline::Kind(finding.kind);
        let label = match finding.kind {
            _ if group.worst == Some(finding) => headline(group.headline, sides).0,
            Kind::Improvement if group.headline != own => "lower",
            _ => headline(own, sides).0,
        };
        let names = [
            Some(label),
            finding.scenario.as_deref(),
            finding.counter.as_deref(),
        ];
        let names: String = (names.into_iter().flatten())
            .map(|name| format!("{}: ", plain(name)))
            .collect();
        let percent = percent_of(finding);
        let joint = if percent.is_empty() { "" } else { ", " };
        format!(
            "{names}{}{joint}{percent}",
            statement(finding, sides).plain()
        )
    };
    let others = (group.findings.iter().copied()).filter(|&finding| group.worst != Some(finding));
    group.worst.into_iter().chain(others).map(line).collect()
}

pub fn number(value: Option<Count>) -> String {
    value.map_or(NONE.into(), |value| value.to_string())
}

/// ` (+3)`, or nothing where a side is absent.
pub fn difference(from: Option<Count>, to: Option<Count>) -> String {
    from.zip(to)
        .map(|(from, to)| format!(" ({:+})", i128::from(to.0) - i128::from(from.0)))
        .unwrap_or_default()
}

/// The percentage by which a finding's counter moved, or nothing if it has none.
pub fn percent_of(finding: &Finding) -> String {
    match (finding.difference(), finding.baseline, finding.measured) {
        (Some(_), Some(from), Some(to)) => percent(from, to),
        _ => String::new(),
    }
}

/// A change as a percentage. Rounding never makes it look like no change, or like a fall to 0.
pub fn percent(from: Count, to: Count) -> String {
    if from.0 == 0 {
        return "from 0".into();
    }
    let sign = if to > from { '+' } else { '-' };
    match 100.0 * from.0.abs_diff(to.0) as f64 / from.0 as f64 {
        99.0.. if to < from && to.0 > 0 => "-99%".into(),
        size @ 9.95.. => format!("{sign}{:.0}%", size.round()),
        size @ 0.095.. => format!("{sign}{size:.1}%"),
        size @ 0.01.. => format!("{sign}{size:.2}%"),
        _ => format!("{sign}<0.01%"),
    }
}

/// How many characters of a failure's cause a note shows. JSON has all of it.
const LONGEST_CAUSE: usize = 400;

/// What to read before a comparison's findings: where time disagrees, how the environment differs,
/// and then its notes.
pub fn notes(comparison: &Comparison) -> Vec<Note> {
    let drift = |drift: &Drift| {
        let (before, after) = match comparison.sides {
            Sides::Between { .. } => ("first", ", then "),
            Sides::Gate | Sides::Accepted => ("accepted with", ", measured with "),
        };
        let field = match drift.field {
            "method" => "method by which check-perf counts",
            "link" => "link of the build that counts steps",
            "cpu" => "simulated processor",
            other => other,
        };
        let text = format!("The {field} differs, which can change counts: {before} ");
        let text = Phrase::from(text).name(&drift.accepted).words(after);
        Note::new("environment", text.name(&drift.measured).words("."))
    };
    let failure = |Failed {
                       scenario,
                       side,
                       cause,
                   }: &Failed| {
        let cause = Vec::from_iter(
            cause
                .lines()
                .map(|line| line.trim_start_matches([' ', '|'])),
        )
        .join(": ");
        let text = Phrase::default()
            .name(scenario)
            .words(" failed in ")
            .name(side);
        Note::new(
            "failed",
            text.words(": ").name(&clipped(&cause, LONGEST_CAUSE)),
        )
    };
    let notes = (comparison.failed.iter().map(failure)).chain(comparison.notes.iter().cloned());
    let drift = comparison.drift.iter().map(drift);
    (comparison
        .time
        .notes()
        .into_iter()
        .chain(drift)
        .chain(notes))
    .collect()
}

/// The verdict as a word, and what it rests on.
pub fn verdict(comparison: &Comparison, partial: bool) -> (&'static str, Phrase) {
    let Comparison {
        baseline, findings, ..
    } = comparison;
    let noun = if partial {
        "selected scenario"
    } else {
        "scenario"
    };
    let scenarios = counted(comparison.scenarios.len(), noun);
    let counters = comparison.measured.values().map(|counters| counters.len());
    let all_equal = format!(
        "{} in {scenarios}, all equal",
        counted(counters.sum(), "counter")
    );
    let found = counted(findings.len(), "finding");
    let (word, sentence) = match &comparison.sides {
        _ if !comparison.failed.is_empty() => {
            let failed = BTreeSet::from_iter(comparison.failed.iter().map(|own| &own.scenario));
            let (failed, differences) = (
                counted(failed.len(), "scenario"),
                counted(findings.len(), "difference"),
            );
            (
                "incomplete",
                format!("{failed} failed, and {scenarios} that ran had {differences}").into(),
            )
        }
        Sides::Between { before, after } if findings.is_empty() => (
            "equal",
            Phrase::from(all_equal)
                .words(" in ")
                .name(before)
                .words(" and ")
                .name(after),
        ),
        Sides::Between { before, after } => (
            "different",
            Phrase::from(counted(findings.len(), "difference"))
                .words(" from ")
                .name(before)
                .words(" to ")
                .name(after)
                .words(format!(", comparing {scenarios}")),
        ),
        _ if findings.is_empty() => ("pass", Phrase::from(all_equal).words(" to ").name(baseline)),
        _ if comparison.is_refused_update => (
            "refused",
            format!("{found} that a reason alone cannot accept; nothing was written").into(),
        ),
        _ => (
            "fail",
            Phrase::from(format!("{found}, from comparing {scenarios} with ")).name(baseline),
        ),
    };
    let end = if partial { " (partial)." } else { "." };
    match &comparison.accepted {
        // Without this, a pass with `--base main` would read as "equal to main".
        Some(
            accepted @ Accepted {
                base,
                changes,
                build,
                reviews,
            },
        ) if findings.is_empty() => {
            let is_rebuilt = build.as_ref().is_some_and(|build| build.before.is_some());
            let since = match (changes.len(), reviews.len()) {
                (_, 0) => " No change to it was accepted since ".to_owned(),
                (0, _) if is_rebuilt => " The build's settings have changed since ".to_owned(),
                (0, _) => " Its reviews add up to no change since ".to_owned(),
                (count, _) => format!(
                    " That baseline has changed for {} since ",
                    counted(count, "scenario")
                ),
            };
            let sentence = sentence.words(" in this checkout").words(end);
            let suite = if accepted.has_new_suite() {
                ". A change of the suite was accepted."
            } else {
                "."
            };
            (word, sentence.words(since).name(base).words(suite))
        }
        _ => (word, sentence.words(end)),
    }
}

/// What stands above the changes that were accepted since the base, if there is a review of any.
pub fn accepted(comparison: &Comparison) -> Option<(Phrase, &Accepted)> {
    let accepted = comparison
        .accepted
        .as_ref()
        .filter(|accepted| !accepted.reviews.is_empty())?;
    let reviews = counted(accepted.reviews.len(), "review");
    let title = Phrase::from("Accepted since ")
        .name(&accepted.base)
        .words(format!(", in {reviews}"));
    Some((title, accepted))
}

/// What a review did to a scenario, apart from changing its counts. It may hold users' text.
pub fn event(change: &Delta) -> Option<String> {
    match (&change.after, &change.retirement, &change.renamed_from) {
        (None, Some(entry), _) => Some(format!(
            "retired on {} by {}: {}",
            entry.date, entry.reviewer, entry.reason
        )),
        (None, None, _) => Some("retired".into()),
        (_, _, Some(old)) => Some(format!("renamed from {old}")),
        _ => (change.before == change.after)
            .then(|| "kept as it was, settling reviews that disagreed".into()),
    }
}

/// What a review does to the build's settings, in whole sentences.
pub fn build(change: &BuildChange) -> Vec<Phrase> {
    if change.before.is_some() {
        let sentence = |finding: &Finding| {
            let text = statement(finding, &Sides::Accepted);
            Phrase::from("The build's setting ").then(text).words(".")
        };
        return change.findings().iter().map(sentence).collect();
    }
    let setting = |(name, value)| Phrase::default().name(&format!("{name} = {value}"));
    let settings = (change.after.iter().map(setting)).reduce(|all, one| all.words(", ").then(one));
    let text = Phrase::from("The build's settings are recorded: ")
        .then(settings.unwrap_or_else(|| "all are Cargo's defaults".into()));
    vec![text.words(".")]
}

/// Which scenarios ran code whose work is not counted: a sentence for each set of such code.
pub fn not_counted(scenarios: &ByName<BTreeSet<String>>) -> Vec<Phrase> {
    let mut groups = BTreeMap::<_, Vec<&str>>::new();
    for (scenario, code) in scenarios.iter() {
        groups.entry(code).or_default().push(scenario);
    }
    let sentence = |(code, scenarios): (&BTreeSet<String>, Vec<&str>)| {
        Phrase::from("The work done in ")
            .then(Phrase::list(code.iter().map(String::as_str)))
            .words(" is not counted in ")
            .then(Phrase::list(scenarios))
            .words(", since check-perf did not build that code.")
    };
    groups.into_iter().map(sentence).collect()
}

/// What a review says beyond its reason and its counts, in whole sentences.
pub fn remarks(record: &Record) -> Vec<Phrase> {
    let mut remarks = Vec::from_iter(record.build.iter().flat_map(build));
    remarks.extend(not_counted(&record.not_counted));
    remarks.extend(suite(&record.suite));
    let measured_on = |commit: &String| {
        Phrase::from("This is the toolchain's part alone, as measured on ")
            .name(abbreviated(commit))
            .words(".")
    };
    remarks.extend(record.toolchain_of.iter().map(measured_on));
    remarks
}

/// What an update did, as a word and a sentence.
pub fn update(update: &Update, partial: bool) -> (&'static str, Phrase) {
    let partial = if partial { " (partial)" } else { "" };
    let written = Vec::from_iter(update.written());
    if written.is_empty() {
        return (
            "pass",
            format!("nothing to accept, so nothing was written{partial}.").into(),
        );
    }
    let (word, what) = match update.review {
        None => (
            "repaired",
            "the reviews already hold these counts".to_owned(),
        ),
        Some(_) if update.changes.is_empty() && !update.suite.is_empty() => {
            ("accepted", "the change of the suite".to_owned())
        }
        Some(_) => (
            "accepted",
            extent(update.changes.len(), update.build.as_ref()),
        ),
    };
    if let Some(commit) = &update.pushed {
        return (
            word,
            Phrase::from(format!("{what}. The commit {commit} has "))
                .then(Phrase::list(written))
                .words("."),
        );
    }
    let sentence = Phrase::from(format!("{what}{partial}. Commit "));
    (
        word,
        sentence
            .then(Phrase::list(written))
            .words(" with your change."),
    )
}

/// What stands above an update's repairs.
pub const REPAIRS: &str = "The baseline file differed from its reviews, and is put right:";

/// What stands above the findings of a report that also shows accepted changes.
pub const UNACCEPTED: &str = "Not accepted";

/// What follows a digest that leaves something out.
pub const ABRIDGED: &str = "Add `--all` to list every scenario with its own counts.";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_never_rounds_to_nothing_or_to_everything() {
        for (from, to, expected) in [
            (3, 5, "+67%"),
            (200, 203, "+1.5%"),
            (32_000, 32_007, "+0.02%"),
            (u64::MAX - 1, u64::MAX, "+<0.01%"),
            (1_000, 1, "-99%"),
            (1_000, 0, "-100%"),
            (0, 4, "from 0"),
        ] {
            assert_eq!(percent(Count(from), Count(to)), expected);
        }
    }
}
