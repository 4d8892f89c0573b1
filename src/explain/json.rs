//! An explanation as JSON. `docs/explain.md` defines the fields.

use serde::Serialize;

use crate::gate::document;

use super::compare::{self, Change, Pair};
use super::explanation::Explanation;
use super::profile::Profile;
use super::sites::{Callee, Counts, Site};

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
}

#[derive(Serialize)]
struct Totals<'a> {
    counters: Option<&'a Counts>,
    traced: Option<&'a Counts>,
    unstable: &'a [String],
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
    now: Option<&'a Site>,
    base: Option<&'a Site>,
    change: Change,
    callees: Vec<CalleeEntry<'a>>,
}

#[derive(Serialize)]
struct CalleeEntry<'a> {
    now: Option<&'a Callee>,
    base: Option<&'a Callee>,
    change: Change,
}

pub fn render(explanation: &Explanation) -> serde_json::Result<String> {
    let site = |site| {
        let callee = |Pair {
                          now, base, change, ..
                      }| CalleeEntry { now, base, change };
        let callees = compare::callees(&site).into_iter().map(callee).collect();
        let Pair {
            now, base, change, ..
        } = site;
        SiteEntry {
            now,
            base,
            change,
            callees,
        }
    };
    document::render(&Document {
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
    })
}

pub fn error(message: &str) -> serde_json::Result<String> {
    document::render(&serde_json::json!({ "version": VERSION, "error": message }))
}

fn totals(profile: Option<&Profile>) -> Totals<'_> {
    Totals {
        counters: profile.map(|profile| &profile.counters),
        traced: profile.map(|profile| &profile.traced),
        unstable: profile.map_or(&[], |profile| &profile.unstable),
    }
}
