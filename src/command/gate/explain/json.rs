//! An explanation as JSON. `schemas/explain.schema.json` describes it.

use serde::Serialize;

use crate::command::gate::verdict::document;

use super::compare::{self, Pair};
use super::explanation::Explanation;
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

#[derive(Serialize)]
struct Totals<'a> {
    counters: Option<&'a Counts>,
    traced: Option<&'a Counts>,
    unstable: &'a [String],
    /// How many samples the sites' steps are estimated from.
    #[serde(skip_serializing_if = "Option::is_none")]
    step_samples: Option<u64>,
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
pub fn render(explanations: &[Explanation], asked: &str) -> serde_json::Result<String> {
    match explanations {
        [named] if named.scenario == asked => document::render(&one(named)),
        _ => document::render(&Several {
            version: VERSION,
            exact: explanations.iter().all(Explanation::is_exact),
            explanations: explanations.iter().map(one).collect(),
        }),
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
        step_samples: profile.and_then(|profile| Some(profile.sampling?.samples)),
    }
}
