//! `check-perf completions`.

use std::process::ExitCode;

use super::output::{Error, print};

const EXAMPLES: &str = "\
Examples:
  check-perf completions bash > ~/.local/share/bash-completion/completions/check-perf
  check-perf completions fish > ~/.config/fish/completions/check-perf.fish";

/// Print a shell's completion script
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    shell: clap_complete::Shell,
}

pub fn run(flags: Flags, mut command: clap::Command) -> Result<ExitCode, Error> {
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut command, "check-perf", &mut script);
    print(&String::from_utf8(script)?)?;
    Ok(ExitCode::SUCCESS)
}
