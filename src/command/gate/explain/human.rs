//! An explanation for a person: tables for steps, for I/O, for the allocator and for each named
//! counter.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};

use super::compare::{self, Change, Pair};
use super::explanation::Explanation;
use super::names;
use super::profile::Profile;
use super::sampling::Sampling;
use super::sites::{Callee, Site};
use super::table::Table;
use super::varying;
use crate::command::base::display::{clipped, counted, first, plain};
use crate::measure::family::alloc::PEAK_BYTES;
use crate::measure::family::work::STEPS;
use crate::measure::family::{ALLOC, Counter, IO, WORK};

/// How many sites a table shows, and how many callees a site, unless all are asked for.
const SITES: usize = 20;
const CALLEES: usize = 8;
/// How many characters of a line of source are shown. A generated line can run to thousands.
const LONGEST_SOURCE: usize = 120;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

pub fn render(explanation: &Explanation, all: bool) -> String {
    let Explanation {
        scenario,
        now,
        base,
        notes,
    } = explanation;
    let sites = explanation.sites();
    let signed = base.is_some();

    let is_real = |site: &&Pair<Site>| site.change.len() > 1 || !explanation.is_within_error(site);
    let summary = match (base, sites.iter().filter(is_real).count()) {
        (None, count) => counted(count, "site"),
        (Some(base), _) if sites.is_empty() => format!("no site changed since {}", base.revision),
        (Some(base), count) => {
            format!("{} changed since {}", counted(count, "site"), base.revision)
        }
    };
    let mut parts = vec![format!(
        "{BOLD}{}{BOLD:#}: {}\n",
        plain(scenario),
        plain(&summary)
    )];

    parts.extend(work_tables(explanation, &sites, all));

    let mut columns = ALLOC.columns();
    columns.retain(|(counter, _)| {
        now.counters.contains_key(*counter)
            || sites.iter().any(|site| site.change.contains_key(*counter))
    });
    let allocating = ranked(&sites, &columns);
    if !allocating.is_empty() {
        parts.push(tabulate(
            Table::new(&columns, signed),
            &allocating,
            &[],
            all,
        ));
    } else if !signed && !columns.is_empty() {
        parts.push("Nothing is allocated or freed inside the window.\n".to_owned());
    }

    let named = sites.iter().flat_map(|site| named_counters(site, signed));
    for counter in named.collect::<BTreeSet<_>>() {
        let mut counting: Vec<_> = sites
            .iter()
            .filter(|site| named_counters(site, signed).contains(&counter))
            .collect();
        counting.sort_by_key(|site| Reverse(site.change.get(counter).map(|change| change.abs())));
        let heading = plain(counter);
        parts.push(tabulate(
            Table::new(&[(counter, &heading)], signed),
            &counting,
            &[],
            all,
        ));
    }

    if !now.varying.is_empty() {
        parts.push(varying::render(&now.varying, all));
    }

    let mut closing = totals(explanation);
    let is_equal = explanation
        .base_profile()
        .is_some_and(|base| base.counters == now.counters);
    if is_equal && sites.is_empty() {
        closing += "If the change is already committed, name an earlier revision.\n";
    }
    closing.extend(
        notes
            .iter()
            .map(|note| format!("{BOLD}note:{BOLD:#} {}\n", plain(note))),
    );
    parts.push(closing);
    parts.join("\n")
}

/// The tables of steps, of bulk bytes and of I/O. Against a base, the one whose totals moved
/// furthest comes first.
fn work_tables(explanation: &Explanation, sites: &[Pair<Site>], all: bool) -> Vec<String> {
    let mut tables = Vec::from_iter(
        WORK.columns()
            .into_iter()
            .map(|column| vec![column])
            .chain([IO.columns()]),
    );
    for columns in &mut tables {
        columns.retain(|(counter, _)| sites.iter().any(|site| site.change.contains_key(*counter)));
    }
    tables.retain(|columns| !columns.is_empty());
    if let Some(base) = explanation.base_profile() {
        let factor = |(counter, _): &(&str, &str)| {
            let [then, now] = [base, &explanation.now]
                .map(|side| side.counters.get(*counter).map_or(0, |count| *count));
            (100 * (u128::from(then.max(now)) + 1)) / (u128::from(then.min(now)) + 1)
        };
        tables.sort_by_key(|columns| Reverse(columns.iter().map(factor).max()));
    }
    let table = |columns: &Vec<(&str, &str)>| {
        let is_unsure =
            |site: &&Pair<Site>| columns[0].0 == STEPS && explanation.is_within_error(site);
        let (unsure, sure): (Vec<_>, Vec<_>) =
            ranked(sites, columns).into_iter().partition(is_unsure);
        tabulate(
            Table::new(columns, explanation.base.is_some()),
            &sure,
            &unsure,
            all,
        )
    };
    tables.iter().map(table).collect()
}

/// The pairs that have something for `columns`, largest first.
fn ranked<'a, 'b, T>(pairs: &'a [Pair<'b, T>], columns: &[(&str, &str)]) -> Vec<&'a Pair<'b, T>> {
    let is_shown = |counter: &str| columns.iter().any(|column| column.0 == counter);
    let mut shown = Vec::from_iter(
        pairs
            .iter()
            .filter(|pair| pair.change.keys().any(|counter| is_shown(counter))),
    );
    shown.sort_by_key(|pair| Reverse(compare::weight(&pair.change, is_shown)));
    shown
}

fn named_counters<'a>(site: &'a Pair<Site>, only_changed: bool) -> Vec<&'a str> {
    let counters: Vec<_> = match only_changed {
        true => site.change.keys().collect(),
        false => site.latest.counters.keys().collect(),
    };
    counters
        .into_iter()
        .map(String::as_str)
        .filter(|counter| Counter::named(counter).is_none())
        .collect()
}

/// Fills `table`. The `unsure` sites, whose change may be only the error of sampling, share one row.
fn tabulate(mut table: Table, sites: &[&Pair<Site>], unsure: &[&Pair<Site>], all: bool) -> String {
    let signed = table.signed;
    let (shown, rest) = first(sites, SITES, all);
    for site in shown {
        table.row([&site.change], PLAIN, site_label(site, signed));
        if let Some(source) = &site.latest.source {
            table.continuation(
                PLAIN,
                format!("  | {}", plain(&clipped(source, LONGEST_SOURCE))),
            );
        }
        let callees = compare::callees(site);
        let callees = ranked(&callees, table.columns);
        let is_whole = |callee: &Change| {
            table
                .columns
                .iter()
                .all(|(counter, _)| callee.get(*counter) == site.change.get(*counter))
        };
        match callees.as_slice() {
            [only] if is_whole(&only.change) => table.continuation(DIM, callee_label(only, signed)),
            _ => {
                let (shown, rest) = first(&callees, CALLEES, all);
                for callee in shown {
                    table.row([&callee.change], DIM, callee_label(callee, signed));
                }
                fold(
                    &mut table,
                    rest.iter().map(|callee| &callee.change),
                    "  by ",
                    "more function",
                );
            }
        }
    }
    fold(
        &mut table,
        rest.iter().map(|site| &site.change),
        "",
        "more site",
    );
    if !unsure.is_empty() {
        let label = format!(
            "{} within the error of sampling",
            counted(unsure.len(), "site")
        );
        table.row(unsure.iter().map(|site| &site.change), DIM, label);
    }
    if sites.len() + unsure.len() > 1 {
        table.row(
            sites.iter().chain(unsure).map(|site| &site.change),
            BOLD,
            "total".to_owned(),
        );
    }
    table.render()
}

/// Adds one row for all that is not shown, so that the columns still add up.
fn fold<'a>(
    table: &mut Table,
    rest: impl ExactSizeIterator<Item = &'a Change>,
    lead: &str,
    noun: &str,
) {
    if rest.len() > 0 {
        let label = format!("{lead}{} (see --all)", counted(rest.len(), noun));
        table.row(rest, DIM, label);
    }
}

fn site_label(pair: &Pair<Site>, signed: bool) -> String {
    let Site {
        file,
        line,
        function,
        ..
    } = pair.latest;
    let place = match (file, line) {
        (Some(file), Some(line)) => format!("{}:{line}", plain(file)),
        (Some(file), None) => format!("{} (line unknown)", plain(file)),
        (None, _) => "(no frame in your code)".to_owned(),
    };
    let function = function.as_deref().map_or(String::new(), |name| {
        format!(" in {}", plain(&names::short(name)))
    });
    format!("{BOLD}{place}{BOLD:#}{function}{}", status(pair, signed))
}

fn callee_label(pair: &Pair<Callee>, signed: bool) -> String {
    let package = match (
        pair.base.and_then(|base| base.package.as_ref()),
        &pair.latest.package,
    ) {
        (Some(old), Some(new)) if old != new => format!(" [{} -> {}]", plain(old), plain(new)),
        (_, Some(package)) => format!(" [{}]", plain(package)),
        (_, None) => String::new(),
    };
    let status = status(pair, signed && !package.is_empty());
    format!("  by {}{package}{status}", plain(&pair.latest.function))
}

fn status<T>(pair: &Pair<T>, signed: bool) -> &'static str {
    match (pair.base, pair.now) {
        (None, _) if signed => " (new)",
        (_, None) if signed => " (base only)",
        _ => "",
    }
}

/// The peak, and whether the sites add up to what the gate measures.
fn totals(explanation: &Explanation) -> String {
    let (now, base) = (&explanation.now, explanation.base_profile());
    let peak = |profile: &Profile| profile.counters.get(PEAK_BYTES).copied();
    let mut text = match (base.and_then(peak), peak(now)) {
        (Some(old), Some(new)) if old != new => {
            format!("{PEAK_BYTES} went from {old} to {new}. A peak has no site.\n")
        }
        (None, Some(new @ 1..)) => format!("{PEAK_BYTES} is {new}. A peak has no site.\n"),
        _ => String::new(),
    };
    if let Some(Sampling { samples, steps }) = now.sampling.or(base.and_then(|base| base.sampling))
    {
        text += &format!(
            "Steps are sampled: {samples} stacks stand for {steps} steps, so a line's share is an estimate.\n"
        );
    }
    if explanation.is_exact() {
        return text + "The totals equal the gate's.\n";
    }

    text += &format!(
        "{WARNING}warning:{WARNING:#} these totals are not the gate's, so the sites are only a guide.\n"
    );
    text += &disagreements(now, "");
    text.extend(base.map(|base| disagreements(base, " at the base")));
    if now.unstable.is_empty() && base.is_none_or(|base| base.unstable.is_empty()) {
        text + "Either a count varies now and then, or debug information changes what the scenario does.\n"
    } else {
        text + "Run `check-perf` for the likely cause of an unstable counter, and its cure.\n"
    }
}

fn disagreements(profile: &Profile, side: &str) -> String {
    let counters = profile
        .counters
        .keys()
        .chain(profile.traced.keys())
        .chain(&profile.unstable);
    let line = |counter: &String| {
        let [gate, trace] = [&profile.counters, &profile.traced]
            .map(|counts| counts.get(counter).map_or("nothing".into(), u64::to_string));
        let name = plain(counter);
        if profile.unstable.contains(counter) {
            Some(format!(
                "  {name}{side}: unstable, so it differs from run to run\n"
            ))
        } else {
            (gate != trace)
                .then(|| format!("  {name}{side}: the gate measures {gate}, the trace {trace}\n"))
        }
    };
    counters
        .collect::<BTreeSet<_>>()
        .into_iter()
        .filter_map(line)
        .collect()
}
