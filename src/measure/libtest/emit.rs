//! A measurement file for each scenario that runs as a test, so that nextest can spread a suite
//! over machines and `check-perf --from` can join the parts.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, io, process};

use crate::measure::json;
use crate::measure::protocol::{self, Counted};

pub const VARIABLE: &str = "CHECK_PERF_EMIT_DIR";

/// Where `scenario` writes, if the variable names a folder.
pub fn destination(executable: &Path, scenario: &str) -> Option<PathBuf> {
    let folder = env::var_os(VARIABLE).filter(|folder| !folder.is_empty())?;
    // Without Cargo's hash, so that a rebuilt suite replaces its files. With the package, so that
    // two suites that share a scenario's name leave two files, and the gate can refuse them.
    let stem = executable.file_stem()?.to_string_lossy();
    let bench = stem.rsplit_once('-').map_or(&*stem, |(bench, _)| bench);
    let package = env::var("CARGO_PKG_NAME").unwrap_or_default();
    Some(Path::new(&folder).join(file_name(&format!("{package}\0{bench}"), scenario)))
}

/// The name of a scenario's file: readable, safe on any file system, and made distinct by a 128-bit FNV-1a hash.
fn file_name(suite: &str, scenario: &str) -> String {
    let hash = format!("{suite}\0{scenario}")
        .bytes()
        .fold(0x6c62272e07bb014262b821756295c58d_u128, |hash, byte| {
            (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b)
        });
    let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let readable: String = scenario.chars().take(60).map(plain).collect();
    format!("{readable}-{hash:032x}.json")
}

pub fn write_counts(path: &Path, scenario: &str, counted: &Counted) -> io::Result<()> {
    let Counted { counters, marks } = counted;
    let counters = json::object(counters.iter().map(|(name, value)| (&**name, value)));
    let scenarios = json::object([(scenario, counters)]);
    let marks = json::object(marks.iter().map(|marks| (scenario, marks)));
    write(path, scenarios, marks)
}

/// Writes a measurement that has no counts, and says why.
pub fn write_failure(path: &Path, scenario: &str, cause: &str) -> io::Result<()> {
    let failed = json::object([("failed", json::string(cause))]);
    let marks = json::object([(scenario, failed)]);
    write(path, "{}".to_owned(), marks)
}

/// The commit that is checked out, as a measurement names it. `None` where git cannot say.
fn commit() -> Option<String> {
    let git = |arguments: &str| {
        let output = process::Command::new("git")
            .args(arguments.split(' '))
            .output()
            .ok()?;
        String::from_utf8(output.stdout)
            .ok()
            .filter(|_| output.status.success())
    };
    let head = git("rev-parse --verify --quiet HEAD")?;
    let changes = git("--no-optional-locks status --porcelain --untracked-files=no")?;
    Some(head.trim().to_owned() + if changes.is_empty() { "" } else { "-dirty" })
}

fn write(path: &Path, scenarios: String, marks: String) -> io::Result<()> {
    static COMMIT: OnceLock<Option<String>> = OnceLock::new();

    let environment = [
        ("compiler", json::string(protocol::COMPILER)),
        ("target", json::string(protocol::TARGET)),
    ];
    let head = [
        ("version", "3".to_owned()),
        ("environment", json::object(environment)),
    ];
    let commit =
        (COMMIT.get_or_init(commit).as_deref()).map(|commit| ("commit", json::string(commit)));
    let rest = [("scenarios", scenarios), ("marks", marks)];
    let measurement = json::object(head.into_iter().chain(commit).chain(rest));
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let partial = path.with_extension(format!("{}.partial", process::id()));
    fs::write(&partial, measurement + "\n")?;
    fs::rename(partial, path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_look_alike_get_files_of_their_own() {
        let long = "x".repeat(300);
        let names = ["a/b", "a_b", "A/b", "../a", &long, &format!("{long}y")];
        let files: std::collections::BTreeSet<String> = (names.iter())
            .flat_map(|name| ["one", "two"].map(|suite| file_name(suite, name).to_lowercase()))
            .collect();
        assert_eq!(files.len(), 2 * names.len());
        assert!(
            files
                .iter()
                .all(|file| file.len() < 100 && !file.contains('/'))
        );
    }
}
