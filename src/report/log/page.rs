//! The history as one self-contained page: no script, and nothing to fetch.

use std::collections::{BTreeMap, BTreeSet};

use super::chart::{self, Point};
use crate::display::{counted, markup};
use crate::gate::review::{Change, Review, ReviewId};

/// `reviews` is oldest first.
pub fn render(baseline: &str, reviews: &[(ReviewId, Review)]) -> String {
    let mut scenarios: BTreeMap<&str, Vec<(&Review, &Change)>> = BTreeMap::new();
    for (_, review) in reviews {
        for (name, change) in review.scenarios.iter() {
            scenarios.entry(name).or_default().push((review, change));
        }
    }
    let link =
        |(index, name): (usize, &&str)| format!(r##"<a href="#s{index}">{}</a>"##, markup(name));
    let links: String = scenarios.keys().enumerate().map(link).collect();
    let sections: String = scenarios
        .iter()
        .enumerate()
        .map(|(index, (name, history))| section(index, name, history))
        .collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Accepted changes to {baseline}</title>
<style>
{style}</style>
<h1>Accepted changes</h1>
<p>{baseline}: {} of {}. Each chart has a step for each review of its scenario, numbered as in the table below it. Point at a dot for its reason.</p>
<nav>{links}</nav>
{sections}</html>
"#,
        counted(reviews.len(), "review"),
        counted(scenarios.len(), "scenario"),
        baseline = markup(baseline),
        style = include_str!("page.css"),
    )
}

fn section(index: usize, name: &str, history: &[(&Review, &Change)]) -> String {
    let anchors: Vec<String> = (1..=history.len())
        .map(|place| format!("s{index}-{place}"))
        .collect();
    let counters: BTreeSet<&String> = history
        .iter()
        .flat_map(|(_, change)| &change.after)
        .flat_map(|after| after.keys())
        .collect();
    let chart = |counter: &&String| {
        let steps = history
            .iter()
            .zip(&anchors)
            .map(|((review, change), anchor)| Point {
                value: change
                    .after
                    .as_ref()
                    .and_then(|after| after.get(*counter))
                    .copied(),
                reason: review.reason.as_str(),
                anchor,
            });
        chart::render(counter, &steps.collect::<Vec<_>>())
    };
    let rows = history
        .iter()
        .zip(&anchors)
        .zip(1..)
        .map(|(((review, change), anchor), place)| row(anchor, place, review, change));
    let retired = history
        .last()
        .is_some_and(|(_, change)| change.after.is_none());
    format!(
        r#"<section id="s{index}"><h2>{}{}</h2>
<div class="charts">
{}</div>
<table><thead><tr><th>Step<th>Accepted<th>Reason<th>Change</thead>
{}</table></section>
"#,
        markup(name),
        if retired {
            " <small>retired</small>"
        } else {
            ""
        },
        counters.iter().map(chart).collect::<String>(),
        rows.collect::<String>(),
    )
}

fn row(anchor: &str, place: usize, review: &Review, change: &Change) -> String {
    let reason: Vec<String> = review.reason.as_str().lines().map(markup).collect();
    let lines: Vec<String> = super::change::lines(change)
        .iter()
        .map(|line| markup(line))
        .collect();
    format!(
        "<tr id=\"{anchor}\"><td>{place}<td>{}<small>{}</small><td>{}<td>{}</tr>\n",
        review.date.format("%Y-%m-%d"),
        markup(&review.accepted_by.to_string()),
        reason.join("<br>"),
        lines.join("<br>"),
    )
}
