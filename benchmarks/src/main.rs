//! Times check-perf beside its peers, and prints the figures of `docs/performance.md`.

mod fixture;
mod rows;
mod table;
mod timing;

use std::process::ExitCode;

use fixture::Bench;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns whether every row met its aim.
fn run() -> Result<bool> {
    let (mut once, mut slow_peers, mut chosen) = (false, false, Vec::new());
    for argument in std::env::args().skip(1) {
        match (
            &*argument,
            rows::GROUPS.iter().find(|(name, _)| *name == argument),
        ) {
            ("--once", _) => once = true,
            ("--slow-peers", _) => slow_peers = true,
            (_, Some(group)) => chosen.push(group),
            (_, None) => return Err(usage(&argument).into()),
        }
    }
    if chosen.is_empty() {
        chosen.extend(rows::GROUPS);
    }
    let bench = Bench::new(once, slow_peers)?;
    let mut all_met = true;
    println!("{}", table::HEAD);
    for (name, measure) in chosen {
        eprintln!("measuring {name}");
        for row in measure(&bench)? {
            println!("{row}");
            all_met &= row.met;
        }
    }
    Ok(all_met)
}

fn usage(argument: &str) -> String {
    let groups: Vec<&str> = rows::GROUPS.iter().map(|(name, _)| *name).collect();
    format!(
        "unknown argument {argument:?}\n\n\
         Usage: benchmarks [--once] [--slow-peers] [GROUP]...\n\n\
         GROUP         {}; all by default\n\
         --once        one round of each, to build everything and see that it runs\n\
         --slow-peers  add criterion, and gungraun on 1,000 scenarios: many minutes",
        groups.join(", ")
    )
}
