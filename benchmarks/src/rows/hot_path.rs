//! What counting costs the code that is counted.

use crate::Result;
use crate::fixture::{self, Bench, Project};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender, Cost};

const THREADS: [(u32, &str); 2] = [(1, "1 thread"), (2, "2 threads")];

/// A probe's own figure for one step, which leaves out the start of its process.
fn probe<'a>(bench: &'a Bench, name: &'a str, threads: u32, steps: u32) -> Contender<'a> {
    Box::new(move || {
        let mut command = bench.probe(name);
        command
            .args(["--check-perf=1", "run", "probe"])
            .env("THREADS", threads.to_string())
            .env("STEPS", steps.to_string());
        let (cost, output) = timing::run(command)?;
        let nanoseconds: f64 = output
            .lines()
            .next()
            .ok_or("a probe printed nothing")?
            .parse()?;
        let seconds = nanoseconds / 1e9;
        Ok(Cost { seconds, ..cost })
    })
}

pub fn allocator(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (threads, label) in THREADS {
        let mut contenders = [
            ("alloc-system", 2_000_000),
            ("alloc-check-perf", 2_000_000),
            ("alloc-divan", 2_000_000),
            ("alloc-stats_alloc", 1_000_000),
            ("alloc-dhat", 5_000),
        ]
        .map(|(name, steps)| probe(bench, name, threads, steps));
        let (system, ratios) = timing::paired(bench.rounds(61), &mut contenders)?;
        let ratio = |index: usize| ratios[index];
        rows.push(Row {
            work: format!("Allocate and free, {label}"),
            ours: times(ratio(1)),
            beside: vec![
                format!("system {}", duration(system)),
                format!("divan {}", times(ratio(2))),
                format!("stats_alloc {}", times(ratio(3))),
                format!("dhat {}", times(ratio(4))),
            ],
            aim: "no slower than divan",
            met: ratio(1) <= ratio(2),
        });
    }
    Ok(rows)
}

pub fn allocator_in_one_process(bench: &Bench) -> Result<Vec<Row>> {
    let mut command = bench.probe("alloc-in-turn");
    command.args(["--check-perf=1", "run", "probe"]);
    let (_, output) = timing::run(command)?;
    let figures = output.split_whitespace().take(3).map(str::parse);
    let [system, ours, divan] = figures.collect::<std::result::Result<Vec<f64>, _>>()?[..] else {
        return Err(format!("the probe printed {output:?}").into());
    };
    Ok(vec![Row {
        work: "Allocate and free, in turn in one process".to_owned(),
        ours: times(ours / system),
        beside: vec![
            format!("system {}", duration(system / 1e9)),
            format!("divan {}", times(divan / system)),
        ],
        aim: "no slower than divan",
        met: ours <= divan,
    }])
}

pub fn count(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (threads, label) in THREADS {
        let mut contenders = ["count-check-perf", "count-atomic"]
            .map(|name| probe(bench, name, threads, 10_000_000));
        let costs = timing::interleave(bench.rounds(31), &mut contenders)?;
        rows.push(Row {
            work: format!("`count!`, {label}"),
            ours: duration(costs[0].seconds),
            beside: vec![format!(
                "uncontended atomic add {}",
                duration(costs[1].seconds)
            )],
            aim: "under the atomic add",
            met: costs[0].seconds < costs[1].seconds,
        });
    }
    let with =
        instructions("check_perf::count!(\"rows\"); check_perf::count!(\"bytes\", row.len());")?;
    let without = instructions("")?;
    rows.push(Row {
        work: "`count!` without `harness`".to_owned(),
        ours: format!("{} instructions", with.len()),
        beside: vec![format!("no call {} instructions", without.len())],
        aim: "the same machine code",
        met: with == without && !with.is_empty(),
    });
    Ok(rows)
}

/// The optimised code of a loop that holds `statements`.
fn instructions(statements: &str) -> Result<Vec<String>> {
    let project = Project::new("no-harness")?;
    let library = fixture::library(&[]);
    let manifest = "[package]\nname = \"subject\"\nedition = \"2024\"\n[workspace]\n[dependencies]";
    project.write("Cargo.toml", &format!("{manifest}\n{library}\n"))?;
    let source = format!(
        "#[unsafe(no_mangle)] pub fn total(rows: &[&[u8]]) -> usize {{\n\
         let mut total = 0; for row in rows {{ {statements} total += row.len(); }} total }}"
    );
    project.write("src/lib.rs", &source)?;
    let emit = [
        "rustc",
        "--release",
        "--",
        "--emit=asm=total.s",
        "-Ccodegen-units=1",
    ];
    timing::run(project.command("cargo", &emit))?;
    let assembly = std::fs::read_to_string(project.root.join("total.s"))?;
    let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
    Ok(assembly
        .lines()
        .filter(is_instruction)
        .map(str::to_owned)
        .collect())
}
