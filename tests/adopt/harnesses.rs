//! Each harness has its windows where it would read the clock.

use std::path::Path;

use serde_json::Value;

use crate::fixture::{CRITERION, assert_windows, count, library, names, with_bench, with_program};
use crate::project::{BINARY, CHECKOUT, Project, Run, UPDATE};

const CRITERIONS: [&str; 10] = [
    "b/batched",
    "b/batched_ref",
    "b/custom",
    "b/iter",
    "b/large_drop",
    "b/own measurement",
    "b/sizes/work/100",
    "b/sizes/work/1000",
    "b/sizes/work/10000",
    "b/with_setup",
];

/// The counts that an update accepts, with these variables and a way to download.
fn accepted(project: &Project, variables: &[(&str, &Path)]) -> Value {
    let mut command = project.command(BINARY);
    command.env_remove("CARGO_NET_OFFLINE").env_remove("CARGO");
    Run::of(command.envs(variables.iter().copied()).args(UPDATE)).exits(0);
    project.counts()
}

/// A crate with the criterion that `dependency` names, and all its kinds of benchmark.
fn with_criterion(dependency: &str, has_async: bool) -> Project {
    let features = "[features]\nasync = [\"criterion/async\"]";
    let project = with_bench(
        &format!("{dependency}\n{}", if has_async { features } else { "" }),
        include_str!("subjects/criterion.rs"),
    );
    let features = if has_async {
        "features = ['async']"
    } else {
        ""
    };
    project.write(
        "check-perf.toml",
        &format!("[[suite]]\nbenches = ['b']\n{features}"),
    );
    project
}

fn assert_criterion(counts: &Value, has_async: bool) {
    let (awaited, plain) =
        (names(counts).into_iter()).partition::<Vec<_>, _>(|name| name.starts_with("b/async/"));
    assert_eq!(plain, CRITERIONS);
    assert_eq!(awaited.len(), if has_async { 4 } else { 0 });
    assert_windows(counts);
}

#[test]
fn every_kind_of_criterions_iter_has_its_window() {
    assert_criterion(&with_criterion(CRITERION, true).accept(), true);
}

fn assert_release(package: &str, version: &str) {
    println!("{package} {version}");
    let dependency = format!(
        "criterion = {{ package = {package:?}, version = '={version}', default-features = false }}"
    );
    let has_async = version != "0.3.0";
    let project = with_criterion(&dependency, has_async);
    assert_criterion(&accepted(&project, &[]), has_async);
}

#[test]
#[ignore = "downloads and builds a release of criterion from each series"]
fn so_it_has_in_older_releases() {
    for version in ["0.3.0", "0.3.6", "0.4.0", "0.5.1", "0.7.0"] {
        assert_release("criterion", version);
    }
}

#[test]
#[ignore = "downloads and builds criterion's forks"]
fn so_it_has_in_forks() {
    assert_release("codspeed-criterion-compat", "6.2.0");
    assert_release("codspeed-criterion-compat", "2.10.1");
    assert_release("criterion2", "3.0.5");
}

#[test]
#[ignore = "downloads and builds divan and its fork"]
fn divans_windows_leave_out_its_inputs_and_add_up_its_threads() {
    for (package, version, has_args) in [
        ("divan", "0.1.8", false),
        ("divan", "0.1.21", true),
        ("codspeed-divan-compat", "6.1.0", true),
    ] {
        println!("{package} {version}");
        // The oldest does not hold its macros to its own version.
        let macros = if has_args {
            ""
        } else {
            "divan-macros = '=0.1.8'"
        };
        let dependency = format!(
            "divan = {{ package = {package:?}, version = '={version}' }}\n{macros}\n[features]\nargs = []"
        );
        let project = with_bench(&dependency, include_str!("subjects/divan.rs"));
        let features = if has_args { "features = ['args']" } else { "" };
        project.write(
            "check-perf.toml",
            &format!("[[suite]]\nbenches = ['*']\n{features}"),
        );
        let counts = accepted(&project, &[]);
        let (args, others) =
            (names(&counts).into_iter()).partition::<Vec<_>, _>(|name| name.contains("/args/"));
        let expected = "generic/String generic/u8 local_refs plain sizes/work/100 sizes/work/1000 sizes/work/10000 threads values";
        assert_eq!(others.join(" ").replace("b/", ""), expected);
        assert_eq!(args.len(), if has_args { 2 } else { 0 });
        assert_windows(&counts);
        assert_eq!(count(&counts, "b/threads", "alloc.count"), 2);
    }
}

#[test]
#[ignore = "needs the nightly toolchain"]
fn rusts_own_benchmarks_are_counted_on_nightly() {
    let project = library("");
    project.write("benches/b.rs", include_str!("subjects/bencher.rs"));
    project.write("check-perf.toml", "[[suite]]\nbenches = ['*']");
    let counts = accepted(&project, &[("RUSTUP_TOOLCHAIN", Path::new("nightly"))]);
    assert_eq!(names(&counts), ["b/iter"]);
    assert_windows(&counts);
}

#[test]
#[ignore = "needs nightly, and the oldest Rust that we support, which .ci/install puts in target/tools"]
fn the_stand_in_for_libtest_works_on_other_toolchains() {
    let oldest = Path::new(CHECKOUT).join("target/tools/oldest/bin");
    for variables in [
        &[("RUSTUP_TOOLCHAIN", Path::new("nightly"))][..],
        &[
            ("CARGO", &oldest.join("cargo")),
            ("RUSTC", &oldest.join("rustc")),
        ],
    ] {
        let project = with_program();
        project.write(
            "check-perf.toml",
            "[[suite]]\ntests = ['it']\nonly = ['chosen::*']",
        );
        let counts = accepted(&project, variables);
        assert_eq!(names(&counts).len(), 4);
        assert_eq!(count(&counts, "it/chosen::plain", "alloc.bytes"), 1000);
    }
}

#[test]
#[ignore = "downloads and builds mimalloc"]
fn any_allocator_gives_the_same_allocations_with_either_link() {
    for optimise in [false, true] {
        let project = with_criterion(&format!("{CRITERION}\nmimalloc = '0.1'"), false);
        let allocator = "#[global_allocator]\nstatic ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;\n\nstruct Own;";
        project.edit("benches/b.rs", "struct Own;", allocator);
        project.edit(
            "check-perf.toml",
            "[[suite]]",
            &format!("[[suite]]\noptimise = {optimise}"),
        );
        assert_criterion(&accepted(&project, &[]), false);
    }
}
