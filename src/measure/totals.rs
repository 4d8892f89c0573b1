//! What a window counted, whichever family it was opened for.

use std::collections::BTreeMap;

use super::trace::Stacks;

#[derive(Default)]
pub struct Totals {
    /// Wider than a counter may be, so that an overflow shows.
    pub counters: BTreeMap<&'static str, u128>,
    /// The bytes of the calls that were too small for `work.bulk_bytes`. The code generator moves this
    /// number, so it is no counter. A sweep needs it to tell growth from crossing that threshold.
    pub small_bytes: Option<u64>,
    /// How many threads counted anything.
    pub threads: usize,
    pub stacks: Stacks,
}
