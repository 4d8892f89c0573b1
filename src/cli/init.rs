//! `check-perf init`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::output::{Error, print};
use super::place;
use crate::display::{plain, shell_word};
use crate::init::{self, Origin};

const EXAMPLES: &str = "\
Examples:
  check-perf init
  check-perf init --path ../check-perf
  check-perf init --git file:///srv/git/check-perf";

/// Set this crate up with a suite and one working scenario
///
/// It adds a dev-dependency and a bench target to Cargo.toml, and writes benches/counters.rs. It
/// keeps whatever is there already, so it is safe to run twice.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// Take the library from a git repository, and not from the registry
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Take the library from a folder
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let here = place::here()?;
    let done = init::init(&here, flags.git, flags.path.as_deref())?;
    let mut said = String::new();
    for file in &done.files {
        let verb = if file.is_new { "Wrote" } else { "Updated" };
        let path = file.path.strip_prefix(&here).unwrap_or(&file.path);
        said += &format!("{verb} {}\n", plain(&path.display().to_string()));
    }
    if said.is_empty() {
        said += "This crate is set up already; nothing was changed.\n";
    }
    print(&(said + &next_steps(&done.suite_path, done.origin.as_ref())))?;
    Ok(ExitCode::SUCCESS)
}

fn next_steps(suite: &str, origin: Option<&Origin>) -> String {
    let from = match origin {
        None => String::new(),
        Some(Origin::Git(url)) => format!(" --git {}", shell_word(url)),
        Some(Origin::Path(path)) => format!(" --path {}", shell_word(path)),
    };
    format!(
        "
Next, put your own code in the scenario in {}. Then accept its counts, and check:
  check-perf --update --reason \"first baseline\"
  check-perf
To use `count!` in the crate itself, where it costs nothing:
  cargo add check-perf --no-default-features{from}
",
        plain(suite)
    )
}
