//! The order of reviews.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::review::{Review, ReviewId};
use crate::store::seal::Sealed;

/// Oldest first: by date, but each after those that it supersedes, since clocks disagree.
pub fn in_order(reviews: Vec<Sealed<Review>>) -> Vec<(ReviewId, Review)> {
    let mut waiting: BTreeMap<_, _> = reviews
        .into_iter()
        .map(|review| (ReviewId::of(&review), review.data))
        .collect();
    let mut blockers: HashMap<ReviewId, usize> = HashMap::new();
    let mut successors: HashMap<ReviewId, Vec<ReviewId>> = HashMap::new();
    for (id, review) in &waiting {
        let earlier: BTreeSet<_> = review
            .scenarios
            .values()
            .flat_map(|change| &change.supersedes)
            .collect();
        for earlier in earlier
            .into_iter()
            .filter(|earlier| waiting.contains_key(earlier))
        {
            *blockers.entry(id.clone()).or_default() += 1;
            successors
                .entry(earlier.clone())
                .or_default()
                .push(id.clone());
        }
    }

    let unblocked = waiting.iter().filter(|(id, _)| !blockers.contains_key(id));
    let mut ready: BTreeSet<_> = unblocked
        .map(|(id, review)| (review.date, id.clone()))
        .collect();
    let mut ordered = Vec::with_capacity(waiting.len());
    while let Some((_, id)) = ready.pop_first() {
        for next in successors.remove(&id).into_iter().flatten() {
            let left = blockers
                .entry(next.clone())
                .and_modify(|left| *left -= 1)
                .or_default();
            if *left == 0 {
                ready.insert((waiting[&next].date, next));
            }
        }
        ordered.extend(waiting.remove_entry(&id));
    }
    // Only forged checksums make a cycle. Show those reviews all the same.
    ordered.extend(waiting);
    ordered
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gate::examples::review;

    #[test]
    fn a_review_follows_what_it_supersedes_whatever_its_date() {
        let (left, right) = (review(5, Some(1), &[]), review(7, Some(2), &[]));
        let merge = review(2, Some(3), &[&left, &right]);
        let apart = review(8, Some(4), &[&review(1, Some(9), &[])]);
        let expected = [&left, &right, &merge, &apart].map(ReviewId::of);
        let ordered = in_order(vec![apart, merge, right, left]);
        assert_eq!(
            ordered.into_iter().map(|(id, _)| id).collect::<Vec<_>>(),
            expected
        );
    }
}
