//! What counting steps costs the code that is counted.

use std::process::Command;

use crate::Result;
use crate::fixture::{self, Bench, Project};
use crate::table::{Row, duration, times};
use crate::timing::{self, Contender, Cost};

const DEPENDENCIES: &str = "[dependencies]\nmemchr = \"2\"\npulldown-cmark = { version = \"0.13\", \
                            default-features = false, features = [\"html\"] }\nsemver = \"1\"\nserde_json = \"1\"";

/// The same workloads with no counting of any kind.
const PLAIN: &str = "fn main() { let name = std::env::args().nth(1).unwrap(); \
                     subject::timed(subject::ALL.iter().find(|load| load.0 == name).unwrap().1()) }";

/// The steps are counted and then ignored, since those of reading the clock vary.
const SUITE: &str = "subject::ALL.into_iter().fold(Suite::new(), |suite, (name, prepare)| \
                     suite.scenario(name, move |s| { let work = prepare(); s.ignore(\"work.steps\").measure(|| subject::timed(work)) }))";

/// The workloads, with whether the inner loop of each is in std's precompiled code.
const WORKLOADS: [(&str, bool); 7] = [
    ("serde_json", false),
    ("pulldown-cmark", false),
    ("semver", false),
    ("memchr", false),
    ("sort", false),
    ("pairs", false),
    ("chars().count()", true),
];

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    Ok(vec![row(bench, false)?, row(bench, true)?])
}

fn row(bench: &Bench, optimise: bool) -> Result<Row> {
    let dependencies = format!("{}\n{DEPENDENCIES}", fixture::library(&["harness"]));
    let name = if optimise { "steps-optimised" } else { "steps" };
    let project = Project::with_bench(name, &dependencies, &fixture::suite(SUITE))?;
    project.write("src/lib.rs", include_str!("workloads.rs.in"))?;
    project.write("examples/plain.rs", PLAIN)?;
    let settings = format!("collect = [\"work\"]\noptimise = {optimise}");
    project.write("check-perf.toml", &settings)?;
    timing::run(project.command("cargo", &["build", "--release", "--example", "plain"]))?;
    timing::run(project.command(bench.check_perf()?, &["--list"]))?;
    let plain = project.root.join("target/release/examples/plain");
    let counting = project.counting_build()?;

    let (mut ratios, mut beside, mut none_too_slow) = (Vec::new(), Vec::new(), true);
    for (name, is_in_std) in WORKLOADS {
        let mut contenders = [
            own_time(|| project.command(&plain, &[name])),
            own_time(|| project.command(&counting, &["--check-perf=1", "run", name, "work"])),
        ];
        let (seconds, paired) =
            timing::paired(bench.rounds(if optimise { 41 } else { 5 }), &mut contenders)?;
        beside.push(format!(
            "`{name}` {} of {}",
            times(paired[1]),
            duration(seconds)
        ));
        none_too_slow &= is_in_std || paired[1] <= 3.0;
        ratios.push(paired[1]);
    }
    let median = timing::median(ratios.into_iter());
    let (work, aim, met) = match optimise {
        true => (
            "The same with `optimise`",
            "a median of at most 1.3×, and none above 3× but in std's precompiled code",
            median <= 1.3 && none_too_slow,
        ),
        false => (
            "Counting steps on one thread, seven workloads",
            "a median of at most 15×",
            median <= 15.0,
        ),
    };
    Ok(Row {
        work: work.to_owned(),
        ours: format!("median {} a plain build", times(median)),
        beside,
        aim,
        met,
    })
}

/// A contender that prints its own time first, in nanoseconds.
fn own_time<'a>(command: impl Fn() -> Command + 'a) -> Contender<'a> {
    Box::new(move || {
        let (cost, output) = timing::run(command())?;
        let nanoseconds: f64 = output.lines().next().unwrap_or("").parse()?;
        let seconds = nanoseconds / 1e9;
        Ok(Cost { seconds, ..cost })
    })
}
