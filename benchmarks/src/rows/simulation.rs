//! What the simulation costs: on one thread, for each thread, and for each switch.

use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender};

const SUITE: &str = r#"
    use std::{hint::black_box, sync::{Barrier, mpsc}, thread};
    let alone = |s: &mut Scenario| s.measure(|| for round in 0..50 {
        let mut words = Vec::from_iter((0..5_000_u64).map(|n| (n * 7_919 % 5_003 + round).to_string()));
        words.sort();
        black_box(words.join(" "));
    });
    let threads = |count: usize| move |s: &mut Scenario| {
        let all_alive = Barrier::new(count);
        s.measure(|| thread::scope(|scope| (0..count).for_each(|_| drop(scope.spawn(|| all_alive.wait())))))
    };
    let switches = |count: usize| move |s: &mut Scenario| s.measure(|| {
        let ((ask, asked), (answer, answered)) = (mpsc::channel(), mpsc::channel());
        thread::spawn(move || asked.iter().for_each(|n| answer.send(n).unwrap()));
        (0..count / 2).for_each(|n| { ask.send(n).unwrap(); answered.recv().unwrap(); });
    });
    Suite::new()
        .scenario("alone", alone).scenario("alone/unsimulated", alone)
        .scenario("threads/100", threads(100)).scenario("threads/1000", threads(1_000))
        .scenario("switches/10000", switches(10_000)).scenario("switches/100000", switches(100_000))"#;

/// Without `io`, whose run stops at every system call, and would be all that is timed.
const SETTINGS: &str = "collect = [\"work\", \"stack\", \"wait\"]\n[scenario.\"alone/unsimulated\"]\nsimulate = false\n";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let project = Project::with_suite("simulation", SUITE)?;
    project.write("check-perf.toml", SETTINGS)?;
    let check_perf = bench.check_perf()?;
    timing::run(project.command(&check_perf, &["--update", "--reason", "first"]))?;
    let verdict = |name: &'static str| -> Contender<'_> {
        let (project, check_perf) = (&project, &check_perf);
        Box::new(move || Ok(timing::run(project.command(check_perf, &["--only", name]))?.0))
    };
    let mut rows = Vec::new();
    for (work, names, aim, most) in [
        (
            "A verdict on one thread",
            ["alone/unsimulated", "alone"],
            "no slower than outside the simulation",
            1.02,
        ),
        (
            "A verdict on 1,000 live threads",
            ["threads/100", "threads/1000"],
            "at most 10× that on 100",
            10.0,
        ),
        (
            "A verdict on 100,000 switches",
            ["switches/10000", "switches/100000"],
            "at most 10× that on 10,000",
            10.0,
        ),
    ] {
        let (seconds, ratios) = timing::paired(bench.rounds(7), &mut names.map(verdict))?;
        rows.push(Row {
            work: work.to_owned(),
            ours: format!("{}, or {}", duration(seconds * ratios[1]), times(ratios[1])),
            beside: vec![format!("`{}` {}", names[0], duration(seconds))],
            aim,
            met: ratios[1] <= most,
        });
    }
    Ok(rows)
}
