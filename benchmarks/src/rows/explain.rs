//! `explain` on many allocations from few call sites.

use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration, megabytes};
use crate::timing;

/// Each of a tree's leaves is reached by a stack of its own, which is the worst case for memory.
const SUITE: &str = "
    use std::hint::black_box;
    #[inline(never)]
    fn flat(count: usize) {
        for n in 0..count / 2 {
            drop(black_box(Box::new(n)));
            drop(black_box(vec![1_u8; 32]));
        }
    }
    #[inline(never)]
    fn tree(leaves: usize) -> usize {
        match leaves {
            1 => *black_box(Box::new(1)),
            _ => black_box(tree(leaves / 2)) + black_box(tree(leaves - leaves / 2)),
        }
    }
    [100_000, 1_000_000].into_iter().fold(Suite::new(), |suite, count| suite
        .scenario(format!(\"loop/{count}\"), move |s| s.measure(|| flat(count)))
        .scenario(format!(\"recursion/{count}\"), move |s| assert_eq!(s.measure(|| tree(count)), count)))";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let check_perf = &bench.check_perf()?;
    let project = &Project::with_suite("explain", SUITE)?;
    let explain = |scenario: String| {
        let command = move || project.command(check_perf, &["explain", &scenario]);
        timing::whole(command, "counters.rs:")
    };
    explain("loop/100000".to_owned())()?;
    let mut rows = Vec::new();
    for shape in ["loop", "recursion"] {
        let mut contenders = [100_000, 1_000_000].map(|count| explain(format!("{shape}/{count}")));
        let costs = timing::interleave(bench.rounds(3), &mut contenders)?;
        let [small, large] = [costs[0], costs[1]]
            .map(|cost| format!("{} and {}", duration(cost.seconds), megabytes(cost.bytes)));
        rows.push(Row {
            work: format!("`explain`, 1 million allocations in a {shape}"),
            ours: large,
            beside: vec![format!("100,000 allocations {small}")],
            aim: "under 15 s, in the same memory (within 1.2×)",
            met: costs[1].seconds < 15.0 && costs[1].bytes <= 1.2 * costs[0].bytes,
        });
    }
    Ok(rows)
}
