//! `explain` on many allocations or steps from few call sites.

use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration, megabytes, times};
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

/// A recursion in which each leaf has a stack of its own, and calls into std.
const STEPS: &str = "
    fn tree(leaves: &[u64]) -> usize {
        match leaves.split_at(leaves.len() / 2) {
            ([], leaf) => leaf.iter().map(|n| n.to_string().len()).sum(),
            (left, right) => tree(left) + tree(right),
        }
    }
    [(\"tenth\", 1), (\"billion\", 10)].into_iter().fold(Suite::new(), |suite, (name, rounds)| suite
        .scenario(name, move |s| {
            let leaves = Vec::from_iter(0..1_250_000);
            assert!(s.measure(|| (0..rounds).map(|_| tree(std::hint::black_box(&leaves))).sum::<usize>()) > 0);
        }))";

pub fn steps(bench: &Bench) -> Result<Vec<Row>> {
    let check_perf = &bench.check_perf()?;
    let project = &Project::with_suite("explain-steps", STEPS)?;
    project.write("check-perf.toml", "collect = [\"work\"]")?;
    timing::run(project.command(check_perf, &["explain", "tenth"]))?;
    let counting = &project.counting_build()?;
    let count = || project.command(counting, &["--check-perf=1", "run", "billion", "work"]);
    let (_, reply) = timing::run(count())?;
    let digits = reply.split("\"work.steps\":").nth(1).unwrap_or_default();
    let steps: f64 = digits.split('}').next().unwrap_or_default().parse()?;

    let explain = |name| {
        timing::whole(
            move || project.command(check_perf, &["explain", name]),
            "equal the gate's",
        )
    };
    let mut contenders = [
        explain("billion"),
        explain("tenth"),
        timing::whole(count, "work.steps"),
    ];
    let costs = timing::interleave(bench.rounds(3), &mut contenders)?;
    let [large, small] = [costs[0], costs[1]]
        .map(|cost| format!("{} and {}", duration(cost.seconds), megabytes(cost.bytes)));
    let ratio = costs[0].seconds / costs[2].seconds;
    Ok(vec![Row {
        work: format!("`explain`, {:.2} billion steps in a recursion", steps / 1e9),
        ours: format!("{large}, {} the counting run", times(ratio)),
        beside: vec![
            format!("the counting run {}", duration(costs[2].seconds)),
            format!("a tenth of the steps {small}"),
        ],
        aim: "at most 10× the counting run, in the same memory (within 1.2×)",
        met: steps >= 1e9 && ratio <= 10.0 && costs[0].bytes <= 1.2 * costs[1].bytes,
    }])
}
