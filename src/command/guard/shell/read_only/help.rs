//! Recognises a call that only asks a well-known program for its help or its version.
//!
//! No rule holds for all programs: a script may ignore `--help`, and `cargo run x --help` hands it
//! to another program. So both the programs and their subcommands are listed.

use crate::command::guard::shell::word::Word;
use crate::command::guard::wording::is_in;

/// Programs that print and exit when `--help` or `--version` is their only argument.
pub const PROGRAMS: &str = "ar asdf awk aws base64 bash black brew bun bzip2 cargo cc \
    check-perf chgrp chmod chown clang clang++ cmake composer conda cp curl dart date dd deno direnv \
    docker dotnet elixir eslint fd fdfind file find fish g++ gawk gcc gdb gem gh git go gofmt \
    golangci-lint gunzip gzip hadolint helm hyperfine install java javac just kubectl ld ln lld make \
    meson mise mkdir mktemp mv mypy ninja nix node npm patch perl php pip pip3 pipx podman poetry \
    pre-commit prettier protoc psql pyenv python python3 rg rm rmdir rsync ruby ruff rustc rustdoc \
    rustfmt rustup sed shfmt sort sqlite3 strace swift tar tee terraform touch tree truncate tsc \
    uniq unzip uv valgrind wget xargs xz zip zsh zstd";

/// Programs with the subcommands that print and exit when `--help` or `-h` follows them. A `/`
/// divides the words of a subcommand, and `*` is any one word.
pub const SUBCOMMANDS: &[(&str, &str)] = &[
    (
        "cargo",
        "add bench build check clean clippy doc fetch fix fmt init install metadata new package \
         publish remove run search test tree update vendor",
    ),
    ("check-perf", "* guard/* guard/bans/* guard/phase/*"),
    (
        "docker",
        "build compose container exec image images inspect logs network ps pull push rm rmi run \
         start stop system volume container/* image/* network/* system/* volume/*",
    ),
    (
        "gh",
        "api auth cache discussion gist issue label pr release repo run search workflow auth/* cache/* discussion/* gist/* \
         issue/* label/* pr/* release/* repo/* run/* search/* workflow/*",
    ),
    (
        "git",
        "add am apply bisect blame branch checkout cherry-pick clean clone commit config describe \
         diff fetch grep init log merge mv pull push rebase reflog remote reset restore revert rm \
         show stash submodule switch tag worktree",
    ),
    (
        "rustup",
        "component default install show target toolchain update",
    ),
];

/// Whether `program` with these `arguments` only prints its help or its version.
pub fn is_asked_for(program: &str, arguments: &[Word]) -> bool {
    let Some((last, path)) = arguments.split_last() else {
        return false;
    };
    match (last.literal(), path) {
        (Some("--help" | "--version"), []) => is_in(PROGRAMS, program),
        (Some(flag @ ("--help" | "-h")), [_, ..]) => {
            // To `docker run` and `gh auth`, `-h` is a host's name.
            let means_help = flag == "--help" || !matches!(program, "docker" | "gh");
            let listed = SUBCOMMANDS.iter().filter(|(name, _)| *name == program);
            let mut patterns = listed.flat_map(|(_, patterns)| patterns.split(' '));
            means_help && patterns.any(|pattern| is_subcommand(pattern, path))
        }
        _ => false,
    }
}

fn is_subcommand(pattern: &str, path: &[Word]) -> bool {
    let fits = |(name, word): (&str, &Word)| {
        let text = word.literal().filter(|text| !text.starts_with('-'));
        text.is_some_and(|text| name == "*" || name == text)
    };
    pattern.split('/').count() == path.len() && pattern.split('/').zip(path).all(fits)
}
