//! What counting steps costs the code that is counted.

use std::path::{Path, PathBuf};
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
    let dependencies = format!("{}\n{DEPENDENCIES}", fixture::library(&["harness"]));
    let project = Project::with_bench("steps", &dependencies, &fixture::suite(SUITE))?;
    project.write("src/lib.rs", include_str!("workloads.rs.in"))?;
    project.write("examples/plain.rs", PLAIN)?;
    project.write("check-perf.toml", "collect = [\"work\"]")?;
    timing::run(project.command("cargo", &["build", "--release", "--example", "plain"]))?;
    timing::run(project.command(bench.check_perf()?, &["--update", "--reason", "first"]))?;
    let plain = project.root.join("target/release/examples/plain");
    let counting = instrumented_suite(&project.root.join("target/check-perf"))?;
    let counting = counting.ok_or("the build that counts steps was not found")?;

    let (mut ratios, mut beside, mut none_too_slow) = (Vec::new(), Vec::new(), true);
    for (name, is_in_std) in WORKLOADS {
        let mut contenders = [
            own_time(|| project.command(&plain, &[name])),
            own_time(|| project.command(&counting, &["--check-perf=1", "run", name, "work"])),
        ];
        let (seconds, paired) = timing::paired(bench.rounds(41), &mut contenders)?;
        beside.push(format!(
            "`{name}` {} of {}",
            times(paired[1]),
            duration(seconds)
        ));
        none_too_slow &= is_in_std || paired[1] <= 3.0;
        ratios.push(paired[1]);
    }
    let median = timing::median(ratios.into_iter());
    Ok(vec![Row {
        work: "Counting steps on one thread, seven workloads".to_owned(),
        ours: format!("median {} a plain build", times(median)),
        beside,
        aim: "a median of at most 1.3×, and none above 3× but in std's precompiled code",
        met: median <= 1.3 && none_too_slow,
    }])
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

/// The suite's executable in a build folder for steps, anywhere under `path`.
fn instrumented_suite(path: &Path) -> Result<Option<PathBuf>> {
    if path.is_dir() {
        for entry in path.read_dir()? {
            if let Some(found) = instrumented_suite(&entry?.path())? {
                return Ok(Some(found));
            }
        }
        return Ok(None);
    }
    let text = path.to_string_lossy();
    let is_suite = text.contains("/gate-work") && text.contains("/deps/counters-");
    Ok((is_suite && path.extension().is_none()).then(|| path.to_path_buf()))
}
