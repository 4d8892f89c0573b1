//! Sweeps: scenarios that are one piece of work at several sizes, and whether their counters grow
//! faster than their author declared. `measure::growth` has the arithmetic.

use serde::{Deserialize, Serialize};

use super::counters::{Count, Counters};
use crate::measure::family::{CEILING_SUFFIX, Counter, work};
use crate::measure::growth::{Growth, Probe, ratio_of_rises};

/// A sweep as its suite declares it. Its sizes rise, and are far enough apart to tell its growth.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Declaration", into = "Declaration")]
pub struct Sweep {
    pub name: String,
    pub growth: Growth,
    pub sizes: Vec<u64>,
}

/// A sweep as a suite's reply or a measurement spells it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    name: String,
    growth: String,
    sizes: Vec<u64>,
}

/// What one size of a sweep counted.
pub struct Point<'a> {
    pub counters: &'a Counters,
    /// The bytes of the calls that were too small for `work.bulk_bytes`.
    pub small_bytes: u64,
}

/// A counter that grows faster than its sweep declares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Excess {
    pub sweep: String,
    pub declared: &'static str,
    /// The power of the size that the counts fit, such as `n^2.0`.
    pub fits: String,
    pub sizes: Vec<u64>,
    /// The counter at each size.
    pub counts: Vec<Count>,
}

/// The most sizes that a sweep may have. Every pair of them is looked at.
const MOST_SIZES: usize = 1_000;

impl Sweep {
    /// The names of its scenarios, in order of size.
    pub fn scenarios(&self) -> impl DoubleEndedIterator<Item = String> {
        self.sizes
            .iter()
            .map(|size| format!("{}/{size}", self.name))
    }

    /// Each counter that grows too fast, given a point for each size.
    pub fn excesses(&self, points: &[Point<'_>]) -> Vec<(String, Excess)> {
        let probes = self.growth.probes(&self.sizes);
        let excess = |counter: &String| {
            let count = |point: &Point<'_>| point.counters.get(counter).map_or(0, |count| count.0);
            let own_name = counter.strip_suffix(CEILING_SUFFIX).unwrap_or(counter);
            let grain = Counter::named(own_name).map_or(1, |counter| counter.grain);
            let too_fast = |probe: &Probe| {
                let at = |count: &dyn Fn(&Point<'_>) -> u64| {
                    probe.places.map(|place| count(&points[place]))
                };
                let is_within = |counts| Some(self.ratio(counts, grain)? <= probe.highest_ratio);
                let mut counts = at(&count);
                // Calls that have only just become large enough to count are no growth, so
                // unless the large ones clear themselves, calls of all sizes decide.
                if counter == work::BULK_BYTES && counts[2] > 0 && is_within(counts) != Some(true) {
                    counts = at(&|point| count(point).saturating_add(point.small_bytes));
                }
                let sizes = probe.places.map(|place| self.sizes[place]);
                (!is_within(counts)?).then_some((sizes, counts))
            };
            let (sizes, counts) = probes.iter().find_map(too_fast)?;
            let excess = Excess {
                sweep: self.name.clone(),
                declared: self.growth.word(),
                fits: format!("n^{:.1}", power(sizes, counts)),
                sizes: self.sizes.clone(),
                counts: points.iter().map(|point| Count(count(point))).collect(),
            };
            Some((counter.clone(), excess))
        };
        let counters = points
            .last()
            .into_iter()
            .flat_map(|point| point.counters.keys());
        counters.filter_map(excess).collect()
    }

    /// A counter's ratio of rises, with the benefit of its `grain`. A counter that has not begun
    /// to rise by the second size has only one point to show, and so no rate, unless it was
    /// declared not to rise at all.
    fn ratio(&self, [first, second, third]: [u64; 3], grain: u64) -> Option<f64> {
        let (rise, next_rise) = (second.saturating_sub(first), third.saturating_sub(second));
        (rise > 0 || self.growth == Growth::Constant)
            .then(|| next_rise as f64 / (rise as f64 + grain as f64))
    }
}

/// The power of the size, to a tenth, whose ratio of rises is nearest to that of `counts`.
fn power(sizes: [u64; 3], counts: [u64; 3]) -> f64 {
    // Taking the first count off keeps a large fixed cost from costing precision.
    let wanted = ratio_of_rises(counts.map(|count| count.saturating_sub(counts[0]) as f64));
    // Whole powers of a 1,024th root stand in for `powf`, which would make the hook load libm.
    let roots = sizes.map(|size| (0..10).fold(size as f64, |root, _| root.sqrt()));
    let reaches = |tenths: &i32| {
        let halfway = (2 * tenths + 1) * 1_024 / 20;
        ratio_of_rises(roots.map(|root| root.powi(halfway))) >= wanted
    };
    f64::from((1..99).find(reaches).unwrap_or(99)) / 10.0
}

impl TryFrom<Declaration> for Sweep {
    type Error = String;

    fn try_from(
        Declaration {
            name,
            growth,
            sizes,
        }: Declaration,
    ) -> Result<Self, String> {
        let known = [Growth::Constant, Growth::Linear, Growth::Quadratic];
        let Some(growth) = known.into_iter().find(|known| known.word() == growth) else {
            return Err(format!(
                "the growth {growth:?} is none of constant, linear and quadratic"
            ));
        };
        if sizes.len() > MOST_SIZES {
            return Err(format!(
                "sweep {name:?} has more than the limit of {MOST_SIZES} sizes"
            ));
        }
        if !sizes.is_sorted_by(|a, b| a < b) || growth.probes(&sizes).is_empty() {
            return Err(format!(
                "sweep {name:?} needs at least three sizes, in rising order and far apart"
            ));
        }
        Ok(Self {
            name,
            growth,
            sizes,
        })
    }
}

impl From<Sweep> for Declaration {
    fn from(
        Sweep {
            name,
            growth,
            sizes,
        }: Sweep,
    ) -> Self {
        let growth = growth.word().to_owned();
        Self {
            name,
            growth,
            sizes,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Growth::{Constant, Linear, Quadratic};

    fn sweep(growth: Growth, sizes: &[u64]) -> Option<Sweep> {
        let (name, sizes) = ("s".to_owned(), sizes.to_vec());
        Sweep::try_from(Declaration::from(Sweep {
            name,
            growth,
            sizes,
        }))
        .ok()
    }

    /// What the counter fits, if it grows too fast. `count` gives it, and the small bytes beside it.
    fn fits(sweep: &Sweep, counter: &str, count: impl Fn(u64) -> (u64, u64)) -> Option<String> {
        let counted = |&size: &u64| {
            (
                Counters::from_iter([(counter, Count(count(size).0))]),
                count(size).1,
            )
        };
        let counted = Vec::from_iter(sweep.sizes.iter().map(counted));
        let points = counted.iter().map(|(counters, small_bytes)| Point {
            counters,
            small_bytes: *small_bytes,
        });
        sweep
            .excesses(&Vec::from_iter(points))
            .pop()
            .map(|(_, excess)| excess.fits)
    }

    fn random_sweeps(growth: Growth) -> impl Iterator<Item = (Sweep, u64)> {
        let mut random = fastrand::Rng::with_seed(8);
        let mut next = move || {
            let mut size = 1 << random.u32(..12);
            let sizes = Vec::from_iter((0..random.u8(3..6)).map(|_| {
                size += random.u64(1..8 * size);
                size
            }));
            (sizes, random.u64(..1 << 50))
        };
        let sweeps = std::iter::repeat_with(move || {
            let (sizes, fixed_cost) = next();
            Some((sweep(growth, &sizes)?, fixed_cost))
        });
        sweeps.flatten().take(3_000)
    }

    fn log(n: u64) -> u64 {
        n.ilog2().into()
    }

    #[test]
    fn what_is_declared_passes_at_any_sizes_that_are_accepted() {
        let doubling = |n: u64| n.next_power_of_two().max(8);
        let sorting = |n: u64| {
            if n <= 20 {
                n * n
            } else {
                (4.6 * n as f64 * (n as f64).log2()) as u64
            }
        };
        type Model<'a> = &'a dyn Fn(u64) -> u64;
        let models: [(Growth, &str, Model<'_>); 9] = [
            (Constant, "n", &|_| 7),
            (Constant, "n", &|n| 500 * log(n)),
            (Linear, "n", &|n| 3 * n),
            (Linear, "n", &|n| n.div_ceil(1_000)),
            (Linear, "n", &|n| 8 * doubling(n)),
            (Linear, "n", &|n| 40 * n + 90 * doubling(n * 8 / 7)),
            (Linear, "work.steps", &sorting),
            (Linear, "alloc.bytes", &|n| {
                4 * n + if n > 1_024 { 4 * n } else { 0 }
            }),
            (Quadratic, "n", &|n| n * n + 5 * n * log(n)),
        ];
        for (growth, counter, model) in models {
            for (sweep, fixed_cost) in random_sweeps(growth) {
                assert_eq!(
                    fits(&sweep, counter, |n| (fixed_cost + model(n), 0)),
                    None,
                    "{counter} {sweep:?}"
                );
            }
        }
    }

    #[test]
    fn the_next_power_is_found_behind_any_fixed_cost() {
        for (growth, power) in [(Constant, 1), (Linear, 2), (Quadratic, 3)] {
            for (sweep, fixed_cost) in random_sweeps(growth)
                .filter(|(sweep, _)| sweep.sizes.iter().all(|size| *size < 200_000))
            {
                let found = fits(&sweep, "n", |n| (fixed_cost + 9 * n.pow(power), 0));
                assert_eq!(found, Some(format!("n^{power}.0")), "{sweep:?}");
            }
        }
    }

    #[test]
    fn bulk_bytes_grow_only_if_all_copied_bytes_do() {
        let sweep = sweep(Linear, &[200, 800, 3_200]).unwrap();
        let crossing = |n| {
            if n < 1_024 {
                (8 * n, 500 * n)
            } else {
                (508 * n, 0)
            }
        };
        assert_eq!(fits(&sweep, work::BULK_BYTES, crossing), None);
        assert!(fits(&sweep, work::BULK_BYTES, |n| (4 * n * n - 65_536, 65_536)).is_some());
    }

    #[test]
    fn neither_a_dip_nor_a_late_start_of_bulk_bytes_hides_growth() {
        let removing = |n| match n {
            ..256 => (0, 2 * n * n),
            _ => (2 * n * n - 131_072, 131_072),
        };
        let linear = sweep(Linear, &[60, 240, 960]).unwrap();
        let found = fits(&linear, work::BULK_BYTES, removing);
        assert_eq!(found.as_deref(), Some("n^2.0"));

        let dipping = |n: u64| (n.abs_diff(151), 0);
        let constant = sweep(Constant, &[60, 240, 960]).unwrap();
        assert!(fits(&constant, "n", dipping).is_some());
    }

    #[test]
    fn sizes_that_tell_nothing_are_refused_and_the_usual_ones_are_not() {
        for sizes in [
            &[1_000, 4_000][..],
            &[1_000, 1_100, 1_200],
            &[1, 4, 16],
            &[4_000, 1_000, 16_000],
        ] {
            assert_eq!(sweep(Linear, sizes), None, "{sizes:?}");
        }
        for sizes in [
            &[1_000, 4_000, 16_000][..],
            &[10, 100, 1_000],
            &[1_000, 2_000, 4_000],
            &[100, 200, 300, 400],
        ] {
            for growth in [Constant, Linear, Quadratic] {
                assert!(sweep(growth, sizes).is_some(), "{growth:?} {sizes:?}");
            }
        }
    }
}
