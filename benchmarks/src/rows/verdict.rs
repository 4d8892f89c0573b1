//! From the command line to a verdict, with the build warm.

use std::process::Stdio;
use std::time::Instant;

use super::PASS;
use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender, Cost};

const GUNGRAUN: &str = "0.20.1";

/// What every tool measures, with another `n` in each scenario.
const WORK: &str = "fn work(n: usize) -> usize {
    let words: Vec<String> = (0..20 + n % 10).map(|i| i.to_string()).collect();
    std::hint::black_box(words).concat().len()
}";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    Ok(vec![
        row(bench, 10, "10", 2.0, "at most 2× the floor")?,
        row(bench, 1_000, "1,000", 1.0, "at most 1× the floor")?,
    ])
}

fn row(bench: &Bench, count: usize, label: &str, most: f64, aim: &'static str) -> Result<Row> {
    let check_perf = bench.check_perf()?;
    let suite = format!(
        "{WORK} (0..{count}).fold(Suite::new(), |suite, n| \
         suite.scenario(format!(\"work/{{n}}\"), move |s| assert!(s.measure(|| work(n)) > 0)))"
    );
    let project = Project::with_suite(&format!("verdict-{count}"), &suite)?;
    timing::run(project.command(&check_perf, &["--update", "--reason", "first"]))?;
    let mut peers = Vec::new();
    let check = || project.command(&check_perf, &["--format", "json"]);
    let mut contenders = vec![timing::whole(check, PASS), floor(bench, &project, count)];

    if count == 10 || bench.slow_peers {
        peers.push(("gungraun", gungraun(count)?, "Instructions:"));
    }
    if count == 10 && bench.slow_peers {
        peers.push(("criterion", criterion(count)?, "time:"));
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

    let costs = timing::interleave(bench.rounds(21), &mut contenders)?;
    let ratio = costs[0].seconds / costs[1].seconds;
    let names = std::iter::once("floor").chain(peers.iter().map(|peer| peer.0));
    let beside = names.zip(&costs[1..]);
    Ok(Row {
        work: format!("Warm verdict, {label} scenarios"),
        ours: format!("{}, {}", duration(costs[0].seconds), times(ratio)),
        beside: beside
            .map(|(name, cost)| format!("{name} {}", duration(cost.seconds)))
            .collect(),
        aim,
        met: ratio <= most,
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
            bytes: 0.0,
        })
    })
}

fn gungraun(count: usize) -> Result<Project> {
    let cases: String = (0..count)
        .map(|n| format!("#[bench::n{n}({n})]\n"))
        .collect();
    let source = format!(
        "use gungraun::{{library_benchmark, library_benchmark_group, main}};\n{WORK}\n\
         #[library_benchmark]\n{cases}fn scenario(n: usize) -> usize {{ work(n) }}\n\
         library_benchmark_group!(name = all; benchmarks = scenario);\n\
         main!(library_benchmark_groups = all);"
    );
    let dependency = format!("gungraun = \"={GUNGRAUN}\"\n[profile.bench]\ndebug = true");
    let project = Project::with_bench(&format!("gungraun-{count}"), &dependency, &source)?;
    timing::run(project.command("gungraun-runner", &["--version"])).map_err(|error| {
        format!("{error}\nInstall valgrind, and run: cargo install gungraun-runner@{GUNGRAUN}")
    })?;
    Ok(project)
}

fn criterion(count: usize) -> Result<Project> {
    let source = format!(
        "{WORK}\nfn all(c: &mut criterion::Criterion) {{ for n in 0..{count} {{\n\
         c.bench_function(&format!(\"work/{{n}}\"), |b| b.iter(|| work(n))); }} }}\n\
         criterion::criterion_group!(benches, all);\ncriterion::criterion_main!(benches);"
    );
    Project::with_bench(
        &format!("criterion-{count}"),
        "criterion = \"=0.8.2\"",
        &source,
    )
}
