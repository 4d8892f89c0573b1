//! From the command line to a verdict, with the build warm.

use std::process::Stdio;
use std::time::Instant;

use super::PASS;
use crate::Result;
use crate::fixture::{self, Bench, Project};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender, Cost};

/// What every tool measures, with another `n` in each scenario: a few microseconds of work.
const TINY: &str = "fn work(n: usize) -> usize {
    let words: Vec<String> = (0..20 + n % 10).map(|i| i.to_string()).collect();
    std::hint::black_box(words).concat().len()
}";

/// About 100 ms of formatting, sorting and joining.
const HEAVY: &str = "fn work(n: usize) -> usize {
    let round = |r: usize| {
        let mut words: Vec<String> = (0..10_000 + n).map(|i| (i * 7919 % 10_007 + r).to_string()).collect();
        words.sort();
        std::hint::black_box(words).concat().len()
    };
    (0..60).map(round).sum()
}";

/// One row's project, and what it should reach.
struct Case {
    name: &'static str,
    label: &'static str,
    scenarios: usize,
    work: &'static str,
    settings: &'static str,
    aim: &'static str,
    /// Given our time, the floor's and the peers'.
    is_met: fn(&[Cost]) -> bool,
}

const TEN_TINY: Case = Case {
    name: "10",
    label: "Warm verdict, 10 tiny scenarios",
    scenarios: 10,
    work: TINY,
    settings: "",
    aim: "at most 2× the floor",
    is_met: |costs| costs[0].seconds <= 2.0 * costs[1].seconds,
};

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let thousand = Case {
        name: "1000",
        label: "Warm verdict, 1,000 tiny scenarios",
        scenarios: 1_000,
        aim: "at most 1× the floor",
        is_met: |costs| costs[0].seconds <= costs[1].seconds,
        ..TEN_TINY
    };
    Ok(vec![row(bench, &TEN_TINY)?, row(bench, &thousand)?])
}

/// The same with steps and I/O.
pub fn collecting(bench: &Bench) -> Result<Vec<Row>> {
    let tiny = Case {
        label: "Warm verdict with `work` and `io`, 10 tiny scenarios",
        settings: "collect = [\"work\", \"io\"]",
        aim: "at most 3× the floor",
        is_met: |costs| costs[0].seconds <= 3.0 * costs[1].seconds,
        ..TEN_TINY
    };
    let heavy = Case {
        name: "heavy",
        label: "Warm verdict with `work` and `io`, 10 scenarios of about 100 ms",
        work: HEAVY,
        aim: "at least 10× sooner than gungraun",
        is_met: |costs| 10.0 * costs[0].seconds <= costs[2].seconds,
        ..tiny
    };
    let optimised = Case {
        name: "heavy-optimised",
        label: "The same with `optimise`",
        settings: "collect = [\"work\", \"io\"]\noptimise = true",
        aim: "at least 70× sooner than gungraun",
        is_met: |costs| 70.0 * costs[0].seconds <= costs[2].seconds,
        ..heavy
    };
    [tiny, heavy, optimised]
        .iter()
        .map(|case| row(bench, case))
        .collect()
}

fn row(bench: &Bench, case: &Case) -> Result<Row> {
    let (check_perf, count) = (bench.check_perf()?, case.scenarios);
    let suite = format!(
        "{} (0..{count}).fold(Suite::new(), |suite, n| \
         suite.scenario(format!(\"work/{{n}}\"), move |s| assert!(s.measure(|| work(n)) > 0)))",
        case.work
    );
    let project = Project::with_suite(&format!("verdict-{}", case.name), &suite)?;
    project.write("check-perf.toml", case.settings)?;
    timing::run(project.command(&check_perf, &["--update", "--reason", "first"]))?;
    timing::run(project.command("cargo", &["bench", "--no-run"]))?;
    let mut peers = Vec::new();
    let check = || project.command(&check_perf, &["--format", "json"]);
    let mut contenders = vec![timing::whole(check, PASS), floor(bench, &project, count)];

    if count == 10 || bench.slow_peers {
        peers.push(("gungraun", gungraun(case)?, "Instructions:"));
    }
    if count == 10 && bench.slow_peers {
        peers.push(("criterion", criterion(case)?, "time:"));
    }
    // A peer takes from seconds to minutes, so it runs in the first round only.
    for (_, project, proof) in &peers {
        timing::run(project.command("cargo", &["bench", "--no-run"]))?;
        let mut run = timing::whole(|| project.command("cargo", &["bench"]), *proof);
        let mut first = None;
        contenders.push(Box::new(move || match first {
            Some(cost) => Ok(cost),
            None => Ok(*first.insert(run()?)),
        }));
    }

    let rounds = if case.work == HEAVY { 3 } else { 21 };
    let costs = timing::interleave(bench.rounds(rounds), &mut contenders)?;
    let ratio = costs[0].seconds / costs[1].seconds;
    let names = std::iter::once("floor").chain(peers.iter().map(|peer| peer.0));
    let beside = names.zip(&costs[1..]);
    Ok(Row {
        work: case.label.to_owned(),
        ours: format!("{}, {}", duration(costs[0].seconds), times(ratio)),
        beside: beside
            .map(|(name, cost)| format!("{name} {}", duration(cost.seconds)))
            .collect(),
        aim: case.aim,
        met: (case.is_met)(&costs),
    })
}

/// A build with nothing to do, then an empty program for each scenario, one after another.
fn floor<'a>(bench: &'a Bench, project: &'a Project, count: usize) -> Contender<'a> {
    Box::new(move || {
        let mut nothing = project.command(bench.probe("nothing").get_program(), &[]);
        let start = Instant::now();
        timing::run(project.command("cargo", &["bench", "--no-run"]))?;
        for _ in 0..count {
            if !nothing.stdin(Stdio::null()).status()?.success() {
                return Err("the empty program failed".into());
            }
        }
        let seconds = start.elapsed().as_secs_f64();
        Ok(Cost {
            seconds,
            ..Cost::default()
        })
    })
}

fn gungraun(case: &Case) -> Result<Project> {
    let (count, work) = (case.scenarios, case.work);
    let cases: String = (0..count)
        .map(|n| format!("#[bench::n{n}({n})]\n"))
        .collect();
    let source = format!(
        "use gungraun::{{library_benchmark, library_benchmark_group, main}};\n{work}\n\
         #[library_benchmark]\n{cases}fn scenario(n: usize) -> usize {{ work(n) }}\n\
         library_benchmark_group!(name = all; benchmarks = scenario);\n\
         main!(library_benchmark_groups = all);"
    );
    fixture::gungraun("gungraun", "", &source)
}

fn criterion(case: &Case) -> Result<Project> {
    let (count, work) = (case.scenarios, case.work);
    let source = format!(
        "{work}\nfn all(c: &mut criterion::Criterion) {{ for n in 0..{count} {{\n\
         c.bench_function(&format!(\"work/{{n}}\"), |b| b.iter(|| work(n))); }} }}\n\
         criterion::criterion_group!(benches, all);\ncriterion::criterion_main!(benches);"
    );
    Project::with_bench("criterion", "criterion = \"=0.8.2\"", &source)
}
