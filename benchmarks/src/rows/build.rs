//! What the library adds to a user's first build.

use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration};
use crate::timing::{self, Contender};

const SUITE: &str = r#"Suite::new().scenario("one", |s| drop(s.measure(|| vec![1_u8; 64])))"#;

const DIVAN: &str = "
    #[global_allocator] static ALLOCATOR: divan::AllocProfiler = divan::AllocProfiler::system();
    #[divan::bench] fn one() -> Vec<u8> { vec![1; 64] }
    fn main() { divan::main() }";

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let ours = Project::with_suite("cold-check-perf", SUITE)?;
    let divan = Project::with_bench("cold-divan", "divan = \"=0.1.21\"", DIVAN)?;
    let costs = timing::interleave(bench.rounds(3), &mut [cold(&ours), cold(&divan)])?;
    Ok(vec![Row {
        work: "Cold build of a bench with one scenario".to_owned(),
        ours: duration(costs[0].seconds),
        beside: vec![format!("divan {}", duration(costs[1].seconds))],
        aim: "no slower than divan",
        met: costs[0].seconds <= costs[1].seconds,
    }])
}

fn cold(project: &Project) -> Contender<'_> {
    Box::new(|| {
        timing::run(project.command("cargo", &["fetch"]))?;
        project.remove("target")?;
        Ok(timing::run(project.command("cargo", &["bench", "--no-run", "--offline"]))?.0)
    })
}
