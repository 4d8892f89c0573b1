//! Why `check-perf init` changed nothing.

use std::io;
use std::path::PathBuf;

use crate::command::base::store::{atomic, text};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "there is no Cargo.toml here or above. Run `check-perf init` in a crate; `cargo new` makes one."
    )]
    NoCrate,
    #[error(
        "{} has no [package], and no benchmark below it can be gated. For a suite of scenarios, run `check-perf init` in the folder of the member to be measured.", .0.display()
    )]
    NoPackage(PathBuf),
    #[error("{}: {}\nCorrect it, then run `check-perf init` again.", path.display(), cause.to_string().trim_end())]
    Malformed {
        path: PathBuf,
        cause: Box<toml_edit::TomlError>,
    },
    #[error("{}: `{key}` has a form that cannot be read. Correct it, then run `check-perf init` again.", path.display())]
    Unexpected { path: PathBuf, key: &'static str },
    #[error("cannot run cargo: {0}")]
    NoCargo(#[from] io::Error),
    #[error(transparent)]
    Cargo(#[from] crate::command::gate::runner::BuildError),
    #[error(transparent)]
    Run(#[from] crate::command::gate::runner::Error),
    #[error("--path {} holds no Cargo.toml. Name the folder of check-perf's source.", .0.display())]
    NoLibrary(PathBuf),
    #[error("the path {} is not UTF-8, as Cargo.toml needs", .0.display())]
    PathNotText(PathBuf),
    #[error(
        "cargo cannot get the library from `{origin}`, so nothing was changed. \
         Say where check-perf's source is: `check-perf init --git URL` or `--path DIR`.\n{cause}"
    )]
    Unreachable { origin: String, cause: String },
    #[error(
        "this crate supports Rust {theirs} and check-perf needs {ours}, so even a dev-dependency could stop \
         `cargo check` on {theirs}. Nothing was changed. Run the same command with one more flag:\n  \
         --standalone  puts the suite in a crate of its own, and leaves this Cargo.toml alone\n  \
         --in-crate    adds the dev-dependency all the same",
        ours = env!("CARGO_PKG_RUST_VERSION")
    )]
    OlderRust { theirs: String },
    #[error("{} exists and is no check-perf suite. Rename it, or name another folder with `check-perf init --standalone DIR`.", .0.display())]
    ForeignSuite(PathBuf),
    #[error("{} is outside the project's root, {}. Give --standalone a folder inside it.", folder.display(), root.display())]
    OutsideRoot { folder: PathBuf, root: PathBuf },
    #[error(transparent)]
    Read(#[from] text::Error),
    #[error(transparent)]
    Write(#[from] atomic::Error),
}
