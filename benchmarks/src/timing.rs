//! Runs whole processes, in turns, and keeps the medians.

use std::fmt;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::{Result, table};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub seconds: f64,
    /// The seconds of processor time of the process and its children.
    pub processor: f64,
    /// The highest resident memory of the process or any of its children.
    pub bytes: f64,
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [clock, processor] = [self.seconds, self.processor].map(table::duration);
        write!(f, "{clock} ({processor} of processor)")
    }
}

pub type Contender<'a> = Box<dyn FnMut() -> Result<Cost> + 'a>;

/// Each contender's median. They take turns, and each round starts with the next, so that neither
/// a slow spell of the machine nor a place in the order favours one.
pub fn interleave(rounds: usize, contenders: &mut [Contender<'_>]) -> Result<Vec<Cost>> {
    let medians = sample(rounds, contenders)?.into_iter().map(|costs| Cost {
        seconds: median(costs.iter().map(|cost| cost.seconds)),
        processor: median(costs.iter().map(|cost| cost.processor)),
        bytes: median(costs.iter().map(|cost| cost.bytes)),
    });
    Ok(medians.collect())
}

/// The first contender's median time, and for each the median of its ratios to the first within
/// a round. Where a machine swings between two speeds, separate medians can land one on each, and
/// their ratio then drowns a difference of a few percent.
pub fn paired(rounds: usize, contenders: &mut [Contender<'_>]) -> Result<(f64, Vec<f64>)> {
    let samples = sample(rounds, contenders)?;
    let first = || samples[0].iter().map(|cost| cost.seconds);
    let ratio = |costs: &Vec<Cost>| {
        median(
            costs
                .iter()
                .zip(first())
                .map(|(cost, first)| cost.seconds / first),
        )
    };
    Ok((median(first()), samples.iter().map(ratio).collect()))
}

fn sample(rounds: usize, contenders: &mut [Contender<'_>]) -> Result<Vec<Vec<Cost>>> {
    let mut samples = vec![Vec::new(); contenders.len()];
    for round in 0..rounds {
        for turn in 0..contenders.len() {
            let index = (round + turn) % contenders.len();
            samples[index].push(contenders[index]()?);
        }
    }
    Ok(samples)
}

pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Runs a command, which must succeed. Returns its cost and all that it printed.
pub fn run(command: Command) -> Result<(Cost, String)> {
    run_to(command, 0)
}

fn run_to(mut command: Command, exit: i32) -> Result<(Cost, String)> {
    let shown = format!("{command:?}");
    let (mut reader, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let start = Instant::now();
    let id = command
        .spawn()
        .map_err(|error| format!("{shown}: {error}"))?
        .id();
    drop(command);
    let mut output = String::new();
    reader.read_to_string(&mut output)?;
    let mut status = 0;
    // SAFETY: `rusage` is all integers, and `wait4` only writes to the two places that it is lent.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(id as i32, &mut status, 0, &mut usage), usage)
    };
    let seconds = start.elapsed().as_secs_f64();
    if waited < 0 || status != exit << 8 {
        return Err(format!("{shown} failed:\n{output}").into());
    }
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    let bytes = usage.ru_maxrss as f64 * unit;
    let processor =
        [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
    let cost = Cost {
        seconds,
        processor: processor.iter().sum(),
        bytes,
    };
    Ok((cost, output))
}

/// Runs a command, which must end with `exit` and print `proof` that it did its work.
pub fn proven(command: Command, exit: i32, proof: &str) -> Result<Cost> {
    let shown = format!("{command:?}");
    match run_to(command, exit)? {
        (cost, output) if output.contains(proof) => Ok(cost),
        (_, output) => Err(format!("{shown} did not print {proof:?}:\n{output}").into()),
    }
}

/// A contender that is one such command, which must succeed.
pub fn whole<'a>(command: impl Fn() -> Command + 'a, proof: impl Into<String>) -> Contender<'a> {
    let proof = proof.into();
    Box::new(move || proven(command(), 0, &proof))
}
