//! Groups items that share a state into draw calls, without changing the picture.
//!
//! An item joins an earlier batch when nothing that it would thereby slip under overlaps it.

use std::iter;

use check_perf::count;

use super::geometry::Rect;
use super::recorder::State;

/// How many of the latest batches an item may join, which bounds the search.
const LOOK_BACK: usize = 8;

struct Batch {
    state: State,
    /// Around all members: most overlap tests end here.
    bounds: Rect,
    first: usize,
    last: usize,
}

/// Members form a linked list for each batch, so that all batches share one buffer.
struct Member {
    covered: Rect,
    next: Option<usize>,
}

#[derive(Default)]
pub struct Batcher {
    batches: Vec<Batch>,
    members: Vec<Member>,
}

impl Batcher {
    pub fn clear(&mut self) {
        self.batches.clear();
        self.members.clear();
    }

    /// Adds the next item in painting order. Items are numbered from 0 as they come.
    pub fn add(&mut self, state: State, covered: Rect) {
        let member = self.members.len();
        self.members.push(Member {
            covered,
            next: None,
        });
        match self.batch_to_join(state, covered) {
            Some(index) => {
                let batch = &mut self.batches[index];
                self.members[batch.last].next = Some(member);
                batch.last = member;
                batch.bounds = batch.bounds.union(covered);
            }
            None => self.batches.push(Batch {
                state,
                bounds: covered,
                first: member,
                last: member,
            }),
        }
    }

    /// Each batch's state and the numbers of its items, in the order to draw them.
    pub fn batches(&self) -> impl Iterator<Item = (State, impl Iterator<Item = usize>)> {
        self.batches
            .iter()
            .map(|batch| (batch.state, self.members_of(batch)))
    }

    fn members_of(&self, batch: &Batch) -> impl Iterator<Item = usize> {
        iter::successors(Some(batch.first), |&member| self.members[member].next)
    }

    fn batch_to_join(&self, state: State, covered: Rect) -> Option<usize> {
        for (index, batch) in self.batches.iter().enumerate().rev().take(LOOK_BACK) {
            if batch.state == state {
                return Some(index);
            }
            if self.overlaps(batch, covered) {
                break;
            }
        }
        None
    }

    fn overlaps(&self, batch: &Batch, covered: Rect) -> bool {
        let test = |other: Rect| {
            count!("draw.overlap_tests");
            other.overlaps(covered)
        };
        test(batch.bounds)
            && self
                .members_of(batch)
                .any(|member| test(self.members[member].covered))
    }
}
