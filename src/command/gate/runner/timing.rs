//! Times a scenario on two sides, in processes that take turns.

use std::time::{Duration, Instant};

use super::error::Error;
use super::suites::Suites;
use crate::command::gate::verdict::timing::{FEWEST, Timing};

/// How long all scenarios are timed for, and the most for one. Each gets its fewest pairs even so.
const IN_ALL: Duration = Duration::from_secs(60);
const EACH: Duration = Duration::from_secs(2);
/// A scenario whose fewest pairs would take longer than this is not timed.
const LONGEST: Duration = Duration::from_secs(60);
const MOST_PAIRS: usize = 200;

/// Times `scenario`, which is one of `scenarios` in all, in the earlier suites and in the later ones.
pub fn paired(sides: [&Suites; 2], scenario: &str, scenarios: usize) -> Result<Timing, Error> {
    let allowed = EACH.min(IN_ALL / scenarios.max(1) as u32);
    // The first run of a side may have to build it, and is not used.
    sides
        .iter()
        .try_for_each(|side| side.time(scenario).map(drop))?;
    let (start, mut pairs, mut is_warm) = (Instant::now(), Vec::new(), true);
    while pairs.len() < FEWEST || pairs.len() < MOST_PAIRS && start.elapsed() < allowed {
        // Each side goes first as often, so that neither gains from a warm cache.
        let (mut pair, first) = ([Duration::ZERO; 2], pairs.len() % 2);
        for side in [first, 1 - first] {
            let taken = sides[side].time(scenario)?;
            (pair[side], is_warm) = (taken.time, is_warm && taken.is_warm);
        }
        pairs.push(pair);
        if start.elapsed() / pairs.len() as u32 > LONGEST / FEWEST as u32 {
            break;
        }
    }
    Timing::of(scenario, &pairs, is_warm).ok_or(Error::TooLongToTime)
}
