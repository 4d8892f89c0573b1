//! Counting steps with other toolchains than the one that runs the tests.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::fixture::{UPDATE, assert_rose, collecting};
use crate::project::{BINARY, CHECKOUT, Project, Run};
use crate::steps::{LIBRARY, SCENARIOS, make_quadratic};

/// Accepts the linear code and checks the quadratic, with these variables. Returns the report.
fn regress(project: &Project, variables: &[(&str, &Path)]) -> serde_json::Value {
    let run = |arguments: &[&str]| {
        let mut command = project.command(BINARY);
        command.env_remove("CARGO").env_remove("CARGO_TARGET_DIR");
        Run::of(command.envs(variables.iter().copied()).args(arguments))
    };
    project.write("src/lib.rs", LIBRARY);
    run(&UPDATE).exits(0);
    make_quadratic(project);
    let report = run(&["--format", "json"]).exits(1).json();
    assert_rose(&report, "duplicates", "work.steps", 100);
    assert_rose(&report, "drain", "work.bulk_bytes", 0);
    report
}

/// The text of the project's only review.
fn review(project: &Project) -> String {
    let is_review = |path: &Path| {
        path.extension().is_some_and(|ending| ending == "json")
            && path.parent().unwrap().ends_with("reviews")
    };
    let (_, text) = project
        .files()
        .into_iter()
        .find(|(path, _)| is_review(path))
        .unwrap();
    String::from_utf8(text).unwrap()
}

/// A `rustc` that runs `script`, and then the real one.
fn shim(project: &Project, script: &str) -> std::path::PathBuf {
    project.write(
        "rustc",
        &format!("#!/bin/bash\n{script}\nexec rustc \"$@\"\n"),
    );
    let path = project.root.join("rustc");
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
    path
}

#[test]
#[ignore = "needs the oldest Rust that we support, which .ci/install puts in target/tools"]
fn the_oldest_rust_counts_steps() {
    let (project, tools) = (
        collecting(&["work"], SCENARIOS),
        Path::new(CHECKOUT).join("target/tools/oldest/bin"),
    );
    let report = regress(
        &project,
        &[
            ("CARGO", &tools.join("cargo")),
            ("RUSTC", &tools.join("rustc")),
        ],
    );
    assert_rose(&report, "columns", "work.steps", 5);
    assert!(review(&project).contains(concat!("rustc ", env!("CARGO_PKG_RUST_VERSION"))));
}

#[test]
#[ignore = "needs the nightly toolchain"]
fn nightly_counts_steps() {
    let project = collecting(&["work"], SCENARIOS);
    let report = regress(&project, &[("RUSTUP_TOOLCHAIN", Path::new("nightly"))]);
    assert_rose(&report, "columns", "work.steps", 5);
    assert!(review(&project).contains("-nightly"));
}

#[test]
#[ignore = "builds the library afresh"]
fn a_toolchain_without_lld_counts_the_rest_and_records_that() {
    let project = collecting(&["work"], SCENARIOS);
    let rustc = shim(
        &project,
        "[[ $1 == --print=target-libdir ]] && exec echo /nowhere/lib",
    );
    regress(&project, &[("RUSTC", &rustc)]);
    assert!(review(&project).contains("bench, without the steps of std's precompiled code"));
}

#[test]
#[ignore = "builds the library afresh"]
fn a_toolchain_that_does_not_instrument_is_an_error_and_never_a_zero() {
    let project = collecting(&["work"], r#".scenario("a", |s| s.measure(|| ()))"#);
    // It takes both changes to make LLVM count only the entries of functions.
    let rustc = shim(
        &project,
        r#"set -- "${@/coverage-level=2/coverage-level=1}"
           set -- "${@/prune-blocks=0/prune-blocks=1}""#,
    );
    Run::of(
        project
            .command(BINARY)
            .env("RUSTC", rustc)
            .env_remove("CARGO_TARGET_DIR"),
    )
    .exits(2)
    .says("steps cannot be counted with this toolchain: a loop of known length");
}
