//! Writes the command's man pages into a folder, for `scripts/archive`.
//!
//! It is an example so that `cargo install` need not build clap_mangen.

fn main() -> std::io::Result<()> {
    let folder = std::env::args_os().nth(1);
    let folder = folder.ok_or(std::io::Error::other("name the folder to write to"))?;
    let command = check_perf::internal::command().disable_help_subcommand(true);
    clap_mangen::generate_to(command, folder)
}
