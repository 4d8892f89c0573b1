//! How fast counters may grow with the size of a sweep's input, and the arithmetic that tells.
//!
//! Growth is judged on three sizes at a time, by the *ratio of the rises*: how much more a counter
//! rises from the second size to the third than from the first to the second. A fixed cost cancels
//! out of both. At sizes 1,000, 4,000 and 16,000 the ratio is 4 for linear growth, 4.6 for
//! `n log n` and 16 for quadratic growth.

/// How fast the counters of a [sweep](crate::Suite::sweep) may grow with its size `n`. Each allows
/// a further factor of `log n`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Growth {
    /// As a lookup in a hash map or a binary search.
    Constant = 0,
    /// As a pass over the input, filling a `Vec` or a `HashMap`, or sorting.
    Linear = 1,
    /// As comparing every pair.
    Quadratic = 2,
}

/// The counter in which each scenario of a sweep reports its declared growth, as a power of `n`.
/// So the baseline holds the declaration, and changing it takes a review.
pub const DEGREE: &str = "growth.degree";

/// The variable by which the command has a sweep's largest scenario run at a still larger size.
pub const FURTHER_SIZE: &str = "CHECK_PERF_FURTHER_SIZE";

/// Three sizes tell nothing unless the next power's ratio is this many times the highest allowed.
const CLEAR_GAP: f64 = 1.4;
/// The capacity up to which std's collections may allocate at once.
const FIRST_CAPACITY: f64 = 8.0;
/// The length up to which std's sorts are quadratic.
const SMALL_SORT: f64 = 20.0;

/// Three of a sweep's sizes that lie far enough apart.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub struct Probe {
    /// Their places in the sweep's list.
    pub places: [usize; 3],
    /// A counter whose ratio of rises is above this grows faster than declared.
    pub highest_ratio: f64,
}

impl Growth {
    /// The word for it in files and reports.
    pub(crate) fn word(self) -> &'static str {
        ["constant", "linear", "quadratic"][self as usize]
    }

    /// The probes that end in the largest of `sizes`, which rise. None means that the sizes are too
    /// few, too small or too close to tell this growth from the next.
    pub(crate) fn probes(self, sizes: &[u64]) -> Vec<Probe> {
        let last = sizes.len().saturating_sub(1);
        let pairs =
            (0..last).flat_map(|second| (0..second).map(move |first| [first, second, last]));
        let probe = |places: [usize; 3]| {
            let sizes = places.map(|place| sizes[place].max(1) as f64);
            let allowed = self.highest_honest_ratio(sizes)?;
            let next = ratio_of_rises(sizes.map(|n| n.powi(self as i32 + 1)));
            // Halfway between the two, on the scale of ratios.
            let highest_ratio = (allowed * next).sqrt();
            (next >= allowed * CLEAR_GAP).then_some(Probe {
                places,
                highest_ratio,
            })
        };
        pairs.filter_map(probe).collect()
    }

    /// The highest ratio of rises that code of this growth gives at these sizes. A sum of such
    /// counters has a ratio between theirs, so the highest of a few pure models covers all.
    fn highest_honest_ratio(self, sizes: [f64; 3]) -> Option<f64> {
        let [first, second, third] = sizes;
        let is_too_small = self != Self::Constant && second <= FIRST_CAPACITY;
        if is_too_small || second < 2.0 * first || third < 2.0 * second {
            return None;
        }
        let power = |n: f64| n.powi(self as i32);
        let with_logarithm = ratio_of_rises(sizes.map(|n| power(n) * n.log2()));
        // A capacity that doubles may do so as seldom as it can, and then as often.
        let fewest = (second / first.max(FIRST_CAPACITY)).max(2.0).log2().floor();
        let most = (third / second).log2().ceil();
        let doubling = ratio_of_rises([0.0, fewest, fewest + most].map(|doublings| match self {
            Self::Constant => doublings,
            _ => power((1_u128 << doublings as u32) as f64),
        }));
        let sorting = match self {
            Self::Linear => ratio_of_rises(sizes.map(|n| n * n.min(SMALL_SORT))),
            _ => 0.0,
        };
        Some(with_logarithm.max(doubling).max(sorting))
    }
}

/// How many times the rise from the first value to the second is that to the third.
pub fn ratio_of_rises([first, second, third]: [f64; 3]) -> f64 {
    (third - second) / (second - first)
}
