//! What a paired timing of two sides says. It is advice, and no verdict looks at it.

use std::cmp::Ordering;
use std::time::Duration;

use serde::Serialize;

/// The fewest pairs from which an interval can be had with the [`DOUBT`] that is allowed.
pub const FEWEST: usize = 8;
/// The chance that the true median lies beyond one end of the interval.
const DOUBT: f64 = 0.005;
/// Where the linker happens to put code changes its time by this share. A window's first run moves by
/// the first of these many seconds, and a later one by the second. More pairs cannot average that out, so the interval is that much wider.
const LAYOUT_SHARE: f64 = 0.03;
const COLD_SECONDS: f64 = 1e-6;
const WARM_SECONDS: f64 = 2e-8;

/// One scenario's time on the later side, as a multiple of that on the earlier one.
#[derive(Clone, Debug, Serialize)]
pub struct Timing {
    pub scenario: String,
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    pub pairs: usize,
    /// The median of the later side.
    pub seconds: f64,
}

impl Timing {
    /// Judges `pairs` of an earlier and a later time, each taken one after the other. The ratio is
    /// the median of theirs, and the interval is the sign test's, which assumes no distribution.
    /// It is `None` if they are too few.
    pub fn of(scenario: &str, pairs: &[[Duration; 2]], is_warm: bool) -> Option<Self> {
        let seconds = |time: Duration| time.as_secs_f64().max(1e-9);
        let sorted = |value: &dyn Fn(f64, f64) -> f64| {
            let mut values =
                Vec::from_iter(pairs.iter().map(|&[a, b]| value(seconds(a), seconds(b))));
            values.sort_by(f64::total_cmp);
            values
        };
        let (ratios, count) = (sorted(&|before, after| after / before), pairs.len());
        let outside = outside(count)?;
        let median = |values: &[f64]| (values[(count - 1) / 2] * values[count / 2]).sqrt();
        let grain = if is_warm { WARM_SECONDS } else { COLD_SECONDS };
        let slack = 1.0 + LAYOUT_SHARE + grain / median(&sorted(&f64::min));
        Some(Self {
            scenario: scenario.to_owned(),
            ratio: median(&ratios),
            low: ratios[outside] / slack,
            high: ratios[count - 1 - outside] * slack,
            pairs: count,
            seconds: median(&sorted(&|_, after| after)),
        })
    }

    /// How the later side's time compares. `Equal` means that no difference could be told.
    pub fn direction(&self) -> Ordering {
        match (self.low > 1.0, self.high < 1.0) {
            (true, _) => Ordering::Greater,
            (_, true) => Ordering::Less,
            _ => Ordering::Equal,
        }
    }
}

/// How many of `count` sorted values lie outside the interval of their median, at each end.
fn outside(count: usize) -> Option<usize> {
    // The chance that exactly so many lie below the true median, and that at most so many do.
    let (mut exactly, mut at_most) = (0.5_f64.powi(count as i32), 0.0);
    let is_unlikely = |below: &usize| {
        at_most += exactly;
        exactly *= (count - below) as f64 / (below + 1) as f64;
        at_most <= DOUBT
    };
    (0..count).take_while(is_unlikely).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_the_sign_tests() {
        let found = [FEWEST - 1, FEWEST, 12, 20, 100].map(outside);
        assert_eq!(found, [None, Some(0), Some(1), Some(3), Some(36)]);
    }

    #[test]
    fn noise_is_seldom_a_difference_and_a_true_ratio_is_found_through_it() {
        let mut random = fastrand::Rng::with_seed(6);
        let mut timed = |ratio: f64| {
            let mut noisy = |millis: f64| {
                let stall = if random.u8(..10) == 0 { 5.0 } else { 1.0 };
                Duration::from_secs_f64(millis / 1e3 * stall * (1.0 + random.f64() / 4.0))
            };
            let pairs = Vec::from_iter((0..40).map(|_| [noisy(1.0), noisy(ratio)]));
            Timing::of("a", &pairs, false).unwrap()
        };
        for (ratio, expected) in [
            (1.0, Ordering::Equal),
            (1.4, Ordering::Greater),
            (0.7, Ordering::Less),
        ] {
            let is_right = |found: &Timing| {
                found.direction() == expected && (found.low..found.high).contains(&ratio)
            };
            assert!(
                (0..200).map(|_| timed(ratio)).filter(is_right).count() >= 197,
                "{ratio}"
            );
        }
    }

    #[test]
    fn a_window_too_short_to_time_shows_no_difference() {
        let pairs = [[100, 300].map(Duration::from_nanos); 50];
        assert_eq!(
            Timing::of("a", &pairs, false).unwrap().direction(),
            Ordering::Equal
        );
    }
}
