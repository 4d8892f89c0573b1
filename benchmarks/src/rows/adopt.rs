//! Verdicts on the benchmarks that a crate already has.

use std::cell::Cell;
use std::fs;

use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender};

/// Published crates: the name, the version, and the start of a function that benchmarks call.
const HTTPARSE: [&str; 3] = [
    "httparse",
    "1.10.1",
    "pub fn parse_method<'a>(bytes: &mut Bytes<'a>) -> Result<&'a str> {",
];
const BYTECOUNT: [&str; 3] = [
    "bytecount",
    "0.6.9",
    "pub fn count(haystack: &[u8], needle: u8) -> usize {",
];

const SETTINGS: &str = "[[suite]]\nbenches = [\"*\"]";

/// `COUNT` benchmarks, each after a set-up of its own, and all after a shared one.
const MANY: &str = "fn all(c: &mut criterion::Criterion) {
        let shared = Vec::from_iter((0..200_000u64).map(|n| n.to_string()));
        for index in 0..COUNT {
            let own = shared[index * 50..][..5_000].concat();
            c.bench_function(&format!(\"n{index}\"), |b| b.iter(|| own.matches('7').count()));
        }
    }
    criterion::criterion_group!(group, all);
    criterion::criterion_main!(group);";

const UPDATE: [&str; 3] = ["--update", "--reason", "first"];

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    Ok(vec![after_edit(bench, HTTPARSE)?, many(bench)?])
}

/// A crate whose benchmarks take long to run.
pub fn long(bench: &Bench) -> Result<Vec<Row>> {
    Ok(vec![after_edit(bench, BYTECOUNT)?])
}

/// A crate as it was published, with the benchmarks that come with it.
fn published(name: &str, version: &str) -> Result<Project> {
    let holder = Project::with_bench("published", &format!("{name} = \"={version}\""), "")?;
    timing::run(holder.command("cargo", &["vendor"]))?;
    let project = Project::new(name)?;
    let source = holder.root.join("vendor").join(name).join(".");
    timing::run(project.command("cp", &["-R", &source.to_string_lossy(), "."]))?;
    let manifest = fs::read_to_string(project.root.join("Cargo.toml"))?;
    project.write("Cargo.toml", &format!("{manifest}\n[workspace]\n"))?;
    Ok(project)
}

fn after_edit(bench: &Bench, [name, version, function]: [&str; 3]) -> Result<Row> {
    let (check_perf, project) = (&bench.check_perf()?, &published(name, version)?);
    project.write("check-perf.toml", SETTINGS)?;
    timing::run(project.command(check_perf, &UPDATE))?;

    let (source, edits) = (
        fs::read_to_string(project.root.join("src/lib.rs"))?,
        Cell::new(0),
    );
    let edit = &|| {
        edits.set(edits.get() + 1);
        let more = format!(
            "for n in 0..{} {{ core::hint::black_box(n); }}",
            edits.get()
        );
        project.write(
            "src/lib.rs",
            &source.replace(function, &format!("{function} {more}")),
        )
    };
    let mut contenders: [Contender<'_>; 2] = [
        Box::new(|| {
            edit()?;
            timing::proven(project.command(check_perf, &[]), 1, "regression")
        }),
        Box::new(|| {
            edit()?;
            let build = project.command("cargo", &["bench", "--no-run"]);
            timing::proven(build, 0, &format!("Compiling {name}"))
        }),
    ];
    timing::interleave(1, &mut contenders)?;
    let costs = timing::interleave(bench.rounds(3), &mut contenders)?;
    let ratio = costs[0].processor / costs[1].processor;
    Ok(Row {
        work: format!("A red verdict on {name}'s own benchmarks, after an edit"),
        ours: format!("{}, {} the build's", costs[0], times(ratio)),
        beside: vec![format!("its `cargo bench --no-run` {}", costs[1])],
        aim: "at most 3× the build's processor time",
        met: ratio <= 3.0,
    })
}

fn many(bench: &Bench) -> Result<Row> {
    let check_perf = &bench.check_perf()?;
    let mut contenders = Vec::new();
    for count in ["20", "200"] {
        let dependency = "criterion = { version = \"0.8\", default-features = false }";
        let source = MANY.replace("COUNT", count);
        let project = Project::with_bench(&format!("many-{count}"), dependency, &source)?;
        project.write("check-perf.toml", SETTINGS)?;
        timing::run(project.command(check_perf, &UPDATE))?;
        let check = move || project.command(check_perf, &[]);
        contenders.push(timing::whole(
            check,
            format!("in {count} scenarios, all equal"),
        ));
    }
    let costs = timing::interleave(bench.rounds(5), &mut contenders)?;
    Ok(Row {
        work: "A warm verdict on 200 benchmarks with a shared set-up".to_owned(),
        ours: duration(costs[1].seconds),
        beside: vec![format!("20 of them {}", duration(costs[0].seconds))],
        aim: "at most 10× a tenth of them",
        met: costs[1].seconds <= 10.0 * costs[0].seconds,
    })
}
