//! An explanation as JSON. `schemas/explain.schema.json` describes it.

use serde::Serialize;

use crate::command::gate::verdict::document;
use crate::command::gate::verdict::timing::Timing;

use super::compare::{self, Pair};
use super::explanation::{Explanation, Found};
use super::profile::Profile;
use super::sites::{Callee, Counts, Site};
use super::varying::Varying;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    scenario: &'a str,
    exact: bool,
    now: Totals<'a>,
    base: Option<Base<'a>>,
    notes: &'a [String],
    sites: Vec<SiteEntry<'a>>,
    varying: &'a [Varying],
}

/// The answer to a glob, however many scenarios it matched.
#[derive(Serialize)]
struct Several<'a> {
    version: u32,
    exact: bool,
    explanations: Vec<Document<'a>>,
}

/// Either answer, with what `--time` adds to it.
#[derive(Serialize)]
struct WithTime<'a, T> {
    #[serde(flatten)]
    answer: T,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    time: &'a [Timing],
}

#[derive(Serialize)]
struct Totals<'a> {
    counters: Option<&'a Counts>,
    traced: Option<&'a Counts>,
    unstable: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    deepest: Option<&'a Site>,
}

#[derive(Serialize)]
struct Base<'a> {
    reference: &'a str,
    commit: &'a str,
    #[serde(flatten)]
    totals: Totals<'a>,
}

#[derive(Serialize)]
struct SiteEntry<'a> {
    #[serde(flatten)]
    site: Pair<'a, Site>,
    callees: Vec<Pair<'a, Callee>>,
}

/// `asked` is the name or glob that the user gave.
pub fn render(found: &Found, asked: &str) -> serde_json::Result<String> {
    let (explanations, time) = (&found.explanations[..], &found.time.timings[..]);
    match explanations {
        [named] if named.scenario == asked => {
            let answer = one(named);
            document::render(&WithTime { answer, time })
        }
        _ => {
            let answer = Several {
                version: VERSION,
                exact: explanations.iter().all(Explanation::is_exact),
                explanations: explanations.iter().map(one).collect(),
            };
            document::render(&WithTime { answer, time })
        }
    }
}

fn one(explanation: &Explanation) -> Document<'_> {
    let site = |site| SiteEntry {
        callees: compare::callees(&site),
        site,
    };
    Document {
        version: VERSION,
        scenario: &explanation.scenario,
        exact: explanation.is_exact(),
        now: totals(Some(&explanation.now)),
        base: explanation.base.as_ref().map(|base| Base {
            reference: &base.revision.name,
            commit: &base.revision.commit,
            totals: totals(base.profile.as_ref()),
        }),
        notes: &explanation.notes,
        sites: explanation.sites().into_iter().map(site).collect(),
        varying: &explanation.now.varying,
    }
}

fn totals(profile: Option<&Profile>) -> Totals<'_> {
    Totals {
        counters: profile.map(|profile| &profile.counters),
        traced: profile.map(|profile| &profile.traced),
        unstable: profile.map_or(&[], |profile| &profile.unstable),
        deepest: profile.and_then(|profile| profile.deepest.as_ref()),
    }
}
