//! `check-perf` with no command: a check or an update, and its report.

mod flags;

use std::io;
use std::process::ExitCode;

pub use flags::Flags;

use super::output::{self, Error};
use super::place;
use crate::check::{self, Acceptance};
use crate::report::outcome::{Outcome, Report};
use crate::report::{Format, diff};

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let preview = |change: &str| preview(change, flags.format);
    let acceptance = Acceptance {
        reason: flags.reason.as_deref(),
        retire: &flags.retire,
        preview: &preview,
    };
    let outcome = place::root().and_then(|root| {
        let options = flags.options(root);
        Ok(match flags.update {
            true => check::update(&options, &acceptance)?,
            false => check::check(&options)?,
        })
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

/// Shows the change that an update is about to write. The other formats hold it in their report.
pub fn preview(change: &str, format: Format) -> io::Result<()> {
    match format {
        Format::Human if !change.is_empty() => {
            output::print(&(diff::coloured(change) + "\n")).map_err(io::Error::other)
        }
        _ => Ok(()),
    }
}

/// Prints a report, and gives its exit code.
pub fn finish(report: &Report, format: Format) -> Result<ExitCode, Error> {
    output::print(&report.render(format)?)?;
    Ok(ExitCode::from(report.verdict() as u8))
}
