//! Turns samples of steps into estimates that add up to the exact total.
//!
//! A scenario can take billions of steps, so a trace takes a stack at only some of them.

use super::sites::Counts;
use crate::measure::family::work::STEPS;

/// How many standard deviations a site's change must exceed to be taken as real.
const DEVIATIONS: f64 = 4.0;

/// How a scenario's steps were sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    pub samples: u64,
    pub steps: u64,
}

/// Replaces each stack's samples by its share of `steps`. Returns `None`, and changes nothing, if
/// there is a sample for every step, or none at all.
pub fn scale<T>(stacks: &mut [(Counts, T)], steps: u64) -> Option<Sampling> {
    let samples: u64 = stacks
        .iter()
        .filter_map(|(counts, _)| counts.get(STEPS))
        .sum();
    if samples == steps || samples == 0 {
        return None;
    }
    // Rounding the running sum, and not each share, keeps the total exact.
    let (mut seen, mut given) = (0, 0);
    for count in stacks
        .iter_mut()
        .filter_map(|(counts, _)| counts.get_mut(STEPS))
    {
        seen += u128::from(*count);
        let due = (seen * u128::from(steps) / u128::from(samples)) as u64;
        (*count, given) = (due - given, due);
    }
    Some(Sampling { samples, steps })
}

/// Whether sampling alone could explain the difference between a site's steps on two sides.
pub fn is_within_error(sides: [(Option<Sampling>, u64); 2]) -> bool {
    let difference = sides[0].1.abs_diff(sides[1].1) as f64;
    let most = sides[0].1.max(sides[1].1) as f64;
    let variance = |(sampling, _): (Option<Sampling>, u64)| {
        sampling.map_or(0.0, |Sampling { samples, steps }| {
            most * steps as f64 / samples as f64
        })
    };
    difference > 0.0 && difference <= DEVIATIONS * sides.map(variance).iter().sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_add_up_to_the_total_and_each_is_within_one_of_its_due() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            let samples = Vec::from_iter((0..random.u8(1..9)).map(|_| random.u64(1..500)));
            let stack = |count: &u64| (Counts::from([(STEPS.to_owned(), *count)]), ());
            let mut stacks = Vec::from_iter(samples.iter().map(stack));
            let steps = random.u64(5_000..1 << 40);
            let all = scale(&mut stacks, steps).unwrap().samples;
            assert_eq!(
                stacks.iter().map(|stack| stack.0[STEPS]).sum::<u64>(),
                steps
            );
            for (stack, count) in stacks.iter().zip(samples) {
                assert!(stack.0[STEPS].abs_diff(count * steps / all) <= 1);
            }
        }
    }

    #[test]
    fn only_a_sampled_change_can_be_within_the_error() {
        let sampled = Some(Sampling {
            samples: 10_000,
            steps: 1_000_000,
        });
        assert!(is_within_error([(sampled, 100_000), (sampled, 104_000)]));
        assert!(is_within_error([(None, 30), (sampled, 0)]));
        assert!(!is_within_error([(sampled, 100_000), (sampled, 130_000)]));
        assert!(!is_within_error([(None, 100_000), (None, 100_001)]));
    }
}
