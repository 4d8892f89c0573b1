//! How a check grows with the scenarios and with the history. Each is timed beside a tenth of it.

use std::path::Path;

use serde_json::{Value, json};

use super::PASS;
use crate::Result;
use crate::fixture::{Bench, Project};
use crate::table::{Row, duration, megabytes, times};
use crate::timing::{self, Cost};

pub fn scenarios(bench: &Bench) -> Result<Vec<Row>> {
    let [small, large] = compare(bench, 10_000, many_scenarios)?;
    let (time, memory) = (large.seconds / small.seconds, large.bytes / small.bytes);
    let show = |cost: Cost| format!("{} and {}", duration(cost.seconds), megabytes(cost.bytes));
    Ok(vec![Row {
        work: "100,000 scenarios of 10 counters, `--from`".to_owned(),
        ours: format!("{}, {} and {}", show(large), times(time), times(memory)),
        beside: vec![format!("10,000 scenarios {}", show(small))],
        aim: "at most 13× in time and memory; under 2 s and 500 MB",
        met: time.max(memory) <= 13.0 && large.seconds < 2.0 && large.bytes < 500e6,
    }])
}

pub fn reviews(bench: &Bench) -> Result<Vec<Row>> {
    let [small, large] = compare(bench, 1_000, long_history)?;
    let time = large.seconds / small.seconds;
    Ok(vec![Row {
        work: "10,000 reviews in the history".to_owned(),
        ours: format!("{}, {}", duration(large.seconds), times(time)),
        beside: vec![format!("1,000 reviews {}", duration(small.seconds))],
        aim: "linear (at most 13×), and under 1 s",
        met: time <= 13.0 && large.seconds < 1.0,
    }])
}

fn compare(
    bench: &Bench,
    size: usize,
    make: fn(&Path, usize) -> Result<Project>,
) -> Result<[Cost; 2]> {
    let check_perf = &bench.check_perf()?;
    let projects = [make(check_perf, size)?, make(check_perf, 10 * size)?];
    let arguments = &["--from", "measured.json", "--format", "json"];
    let mut contenders = (projects.each_ref())
        .map(|project| timing::whole(move || project.command(check_perf, arguments), PASS));
    let costs = timing::interleave(bench.rounds(9), &mut contenders)?;
    Ok([costs[0], costs[1]])
}

fn name(scenario: usize) -> String {
    format!("group-{}/scenario-{scenario}", scenario % 100)
}

fn counters(seed: usize) -> Value {
    let allocator =
        ["count", "reallocs", "frees", "bytes", "peak_bytes"].map(|c| format!("alloc.{c}"));
    let named =
        ["calls", "vertices", "culled", "state_changes", "misses"].map(|c| format!("draw.{c}"));
    let values = (1..).map(|factor| seed * factor);
    allocator.into_iter().chain(named).zip(values).collect()
}

/// Written piece by piece: a child starts with its parent's peak of memory as its own, so the
/// driver has to stay small.
fn write_measurement(project: &Project, file: &str, seeds: std::ops::Range<usize>) -> Result<()> {
    use std::io::Write;
    let mut out = std::io::BufWriter::new(std::fs::File::create(project.root.join(file))?);
    write!(out, r#"{{"version":1,"scenarios":{{"#)?;
    for (scenario, seed) in seeds.enumerate() {
        let comma = if scenario == 0 { "" } else { "," };
        write!(out, "{comma}\n\"{}\":{}", name(scenario), counters(seed))?;
    }
    writeln!(out, "}}}}")?;
    Ok(out.flush()?)
}

fn many_scenarios(check_perf: &Path, count: usize) -> Result<Project> {
    let project = Project::new(&format!("scenarios-{count}"))?;
    write_measurement(&project, "measured.json", 0..count)?;
    let accept = ["--from", "measured.json", "--update", "--reason", "first"];
    let mut command = project.command(check_perf, &accept);
    if !command
        .stdout(std::process::Stdio::null())
        .status()?
        .success()
    {
        return Err(format!("{command:?} failed").into());
    }
    Ok(project)
}

/// 100 scenarios, which the reviews change in turn.
fn long_history(_: &Path, count: usize) -> Result<Project> {
    let project = Project::new(&format!("reviews-{count}"))?;
    let mut ids: Vec<String> = Vec::new();
    for review in 0..count {
        let earlier = review.checked_sub(100);
        let time = [review / 3600, review / 60 % 60, review % 60].map(|part| format!("{part:02}"));
        // serde_json sorts keys and adds no spaces, which is the form that a seal sums.
        let data = json!({
            "version": 1,
            "date": format!("2026-01-01T{}Z", time.join(":")),
            "reason": format!("Change number {review}, with a sentence that says why."),
            "accepted_by": { "identity": null, "via": "script" },
            "environment": {},
            "scenarios": { name(review % 100): {
                "before": earlier.map(counters),
                "after": counters(review),
                "supersedes": Vec::from_iter(earlier.map(|earlier| &ids[earlier])),
            } },
        });
        let checksum = format!("{:08x}", crc32fast::hash(data.to_string().as_bytes()));
        let id = format!("20260101T{}Z-{checksum}", time.concat());
        let sealed = json!({ "checksum": checksum, "data": data });
        project.write(
            &format!("baselines/reviews/{id}.json"),
            &format!("{sealed:#}\n"),
        )?;
        ids.push(id);
    }
    for file in ["measured.json", ".perf-baseline.json"] {
        write_measurement(&project, file, count - 100..count)?;
    }
    Ok(project)
}
