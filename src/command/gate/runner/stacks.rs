//! What a trace counted, by call stack.
//!
//! A trace of steps can have millions of stacks, most of which begin alike. So they are a tree.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

/// A function that is running, as far as the program's debug information tells.
#[derive(Clone, Debug, Deserialize)]
pub struct Frame {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
}

/// Stacks with their counts. `F` is what is known of a frame.
#[derive(Debug)]
pub struct Stacks<F = Frame> {
    /// Runs of frames that always come together, innermost first: an inlined function and its callers, for one.
    places: Vec<Vec<F>>,
    calls: Vec<Call>,
    counts: Vec<Count>,
}

/// A stack: a place, below the stack that called it.
#[derive(Clone, Copy, Debug)]
struct Call {
    caller: Option<StackId>,
    place: PlaceId,
}

#[derive(Debug)]
struct Count {
    stack: StackId,
    counter: Arc<str>,
    amount: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct PlaceId(u32);

#[derive(Clone, Copy, Debug)]
pub struct StackId(u32);

impl<F> Default for Stacks<F> {
    fn default() -> Self {
        Self {
            places: Vec::new(),
            calls: Vec::new(),
            counts: Vec::new(),
        }
    }
}

impl<F> Stacks<F> {
    pub fn add_place(&mut self, frames: Vec<F>) -> PlaceId {
        self.places.push(frames);
        PlaceId(self.places.len() as u32 - 1)
    }

    pub fn add_stack(&mut self, caller: Option<StackId>, place: PlaceId) -> StackId {
        self.calls.push(Call { caller, place });
        StackId(self.calls.len() as u32 - 1)
    }

    pub fn count(&mut self, stack: StackId, counter: &Arc<str>, amount: u64) {
        self.counts.push(Count {
            stack,
            counter: Arc::clone(counter),
            amount,
        });
    }

    /// Adds a stack that shares nothing with the others. Its frames are innermost first.
    pub fn add_whole(&mut self, counts: impl IntoIterator<Item = (String, u64)>, frames: Vec<F>) {
        let place = self.add_place(frames);
        let stack = self.add_stack(None, place);
        for (counter, amount) in counts {
            self.count(stack, &counter.into(), amount);
        }
    }

    pub fn append(&mut self, other: Self) {
        let (places, calls) = (self.places.len() as u32, self.calls.len() as u32);
        let moved = |stack: StackId| StackId(stack.0 + calls);
        self.places.extend(other.places);
        self.calls.extend(other.calls.into_iter().map(|call| Call {
            caller: call.caller.map(moved),
            place: PlaceId(call.place.0 + places),
        }));
        self.counts
            .extend(other.counts.into_iter().map(|count| Count {
                stack: moved(count.stack),
                ..count
            }));
    }

    /// Keeps the counts for which `keep` holds, given their counter and amount.
    pub fn retain(&mut self, keep: impl Fn(&str, u64) -> bool) {
        (self.counts).retain(|count| keep(&count.counter, count.amount));
    }

    pub fn map<G>(self, mut resolve: impl FnMut(F) -> G) -> Stacks<G> {
        let place = |frames: Vec<F>| frames.into_iter().map(&mut resolve).collect();
        Stacks {
            places: self.places.into_iter().map(place).collect(),
            calls: self.calls,
            counts: self.counts,
        }
    }

    /// Every frame, in no order.
    pub fn frames(&self) -> impl Iterator<Item = &F> {
        self.places.iter().flatten()
    }

    /// What each counter adds up to.
    pub fn totals(&self) -> BTreeMap<&str, u64> {
        let mut totals = BTreeMap::<&str, u64>::new();
        for count in &self.counts {
            let total = totals.entry(&count.counter).or_default();
            *total = total.saturating_add(count.amount);
        }
        totals
    }

    /// Calls `visit` with the counter, amount and frames of each count whose counter is `wanted`.
    /// The frames are innermost first.
    pub fn each<'a>(
        &'a self,
        wanted: impl Fn(&str) -> bool,
        mut visit: impl FnMut(&'a str, u64, &[&'a F]),
    ) {
        let mut frames = Vec::new();
        for count in self.counts.iter().filter(|count| wanted(&count.counter)) {
            frames.clear();
            let mut next = Some(count.stack);
            while let Some(StackId(index)) = next {
                let Call { caller, place } = self.calls[index as usize];
                frames.extend(&self.places[place.0 as usize]);
                next = caller;
            }
            visit(&count.counter, count.amount, &frames);
        }
    }
}

/// As a suite's reply lists them.
impl<'de> Deserialize<'de> for Stacks {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Listed {
            counters: BTreeMap<String, u64>,
            frames: Vec<Frame>,
        }

        let mut stacks = Self::default();
        for Listed { counters, frames } in Vec::deserialize(input)? {
            stacks.add_whole(counters, frames);
        }
        Ok(stacks)
    }
}
