//! A suite under `cargo bench`, `cargo test` and nextest: it behaves as Rust's own harness does,
//! and starts itself afresh for each scenario, exactly as the command would.

mod emit;
mod flags;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::Instant;

use super::catalogue::Catalogue;
use super::protocol::{self, Counted, Reply};
use flags::Flags;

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
        for name in &selected {
            writeln!(out, "{}: test", printable(name))?;
        }
        if !flags.terse {
            writeln!(out, "\n{}, 0 benchmarks", tests(selected.len()))?;
        }
    } else {
        return Ok(run_all(out, &selected, names.len(), &flags)?);
    }
    Ok(true)
}

fn run_all(out: &mut dyn Write, selected: &[&str], all: usize, flags: &Flags) -> io::Result<bool> {
    let (executable, start) = (std::env::current_exe()?, Instant::now());
    let mut failures = Vec::new();
    writeln!(out, "\nrunning {}", tests(selected.len()))?;
    let dots = flags.terse && !flags.bench;
    for name in selected {
        let mut printed = String::new();
        let result = run_and_emit(&executable, name, flags, &mut printed);
        let name = printable(name);
        if flags.show_output {
            out.write_all(std::mem::take(&mut printed).as_bytes())?;
        }
        match (dots, result.is_ok()) {
            (true, true) => write!(out, ".")?,
            (true, false) => write!(out, "F")?,
            (false, true) => writeln!(out, "test {name} ... ok")?,
            (false, false) => writeln!(out, "test {name} ... FAILED")?,
        }
        match result {
            Ok(counters) if flags.bench => print_counters(out, &counters)?,
            Ok(_) => {}
            Err(cause) => failures.push(format!(
                "---- {name} stdout ----\n{printed}error: {cause}\n"
            )),
        }
        out.flush()?;
    }
    if dots {
        writeln!(out)?;
    }
    if !failures.is_empty() {
        write!(out, "\nfailures:\n\n{}", failures.join("\n"))?;
    }
    writeln!(
        out,
        "\ntest result: {}. {} passed; {} failed; 0 ignored; 0 measured; {} filtered out; \
         finished in {:.2}s\n",
        if failures.is_empty() { "ok" } else { "FAILED" },
        selected.len() - failures.len(),
        failures.len(),
        all - selected.len(),
        start.elapsed().as_secs_f64(),
    )?;
    Ok(failures.is_empty())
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

fn tests(count: usize) -> String {
    format!("{count} test{}", if count == 1 { "" } else { "s" })
}

/// A name on one line, with nothing that a terminal would obey.
fn printable(name: &str) -> String {
    let mut shown = String::new();
    for character in name.chars() {
        match character.is_control() {
            true => shown.extend(character.escape_default()),
            false => shown.push(character),
        }
    }
    shown
}
