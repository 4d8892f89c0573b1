//! A scenario's latest reviews, its heads. There is one, unless a merge brought in another.

use std::collections::HashSet;
use std::rc::Rc;

use chrono::{DateTime, Utc};

use super::build_settings::BuildHeads;
use super::counters::{ByName, Counters};
use super::environment::Environment;
use super::review::{Review, ReviewId};
use crate::command::base::store::seal::Sealed;

/// The heads of every scenario. Reviews are added one by one, in any order, and only the counters
/// of heads are kept. So a long history costs little more memory than a short one.
#[derive(Debug, Default)]
pub struct Heads {
    scenarios: ByName<ScenarioHeads>,
    pub build: BuildHeads,
}

/// The heads of one scenario, and the reviews of it that are known to be superseded.
#[derive(Debug, Default)]
struct ScenarioHeads {
    /// Oldest first.
    heads: Vec<Head>,
    superseded: HashSet<ReviewId>,
}

#[derive(Debug)]
pub struct Head {
    pub review: Rc<Origin>,
    /// `None` for a scenario that was retired or renamed.
    pub counters: Option<Counters>,
    renamed_to: Option<String>,
}

/// The review that a head belongs to.
#[derive(Debug)]
pub struct Origin {
    pub id: ReviewId,
    pub date: DateTime<Utc>,
    pub environment: Environment,
}

/// What the heads say of one scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing<'a> {
    Unknown,
    Accepted(&'a Counters),
    /// Retired, or renamed to another name.
    Retired,
    Diverged,
}

impl Heads {
    pub fn add(&mut self, review: Sealed<Review>) {
        let id = ReviewId::of(&review);
        let Review {
            date,
            environment,
            machine,
            build,
            scenarios,
            ..
        } = review.data;
        if let Some(build) = build {
            self.build.add(id.clone(), build);
        }
        let origin = Rc::new(Origin {
            id,
            date,
            environment: Environment {
                machine,
                ..environment
            },
        });
        for (name, change) in scenarios.0 {
            let line = self.scenarios.entry(name).or_default();
            line.superseded.extend(change.supersedes);
            if let Err(place) = line
                .heads
                .binary_search_by_key(&&origin.id, |head| &head.review.id)
            {
                line.heads.insert(
                    place,
                    Head {
                        review: Rc::clone(&origin),
                        counters: change.after,
                        renamed_to: change.renamed_to,
                    },
                );
            }
            line.heads
                .retain(|head| !line.superseded.contains(&head.review.id));
        }
    }

    /// Every scenario that a review names, retired ones included.
    pub fn standings(&self) -> impl Iterator<Item = (&str, Standing<'_>)> {
        self.scenarios
            .iter()
            .map(|(name, line)| (name.as_str(), Standing::of(&line.heads)))
    }

    /// Oldest first.
    pub fn of(&self, scenario: &str) -> &[Head] {
        self.scenarios.get(scenario).map_or(&[], |line| &line.heads)
    }

    /// The reviews that its heads belong to, oldest first.
    pub fn ids(&self, scenario: &str) -> Vec<ReviewId> {
        Vec::from_iter(self.of(scenario).iter().map(|head| head.review.id.clone()))
    }

    pub fn standing(&self, scenario: &str) -> Standing<'_> {
        Standing::of(self.of(scenario))
    }

    /// The counts of the newest head that has any.
    pub fn last_accepted(&self, scenario: &str) -> Option<&Counters> {
        self.of(scenario)
            .iter()
            .rev()
            .find_map(|head| head.counters.as_ref())
    }

    /// The new name that a head gives the scenario.
    pub fn renamed_to(&self, scenario: &str) -> Option<&str> {
        self.of(scenario)
            .iter()
            .rev()
            .find_map(|head| head.renamed_to.as_deref())
    }
}

impl<'a> Standing<'a> {
    fn of(heads: &'a [Head]) -> Self {
        match heads {
            [] => Self::Unknown,
            [first, rest @ ..] if rest.iter().any(|head| head.counters != first.counters) => {
                Self::Diverged
            }
            [first, ..] => first
                .counters
                .as_ref()
                .map_or(Self::Retired, Self::Accepted),
        }
    }

    pub fn counters(self) -> Option<&'a Counters> {
        match self {
            Self::Accepted(counters) => Some(counters),
            Self::Unknown | Self::Retired | Self::Diverged => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::command::gate::verdict::examples::{heads, n, review};

    #[test]
    fn the_end_of_a_chain_is_the_head_in_any_order_and_with_copies() {
        let mut chain = vec![review(1, Some(1), &[])];
        // The clocks of those who accept need not agree.
        for (day, value) in [(9, 2), (3, 3), (2, 4)] {
            chain.push(review(day, Some(value), &[chain.last().unwrap()]));
        }
        chain.extend(chain.clone());
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..50 {
            random.shuffle(&mut chain);
            let heads = heads(&chain);
            assert_eq!(heads.standing("a"), Standing::Accepted(&n(4)));
            assert_eq!(heads.of("a").len(), 1);
        }
    }

    #[test]
    fn two_heads_diverge_only_when_they_disagree() {
        let two = |a, b| heads(&[review(1, a, &[]), review(2, b, &[])]);
        assert_eq!(
            two(Some(1), Some(1)).standing("a"),
            Standing::Accepted(&n(1))
        );
        assert_eq!(two(Some(1), Some(2)).standing("a"), Standing::Diverged);
        assert_eq!(two(None, Some(2)).standing("a"), Standing::Diverged);
        assert_eq!(two(None, None).standing("a"), Standing::Retired);
        assert_eq!(two(None, None).standing("b"), Standing::Unknown);
    }

    #[test]
    fn superseding_an_absent_review_is_no_error() {
        let picked = review(2, Some(2), &[&review(1, Some(1), &[])]);
        assert_eq!(heads(&[picked]).standing("a"), Standing::Accepted(&n(2)));
    }
}
