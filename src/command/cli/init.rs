//! `check-perf init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::output::{Error, print, tell};
use super::place;
use crate::command::base::display::plain;
use crate::command::base::paths;
use crate::command::gate::init::{self, Options};

const EXAMPLES: &str = "\
Examples:
  check-perf init
  check-perf init --path ../check-perf
  check-perf init --git file:///srv/git/check-perf
  check-perf init --standalone";

/// Set this crate up with a suite and one working scenario
///
/// It adds a dev-dependency and a bench target to Cargo.toml, and writes benches/counters.rs. It
/// keeps whatever is there already, so it is safe to run twice.
///
/// Without --git or --path, the library comes from where the workspace takes it already, or else
/// from where this command was installed from.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    /// Take the library from a git repository
    #[arg(long, value_name = "URL", conflicts_with = "path")]
    git: Option<String>,
    /// Take the library from a folder
    #[arg(long, value_name = "DIR")]
    path: Option<PathBuf>,
    /// Put the suite in a crate of its own, in this crate's folder DIR (`perf` if left out)
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = "perf")]
    standalone: Option<PathBuf>,
    /// Put the suite in this crate, even if it supports an older Rust than check-perf does
    #[arg(long, conflicts_with = "standalone")]
    in_crate: bool,
}

pub fn run(flags: Flags) -> Result<ExitCode, Error> {
    let here = place::here()?;
    let shown = |path: &Path| plain(&paths::relative(&here, path)).into_owned();
    let done = init::init(&Options {
        here: here.clone(),
        git: flags.git,
        path: flags.path,
        standalone: flags.standalone,
        in_crate: flags.in_crate,
    })?;

    let mut said = String::new();
    for file in &done.files {
        let verb = if file.is_new { "Wrote" } else { "Updated" };
        said += &format!("{verb} {}\n", shown(&file.path));
    }
    if said.is_empty() {
        said += "This crate is set up already; nothing was changed.\n";
    }
    said += &format!(
        "
Next, put your own code in the scenario in {}. Then accept its counts, and check:
  check-perf --update --reason \"first baseline\"
  check-perf
",
        shown(&done.suite)
    );
    if let Some(line) = &done.line_for_count {
        said += &format!(
            "To use `count!` in the crate itself, add this line under [dependencies]:\n  {}\n",
            plain(line)
        );
    }
    print(&said)?;
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    for warning in &done.warnings {
        tell(&format!("\n{style}warning{style:#}: {}\n", plain(warning)));
    }
    Ok(ExitCode::SUCCESS)
}
