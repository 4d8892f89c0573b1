//! From a saved file to a verdict, and from there to the line.

use std::cell::Cell;

use crate::Result;
use crate::fixture::{self, Bench, Project};
use crate::table::{Row, times};
use crate::timing::{self, Contender};

const DEPENDENCIES: &str = "[lib]\nbench = false\n[dependencies]\nserde_json = \"1\"\n\
    pulldown-cmark = { version = \"0.13\", default-features = false, features = [\"html\"] }";

/// The crate that is edited. `EDIT` stands for a number that each edit changes.
const LIBRARY: &str = r##"
pub fn json(rows: usize) -> usize {
    let text = format!("[{}0]", r#"{"id":7,"name":"item","tags":["a","b"]},"#.repeat(rows));
    let mut values = serde_json::from_str::<Vec<serde_json::Value>>(&text).unwrap();
    values.sort_by_key(|value| value["id"].as_u64());
    values.len() + (0..EDIT).map(std::hint::black_box).sum::<usize>()
}

pub fn markdown(parts: usize) -> usize {
    let text = "# Title\n\nSome *words* with a [link](a.md).\n\n- one\n- two\n\n".repeat(parts);
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, pulldown_cmark::Parser::new(&text));
    html.len()
}
"##;

const SUITE: &str = "Suite::new()
    .scenario(\"json\", |s| assert!(s.measure(|| subject::json(200)) > 0))
    .scenario(\"markdown\", |s| assert!(s.measure(|| subject::markdown(200)) > 0))";

const PEER: &str = "use gungraun::{library_benchmark, library_benchmark_group, main};
    #[library_benchmark] fn json() -> usize { subject::json(200) }
    #[library_benchmark] fn markdown() -> usize { subject::markdown(200) }
    library_benchmark_group!(name = all; benchmarks = json, markdown);
    main!(library_benchmark_groups = all);";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let check_perf = &bench.check_perf()?;
    let edits = &Cell::new(0);
    let edit = &|project: &Project| {
        edits.set(edits.get() + 1);
        let number = (10 + edits.get()).to_string();
        project.write("src/lib.rs", &LIBRARY.replace("EDIT", &number))
    };
    let ours = |name| {
        let dependencies = format!("{}\n{DEPENDENCIES}", fixture::library(&["harness"]));
        Project::with_bench(name, &dependencies, &fixture::suite(SUITE))
    };
    let (checked, plain) = (&ours("edit")?, &ours("edit-plain")?);
    let peer = &fixture::gungraun("edit-gungraun", DEPENDENCIES, PEER)?;
    checked.write("check-perf.toml", "collect = [\"work\", \"io\", \"stack\"]")?;
    checked.write(".gitignore", "/target")?;
    edit(checked)?;
    timing::run(checked.command(check_perf, &["--update", "--reason", "first"]))?;
    checked.remove(".git")?;
    timing::run(checked.command("git", &["init"]))?;

    // The base is a new commit in each round, so its own crates are built each time.
    let verdict = || {
        timing::run(checked.command("git", &["add", "--all"]))?;
        let identity = ["-c", "user.name=b", "-c", "user.email=b@example.com"];
        timing::run(checked.command("git", &[&identity[..], &["commit", "-m", "."]].concat()))?;
        edit(checked)?;
        timing::proven(checked.command(check_perf, &[]), 1, "regression")
    };
    let explain = || {
        verdict()?;
        let command = checked.command(check_perf, &["explain", "json", "--base", "HEAD"]);
        timing::proven(command, 0, "src/lib.rs:6")
    };
    let mut contenders: [Contender<'_>; 4] = [
        Box::new(verdict),
        Box::new(explain),
        after_edit(plain, edit, &["bench", "--no-run"], "Compiling subject"),
        after_edit(peer, edit, &["bench"], "Instructions:"),
    ];
    timing::interleave(1, &mut contenders)?;
    let costs = timing::interleave(bench.rounds(7), &mut contenders)?;
    let [verdict, explain, plain, peer] = [0, 1, 2, 3].map(|index| costs[index]);

    Ok(vec![
        Row {
            work: "A verdict with steps and I/O after a one-line edit".to_owned(),
            ours: format!(
                "{verdict}, {} the build's",
                times(verdict.processor / plain.processor)
            ),
            beside: vec![
                format!("`cargo bench --no-run` {plain}"),
                format!("gungraun {peer}"),
            ],
            aim: "at most 3× the build's processor time, and sooner than gungraun",
            met: verdict.processor <= 3.0 * plain.processor && verdict.seconds < peer.seconds,
        },
        Row {
            work: "`explain --base` after that verdict".to_owned(),
            ours: format!(
                "{explain}, {} the verdict",
                times(explain.seconds / verdict.seconds)
            ),
            beside: Vec::new(),
            aim: "at most 2× the verdict",
            met: explain.seconds <= 2.0 * verdict.seconds
                && explain.processor <= 2.0 * verdict.processor,
        },
    ])
}

/// A call of cargo after an edit.
fn after_edit<'a>(
    project: &'a Project,
    edit: &'a dyn Fn(&Project) -> std::io::Result<()>,
    arguments: &'a [&str],
    proof: &'a str,
) -> Contender<'a> {
    Box::new(move || {
        edit(project)?;
        timing::proven(project.command("cargo", arguments), 0, proof)
    })
}
