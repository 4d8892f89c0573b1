//! A suite is built and run as `cargo bench` would.

use crate::counts::{BASELINE, UPDATE};
use crate::fresh_builds::{SCENARIO, accepted, library};
use crate::project::Project;

#[test]
fn a_scenario_sees_the_variables_that_cargo_would_set() {
    let project = Project::with_suite(
        r#".scenario("a", |s| {
            let ours = |name: &str| ["CARGO_PKG_", "CARGO_MANIFEST_", "OWN_"].iter().any(|start| name.starts_with(start));
            let seen: std::collections::BTreeMap<_, _> = std::env::vars().filter(|(name, _)| ours(name)).collect();
            std::fs::write(std::env::var("SEEN").unwrap(), format!("{seen:#?}")).unwrap();
            s.measure(|| ())
        })"#,
    );
    let about =
        "version = '1.2.3-rc.1+b-5'\nauthors = ['a', 'b']\nlicense = 'MIT'\nrust-version = '1.85'";
    project.replace("Cargo.toml", "version = \"0.1.0\"", about);
    project.write("README.md", "");
    project.write(
        "../.cargo/config.toml",
        "[env]\nOWN_ABOVE = { value = 'up', relative = true }\nOWN_PLAIN = 'lost'\n",
    );
    project.write(
        ".cargo/config.toml",
        "[env]\nOWN_PLAIN = 'a'\nOWN_KEPT = 'b'\nOWN_FORCED = { value = 'c', force = true }\nOWN_PATH = { value = 'd', relative = true }\n",
    );
    let line = "export OWN_KEPT=mine OWN_FORCED=mine; SEEN=../cargo cargo bench --bench counters; SEEN=../gate check-perf";
    project.bash(line).exits(1);
    assert_eq!(project.read("../gate"), project.read("../cargo"));
    assert!(project.read("../gate").contains("\"OWN_FORCED\": \"c\""));
}

#[test]
fn a_caught_panic_counts_the_same_where_backtraces_are_asked_for() {
    let project = Project::with_suite(
        r#".scenario("a", |s| { s.measure(|| std::panic::catch_unwind(|| panic!("no")).is_err()); })"#,
    );
    project.check_perf(&UPDATE).exits(0);
    project.bash("RUST_BACKTRACE=1 check-perf").exits(0);
    let line = "RUST_BACKTRACE=full CHECK_PERF_EMIT_DIR=parts cargo bench --bench counters && check-perf --from parts";
    project.bash(line).exits(0);
}

#[test]
fn a_member_with_its_own_baseline_is_built_without_its_siblings() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['a', 'b']\nresolver = '3'\n",
    );
    project.write(
        "common/Cargo.toml",
        "[package]\nname = 'common'\n[features]\nmore = []\n",
    );
    project.write(
        "common/src/lib.rs",
        r#"pub fn value() -> u32 { 1 + cfg!(feature = "more") as u32 }"#,
    );
    project.add_package("a", "a", "[dependencies.common]\npath = '../common'\n");
    project.add_package(
        "b",
        "b",
        "[dependencies.common]\npath = '../common'\nfeatures = ['more']\n",
    );
    project.write("a/src/lib.rs", "pub use common::value;");
    project.write("a/check-perf.toml", "");
    project
        .bash("cd a && check-perf --update --reason first")
        .exits(0);
    assert_eq!(
        project.json(&format!("a/{BASELINE}"))["scenarios"]["a"]["n"],
        1
    );
    project.write("b/benches/counters.rs", "broken");
    assert_eq!(project.findings_in("a"), "");
}

#[test]
fn a_suite_is_built_with_the_features_that_it_requires() {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['a', 'b']\nresolver = '3'\n",
    );
    project.add_package("a", "a", "[features]\nsimd = []\n");
    project.write(
        "a/src/lib.rs",
        r#"pub fn value() -> u32 { cfg!(feature = "simd") as u32 }"#,
    );
    project.add_package("b", "b", "[features]\nsimd = []\n");
    project.replace(
        "b/Cargo.toml",
        "harness = false",
        "harness = false\nrequired-features = ['simd']",
    );
    project.check_perf(&UPDATE).exits(0);
    let scenarios = &project.json(BASELINE)["scenarios"];
    assert_eq!([&scenarios["a"]["n"], &scenarios["b"]["n"]], [0, 1]);
}

#[test]
fn a_stale_lock_file_is_an_error_in_ci_and_a_note_elsewhere() {
    let project = accepted();
    let lock_file = project.read("Cargo.lock");
    project.bash("CI=true check-perf").exits(0);
    project.replace("Cargo.toml", "0.1.0", "0.2.0");
    project
        .bash("CI=true check-perf")
        .exits(2)
        .says("may not change Cargo.lock");
    assert_eq!(project.read("Cargo.lock"), lock_file);
    project
        .check_perf(&[])
        .exits(0)
        .says("Cargo.lock was out of date");
    assert!(!project.check_perf(&[]).stdout.contains("Cargo.lock"));
}

/// Checks a suite that calls a C library which its build script made, with `variables` set.
#[cfg(target_os = "linux")]
fn runs_with_a_native_shared_library(variables: &str) {
    let project = Project::with_suite(SCENARIO);
    project.write("value.c", "unsigned native_value(void) { return 1; }");
    project.write(
        "build.rs",
        r#"fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            std::process::Command::new("cc").args(["-shared", "value.c", "-o", &format!("{out}/libvalue.so")]).status().unwrap();
            println!("cargo::rustc-link-search=native={out}\ncargo::rustc-link-lib=dylib=value\ncargo::rerun-if-changed=value.c");
        }"#,
    );
    project.write("src/lib.rs", r#"unsafe extern "C" { safe fn native_value() -> u32; } pub fn value() -> u32 { native_value() }"#);
    let gate = |flags: &str| project.bash(&format!("unset CARGO; {variables} check-perf {flags}"));
    gate("--update --reason first").exits(0);
    assert!(!gate("").exits(0).stderr.contains("Compiling"));
    project.write_backdated("value.c", "unsigned native_value(void) { return 2; }");
    assert_eq!(gate("--format json").summary(), "regression a n");
    project.write_backdated("src/lib.rs", &library(0));
    assert_eq!(gate("--format json").summary(), "improvement a n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_native_shared_library_is_found() {
    runs_with_a_native_shared_library("");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs nightly"]
fn a_native_shared_library_is_found_in_cargo_s_next_layout() {
    runs_with_a_native_shared_library(
        "RUSTUP_TOOLCHAIN=nightly CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT=true CARGO_TARGET_DIR=target",
    );
}
