//! The accepted changes that `check-perf log` shows.

use std::collections::HashSet;

use crate::gate::history;
use crate::gate::review::{Review, ReviewId};
use crate::ledger::{self, Ledger};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] ledger::Error),
    #[error(
        "no review of {baseline} names a scenario {scenario:?}. `check-perf log` shows them all."
    )]
    UnknownScenario { baseline: String, scenario: String },
}

/// The reviews of a baseline, oldest first. With `scenario`, only what they did to that one. With
/// `base`, only those that the merge base of that revision and HEAD lacks.
pub fn reviews(
    ledger: &Ledger,
    scenario: Option<&str>,
    base: Option<&str>,
) -> Result<Vec<(ReviewId, Review)>, Error> {
    let mut reviews = history::in_order(ledger.read_reviews()?);
    if let Some(scenario) = scenario {
        reviews.retain_mut(|(_, review)| {
            review.scenarios.retain(|name, _| name == scenario);
            !review.scenarios.is_empty()
        });
        if reviews.is_empty() {
            return Err(Error::UnknownScenario {
                baseline: ledger.baseline.clone(),
                scenario: scenario.to_owned(),
            });
        }
    }
    if let Some(base) = base {
        let earlier: HashSet<ReviewId> = ledger
            .reviews_at(base)?
            .iter()
            .map(|(_, review)| ReviewId::of(review))
            .collect();
        reviews.retain(|(id, _)| !earlier.contains(id));
    }
    Ok(reviews)
}
