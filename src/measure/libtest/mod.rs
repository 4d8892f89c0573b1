//! A suite under `cargo bench`, `cargo test` and nextest: it behaves as Rust's own harness does,
//! and starts itself afresh for each scenario, exactly as the command would.

mod emit;
mod flags;
mod format;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use super::catalogue::Catalogue;
use super::protocol::{self, Counted, Reply};
use flags::Flags;
use format::{Case, Format, printable};

/// What Rust's own harness exits with.
const FAILURE: u8 = 101;

pub fn main(suite: &Catalogue<'_>, arguments: &[OsString]) -> ExitCode {
    match serve(suite, arguments) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(FAILURE),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(FAILURE)
        }
    }
}

/// Returns whether everything passed.
fn serve(
    suite: &Catalogue<'_>,
    arguments: &[OsString],
) -> Result<bool, Box<dyn std::error::Error>> {
    let names = suite.names()?;
    let shown: Vec<String> = names.iter().map(|name| printable(name)).collect();
    let flags = match Flags::parse(arguments, &shown) {
        // `cargo bench -- OPTIONS` gives every bench target the options that one of them takes,
        // such as criterion's `--save-baseline`. Failing here would stop the others.
        Err(cause) if arguments.last().is_some_and(|word| word == "--bench") => {
            eprintln!("This check-perf suite is skipped: {cause}");
            return Ok(true);
        }
        flags => flags?,
    };
    let mut selected = Vec::new();
    for (name, shown) in names.iter().zip(&shown) {
        if flags.selects(shown) {
            selected.push(*name);
        }
    }
    let out = &mut io::stdout();
    if flags.help {
        out.write_all(flags::USAGE.as_bytes())?;
    } else if flags.list {
        let names = Vec::from_iter(selected.iter().map(|name| printable(name)));
        flags.format.list(out, &names)?;
    } else {
        return Ok(run_all(out, &selected, names.len(), &flags)?);
    }
    Ok(true)
}

fn run_all(out: &mut dyn Write, selected: &[&str], all: usize, flags: &Flags) -> io::Result<bool> {
    let (executable, start) = (std::env::current_exe()?, Instant::now());
    let format = match flags.format {
        // Counters need a line that names their scenario.
        Format::Terse if flags.bench => Format::Pretty,
        format => format,
    };
    let mut cases = Vec::new();
    format.start(out, selected.len())?;
    for scenario in selected {
        let (name, mut output) = (printable(scenario), String::new());
        format.start_case(out, &name)?;
        let result = run_and_emit(&executable, scenario, flags, &mut output);
        if flags.show_output && format.is_prose() {
            out.write_all(std::mem::take(&mut output).as_bytes())?;
        }
        match &result {
            Ok(_) if !flags.show_output => output.clear(),
            Ok(_) => {}
            Err(cause) => output += &format!("error: {cause}\n"),
        }
        let case = Case {
            name,
            output,
            has_failed: result.is_err(),
        };
        format.end_case(out, &case)?;
        if let Ok(counted) = result
            && flags.bench
            && format.is_prose()
        {
            print_counters(out, &counted)?;
        }
        out.flush()?;
        cases.push(case);
    }
    format.end(out, &cases, all - selected.len(), start.elapsed())?;
    Ok(cases.iter().all(|case| !case.has_failed))
}

/// Runs a scenario, and writes its measurement if one is asked for.
fn run_and_emit(
    executable: &Path,
    name: &str,
    flags: &Flags,
    printed: &mut String,
) -> Result<Counted, String> {
    let Some(path) = emit::destination(executable, name) else {
        return run_one(executable, name, flags.bench, printed);
    };
    let unwritable = |error| {
        format!(
            "cannot write {}: {error}. Check {}",
            path.display(),
            emit::VARIABLE
        )
    };
    // This is what stays if the process is killed, as nextest does after a time-out.
    emit::write_failure(&path, name, "it did not come to an end").map_err(unwritable)?;
    let result = run_one(executable, name, true, printed);
    match &result {
        Ok(counters) => emit::write_counts(&path, name, counters),
        Err(cause) => emit::write_failure(&path, name, cause),
    }
    .map_err(unwritable)?;
    result
}

/// Runs a scenario in a fresh process, and adds what it printed to `printed`.
fn run_one(
    executable: &Path,
    name: &str,
    counts_are_used: bool,
    printed: &mut String,
) -> Result<Counted, String> {
    let mut command = Command::new(executable);
    // Errors and caught panics that capture a backtrace on request would count differently in CI.
    command.env("RUST_LIB_BACKTRACE", "0");
    if counts_are_used {
        command.env_remove("RUST_BACKTRACE");
    }
    let output = (command.args(protocol::run_request(name)).output())
        .map_err(|error| format!("cannot start {}: {error}", executable.display()))?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let (own_output, reply) = protocol::read_run_reply(&stdout);
    for text in [own_output, &String::from_utf8_lossy(&output.stderr)] {
        printed.push_str(text);
        if !text.is_empty() && !text.ends_with('\n') {
            printed.push('\n');
        }
    }
    match reply {
        Reply::Error(message) => Err(message),
        _ if !output.status.success() => {
            Err(format!("scenario {name:?} ended with {}", output.status))
        }
        Reply::Unusable => Err(format!(
            "scenario {name:?} did not end with exactly one result. Does it exit, or fork?"
        )),
        Reply::Counted(counted) => Ok(counted),
    }
}

fn print_counters(out: &mut dyn Write, Counted { counters, .. }: &Counted) -> io::Result<()> {
    let widths = counters
        .iter()
        .map(|(name, _)| printable(name).chars().count());
    let width = widths.max().unwrap_or(0);
    for (name, value) in counters {
        writeln!(out, "    {:width$} {value:>12}", printable(name))?;
    }
    Ok(())
}
