//! `check-perf init`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::{Error, print};
use crate::display::{plain, shell_word};
use crate::init::{self, Origin};
use crate::store::{atomic, text};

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
    let here = super::here()?;
    let folder = (here.ancestors().find(|folder| folder.join("Cargo.toml").is_file()))
        .ok_or("there is no Cargo.toml here or above. Run `check-perf init` in a crate; `cargo new` makes one.")?;
    let origin = match (flags.git, flags.path) {
        (Some(url), _) => Some(Origin::Git(url)),
        (None, Some(path)) => Some(Origin::Path(library_path(
            &path,
            here.strip_prefix(folder)?,
        )?)),
        (None, None) => None,
    };

    let manifest_path = folder.join("Cargo.toml");
    let manifest = text::read(&manifest_path, text::SETTINGS_LIMIT)?;
    let setup = init::set_up(&manifest, origin.as_ref())
        .map_err(|cause| format!("{}: {cause}", manifest_path.display()))?;
    let suite_path = folder.join(&setup.suite_path);
    let suite = text::read_if_present(&suite_path, text::SETTINGS_LIMIT)?;
    if suite
        .as_ref()
        .is_some_and(|suite| !suite.contains("check_perf"))
    {
        return Err(format!("{} exists and is no check-perf suite. Rename it and its bench target, then run `check-perf init` again.", suite_path.display()).into());
    }

    // The suite goes first: a manifest that names a missing file stops every cargo command.
    let suite = suite
        .is_none()
        .then_some((&suite_path, &setup.suite, "Wrote"));
    let manifest =
        (setup.manifest != manifest).then_some((&manifest_path, &setup.manifest, "Updated"));
    let (mut staged, mut said) = (Vec::new(), String::new());
    for (path, content, verb) in suite.into_iter().chain(manifest) {
        staged.push(atomic::stage(path, content.as_bytes())?);
        said += &format!(
            "{verb} {}\n",
            plain(
                &path
                    .strip_prefix(&here)
                    .unwrap_or(path)
                    .display()
                    .to_string()
            )
        );
    }
    staged.into_iter().try_for_each(atomic::Staged::commit)?;
    if said.is_empty() {
        said += "This crate is set up already; nothing was changed.\n";
    }
    print(&(said + &next_steps(&setup.suite_path, origin.as_ref())))?;
    Ok(ExitCode::SUCCESS)
}

/// `typed` is from the current folder, which is `depth` below the manifest's.
fn library_path(typed: &Path, depth: &Path) -> Result<String, Error> {
    if !typed.join("Cargo.toml").is_file() {
        return Err(format!(
            "--path {} holds no Cargo.toml. Name the folder of check-perf's source.",
            typed.display()
        )
        .into());
    }
    let path = depth.join(typed);
    Ok(path
        .to_str()
        .ok_or("--path is not UTF-8, as Cargo.toml needs")?
        .replace(std::path::MAIN_SEPARATOR, "/"))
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
