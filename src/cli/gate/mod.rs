//! `check-perf` with no command: a check or an update, and its report.

mod check;
mod flags;
mod source;
mod update;

use std::path::Path;
use std::process::ExitCode;

pub use flags::Flags;

use super::{Error, output};
use crate::gate::environment::Environment;
use crate::gate::finding::Finding;
use crate::gate::reconcile::{self, Evidence};
use crate::ledger::Ledger;
use crate::report::{Comparison, Format, Outcome, Report};

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let outcome = super::root().and_then(|root| {
        if flags.update {
            update::run(&root, &flags)
        } else {
            check::run(&root, &flags)
        }
    });
    let outcome = outcome.unwrap_or_else(|error| {
        output::complain(&error.to_string());
        Outcome::Error(error.to_string())
    });
    finish(
        &Report {
            partial: flags.is_partial(),
            outcome,
        },
        flags.format,
    )
}

/// Flags that clap did not accept, or a call for help. A program that asked for a format gets
/// its error in that format.
pub fn bad_call(refusal: &clap::Error) -> Result<ExitCode, Error> {
    if !refusal.use_stderr() {
        output::print(&refusal.render().ansi().to_string())?;
        return Ok(ExitCode::SUCCESS);
    }
    output::tell(&refusal.render().ansi().to_string());
    let outcome = Outcome::Error(
        refusal
            .to_string()
            .trim_start_matches("error: ")
            .trim_end()
            .to_owned(),
    );
    finish(
        &Report {
            partial: false,
            outcome,
        },
        flags::format_among(std::env::args_os().skip(1)),
    )
}

fn finish(report: &Report, format: Format) -> Result<ExitCode, Error> {
    output::print(&report.render(format)?)?;
    Ok(ExitCode::from(report.verdict() as u8))
}

/// The report of a check that found `findings`, as yet without advice.
fn comparison(
    root: &Path,
    ledger: &Ledger,
    evidence: Evidence<'_>,
    environment: &Environment,
    findings: Vec<Finding>,
) -> Comparison {
    let checkout = std::env::var_os("GITHUB_WORKSPACE");
    let project = checkout
        .and_then(|checkout| root.strip_prefix(checkout).ok())
        .unwrap_or(Path::new(""));
    Comparison {
        baseline: ledger.baseline.clone(),
        baseline_in_repository: project
            .join(&ledger.baseline)
            .display()
            .to_string()
            .replace(std::path::MAIN_SEPARATOR, "/"),
        scenarios: evidence.names().into_iter().map(str::to_owned).collect(),
        counters: evidence
            .samples
            .first()
            .values()
            .map(|counters| counters.len())
            .sum(),
        drift: reconcile::drift(&findings, evidence.heads, environment),
        findings,
        is_refused_update: false,
        next: Vec::new(),
    }
}
