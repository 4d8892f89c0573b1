//! An explanation for a person: a table for the allocator, and one for each named counter.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anstyle::{AnsiColor, Style};

use super::compare::{self, Change, Pair};
use super::explanation::Explanation;
use super::names;
use super::profile::Profile;
use super::sites::{Callee, Site};
use super::table::Table;
use super::varying;
use crate::display::{counted, plain};
use crate::measure::family::ALLOC;
use crate::measure::family::alloc::PEAK_BYTES;

/// How many sites a table shows, and how many callees a site, unless all are asked for.
const MOST: Limits = Limits {
    sites: 20,
    callees: 8,
};
const ALL: Limits = Limits {
    sites: usize::MAX,
    callees: usize::MAX,
};
/// How many characters of a line of source are shown. A generated line can run to thousands.
const LONGEST_SOURCE: usize = 120;

const PLAIN: Style = Style::new();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

#[derive(Clone, Copy)]
struct Limits {
    sites: usize,
    callees: usize,
}

pub fn render(explanation: &Explanation, all: bool) -> String {
    let Explanation {
        scenario,
        now,
        base,
        notes,
    } = explanation;
    let sites = explanation.sites();
    let (limits, signed) = (if all { ALL } else { MOST }, base.is_some());

    let summary = match base {
        None => counted(sites.len(), "site"),
        Some(base) if sites.is_empty() => format!("no site changed since {}", base.revision),
        Some(base) => format!(
            "{} changed since {}",
            counted(sites.len(), "site"),
            base.revision
        ),
    };
    let mut parts = vec![format!(
        "{BOLD}{}{BOLD:#}: {}\n",
        plain(scenario),
        plain(&summary)
    )];

    let mut columns = ALLOC.columns();
    columns.retain(|(counter, _)| {
        now.counters.contains_key(*counter)
            || sites.iter().any(|site| site.change.contains_key(*counter))
    });
    let table = Table::new(&columns, signed);
    let allocating: Vec<_> = sites
        .iter()
        .filter(|site| table.shows(&site.change))
        .collect();
    if !allocating.is_empty() {
        parts.push(tabulate(table, &allocating, limits, signed));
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
            limits,
            signed,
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

fn named_counters<'a>(site: &'a Pair<Site>, only_changed: bool) -> Vec<&'a str> {
    let counters: Vec<_> = match only_changed {
        true => site.change.keys().collect(),
        false => site.latest.counters.keys().collect(),
    };
    counters
        .into_iter()
        .map(String::as_str)
        .filter(|counter| !ALLOC.has(counter))
        .collect()
}

fn tabulate(mut table: Table, sites: &[&Pair<Site>], limits: Limits, signed: bool) -> String {
    let (shown, rest) = sites.split_at(sites.len().min(limits.sites));
    for site in shown {
        table.row([&site.change], PLAIN, site_label(site, signed));
        if let Some(source) = &site.latest.source {
            table.continuation(PLAIN, format!("  | {}", clipped(source)));
        }
        let mut callees = compare::callees(site);
        callees.retain(|callee| table.shows(&callee.change));
        match callees.as_slice() {
            [only] if only.change == site.change => {
                table.continuation(DIM, callee_label(only, signed))
            }
            _ => {
                let (shown, rest) = callees.split_at(callees.len().min(limits.callees));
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
    if sites.len() > 1 {
        table.row(
            sites.iter().map(|site| &site.change),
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

fn clipped(text: &str) -> String {
    match text.char_indices().nth(LONGEST_SOURCE) {
        Some((end, _)) => format!("{}...", plain(&text[..end])),
        None => plain(text).into_owned(),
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
