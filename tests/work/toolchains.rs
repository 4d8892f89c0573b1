//! Counting steps with other toolchains than the one that runs the tests.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::fixture::{UPDATE, assert_rose, collecting, findings};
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
#[ignore = "needs Debian's lld-22"]
fn a_toolchain_without_lld_uses_the_systems_if_it_fits() {
    let project = collecting(
        &["work"],
        r#".scenario("in-std", |s| {
            let text = "é".repeat(10_000);
            s.measure(|| std::str::from_utf8(black_box(text.as_bytes())).is_ok());
        })"#,
    );
    let without_lld = "[[ $* == --print=target-libdir ]] && exec echo /nowhere/lib";
    let update = |script: &str| {
        let mut command = project.command(BINARY);
        command.env("RUSTC", shim(&project, script));
        Run::of(command.env_remove("CARGO_TARGET_DIR").args(UPDATE))
    };
    let too_new = "[[ $1 == -vV ]] && { rustc -vV | sed 's/^LLVM version: /&9/'; exit; }";
    update(&format!("{without_lld}\n{too_new}"))
        .exits(2)
        .says("Install lld 9");
    update(without_lld).exits(0);
    let baseline: serde_json::Value =
        serde_json::from_str(&project.read(".perf-baseline.json")).unwrap();
    assert!(baseline["scenarios"]["in-std"]["work.steps"].as_u64() > Some(10_000));
}

#[test]
#[ignore = "needs clang and mold"]
fn the_users_choice_of_a_linker_does_not_reach_the_second_build() {
    let project = collecting(&["work"], r#".scenario("a", |s| s.measure(|| ()))"#);
    let script = "#!/bin/sh\nexec clang --ld-path=mold \"$@\"\n";
    for (name, script) in [
        ("wrapped-cc", script),
        ("other/ld.lld", "#!/bin/sh\nexec mold \"$@\"\n"),
    ] {
        project.write(name, script);
        let executable = std::fs::Permissions::from_mode(0o755);
        std::fs::set_permissions(project.root.join(name), executable).unwrap();
    }
    let update = |option: &str, program: &[&str]| {
        let script = format!(
            "fn main() {{ println!({:?}) }}",
            format!("cargo::rustc-link-arg={option}")
        );
        project.write("build.rs", &script);
        Run::of(project.command(program[0]).args(&program[1..]).args(UPDATE)).exits(0);
    };
    let linker = |path: &str| {
        let settings = format!("[target.'cfg(unix)']\nlinker = '{path}'\n");
        project.write(".cargo/config.toml", &settings);
    };
    linker("clang");
    update("--ld-path=mold", &[BINARY]);
    linker("./wrapped-cc");
    update("-g", &[BINARY]);
    linker("gcc");
    let other = format!("-B{}", project.root.join("other").display());
    update(&other, &["mold", "-run", BINARY]);
}

#[cfg(target_arch = "x86_64")]
#[test]
#[ignore = "needs gold"]
fn a_linker_with_no_c_compiler_in_front_of_it_is_replaced_too() {
    let project = collecting(&["work"], r#".scenario("a", |s| s.measure(|| ()))"#);
    let mut flags =
        "-Clinker=ld.gold -Clink-arg=--dynamic-linker=/lib64/ld-linux-x86-64.so.2".to_owned();
    for name in ["Scrt1.o", "crtbeginS.o", "crtendS.o"] {
        let file = Run::of(
            project
                .command("cc")
                .arg(format!("-print-file-name={name}")),
        )
        .stdout;
        let (folder, _) = file.rsplit_once('/').unwrap();
        flags += &format!(" -L{folder} -Clink-arg={}", file.trim_end());
    }
    // The named target keeps the flags from build scripts, in both builds.
    let settings = format!("[build]\ntarget = 'x86_64-unknown-linux-gnu'\nrustflags = '{flags}'\n");
    project.write(".cargo/config.toml", &settings);
    assert_eq!(project.accept()["a"]["work.steps"], 1);
}

#[test]
#[ignore = "builds the first release, from this repository's history"]
fn the_first_release_counts_the_same_as_a_library_and_names_the_cure_as_a_command() {
    let mut git = std::process::Command::new("git");
    if Run::of(git.args(["-C", CHECKOUT, "cat-file", "-e", "ffeeb17"])).code != Some(0) {
        return eprintln!("skipped: this checkout does not have the first release's commit");
    }
    let project = collecting(&["work", "io"], SCENARIOS);
    project.write("src/lib.rs", LIBRARY);
    project.accept();

    let released = Path::new(env!("CARGO_TARGET_TMPDIR")).join("released");
    std::fs::create_dir_all(&released).unwrap();
    let unpack = r#"set -o pipefail; git -C "$0" archive ffeeb17 | tar -x -C "$1""#;
    let mut bash = project.command("bash");
    Run::of(bash.args(["-c", unpack, CHECKOUT]).arg(&released)).exits(0);
    let mut cargo = project.command("cargo");
    cargo.current_dir(&released).env_remove("CARGO_TARGET_DIR");
    Run::of(
        cargo
            .env_remove("CARGO_NET_OFFLINE")
            .args(["build", "--locked"]),
    )
    .exits(0);
    Run::of(&mut project.command(released.join("target/debug/check-perf")))
        .exits(2)
        .says("run `cargo install check-perf`");

    let [today, then] = [Path::new(CHECKOUT), &released].map(|path| format!("{path:?}"));
    project.edit("Cargo.toml", &today, &then);
    // Its own moves of a closure and its result count as bulk bytes.
    let moved = findings(&project.report(&[]));
    assert!(
        moved.iter().all(|found| found.ends_with("work.bulk_bytes")),
        "{moved:?}"
    );
    project
        .check_perf(&["explain", "duplicates"])
        .exits(0)
        .says("src/lib.rs:4");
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

#[test]
fn a_library_that_needs_a_later_runtime_asks_for_a_later_command() {
    let project = collecting(&["work"], "");
    let listed = r#"@check-perf {"protocol":1,"scenarios":["a"],"families":["work"],
        "target":"x86_64-unknown-linux-gnu","runtime":999}"#;
    let listed = listed.replace('\n', "");
    let suite = format!("fn main() {{ println!(\"{{}}\", {listed:?}) }}");
    project.write("benches/counters.rs", &suite);
    let run = project.check_perf(&[]).exits(2);
    run.says("run `cargo install check-perf`");
}

#[test]
#[ignore = "builds the library afresh"]
fn a_static_program_counts_the_steps_of_its_threads() {
    let project = collecting(
        &["work"],
        r#".scenario("a", |s| s.measure(|| std::thread::spawn(|| (0..9_999).map(black_box).count()).join()).map(drop).unwrap())"#,
    );
    let mut command = project.command(BINARY);
    command.env("RUSTFLAGS", "-Ctarget-feature=+crt-static");
    command.env_remove("CARGO_TARGET_DIR");
    Run::of(command.args(UPDATE)).exits(0);
    let baseline: serde_json::Value =
        serde_json::from_str(&project.read(".perf-baseline.json")).unwrap();
    assert!(baseline["scenarios"]["a"]["work.steps"].as_u64() > Some(9_999));
}
