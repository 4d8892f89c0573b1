//! A suite in a crate of its own measures the project's versions, patches and profile.

use crate::counts::UPDATE;
use crate::project::{self, Project, Run};
use crate::setup::{bare_crate, init};

/// Adds a release of `rows`, whose `value()` is its minor version, to the project's registry.
fn release(project: &Project, folder: &str, minor: u32) {
    let manifest = format!("[package]\nname = 'rows'\nversion = '1.{minor}.0'\nedition = '2021'\n");
    project.write(&format!("{folder}/Cargo.toml"), &manifest);
    let source = format!("pub fn value() -> u32 {{ {minor} }}");
    project.write(&format!("{folder}/src/lib.rs"), &source);
    let sums = format!("{folder}/.cargo-checksum.json");
    project.write(&sums, r#"{"files":{}}"#);
}

/// A line that pins `rows` in the project. For a registry in a folder, cargo ignores `--precise`.
fn pin(minor: u32) -> String {
    format!(r#"cargo generate-lockfile && sed -i.old 's/"1\.3\.0"/"1.{minor}.0"/' Cargo.lock"#)
}

/// What the suite counts, at a desk or in CI.
#[track_caller]
fn measured(project: &Project, variables: &str) -> u64 {
    let run = project.bash(&format!("{variables} check-perf --emit ../m.json"));
    assert_ne!(run.code, Some(2), "{}", run.stderr);
    let count = &project.json("../m.json")["scenarios"]["a"]["n"];
    count.as_u64().unwrap()
}

fn in_ci(project: &Project) -> Run {
    project.bash("CI=true check-perf")
}

#[test]
#[ignore = "builds for ten seconds or more"]
fn a_standalone_suite_follows_the_project_and_leaves_a_checkout_in_ci_as_it_was() {
    let project = bare_crate("");
    let base = project.read("Cargo.toml") + "[lib]\nname = 'subject'\n[dependencies]\nrows = '1'\n";
    let patch = "[patch.crates-io]\nrows.path = 'patched'\n";
    let checks = "[profile.release]\ndebug-assertions = true\n";
    project.write(
        ".cargo/config.toml",
        "source.crates-io.replace-with = 'here'\nsource.here.directory = '../registry'\n",
    );
    release(&project, "../registry/1", 1);
    release(&project, "patched", 7);
    project.write(
        "src/lib.rs",
        "pub fn value() -> u32 { rows::value() + 100 * u32::from(cfg!(debug_assertions)) }",
    );
    project.write("Cargo.toml", &base);
    project.bash("cargo generate-lockfile").exits(0);
    init(&project, ".", "--standalone");
    project.write(
        "perf/benches/counters.rs",
        &project::suite(crate::fresh_builds::SCENARIO),
    );
    project.check_perf(&UPDATE).exits(0);
    let saved_on_windows = project.read("perf/Cargo.toml").replace('\n', "\r\n");
    project.write("perf/Cargo.toml", &format!("\u{feff}{saved_on_windows}"));
    project.commit("first");

    let in_ci_after = |manifest: &str, line: &str| {
        project.write("Cargo.toml", manifest);
        project.bash(line).exits(0);
        project.commit(line);
        let count = measured(&project, "CI=true");
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        count
    };
    release(&project, "../registry/2", 2);
    release(&project, "../registry/3", 3);
    let bumped = base.replace("0.1.0", "0.2.0");
    assert_eq!(in_ci_after(&bumped, "cargo update --workspace"), 1);
    assert_eq!(in_ci_after(&base, &pin(2)), 2);
    let diff = project.check_perf(&["diff", "HEAD~", "HEAD"]);
    diff.exits(1).says("regression");
    let changed = format!("{base}{patch}{checks}");
    assert_eq!(in_ci_after(&changed, "cargo generate-lockfile"), 107);

    // At a desk the copies are kept, and so have to be taken back too.
    assert_eq!(measured(&project, ""), 107);
    assert!(project.read("perf/Cargo.toml").contains("../patched"));
    assert_eq!(in_ci_after(&base, &pin(1)), 1);

    // A manifest that is ahead of the project's lock file.
    project.write("Cargo.toml", &base.replace("rows = '1'", "rows = '1.2'"));
    in_ci(&project).exits(2).says("Cargo.lock");
    assert_eq!(measured(&project, ""), 3);
    assert!(project.read("Cargo.lock").contains("1.3.0"));

    // The suite's own dependency may not move the project's.
    project.write("Cargo.toml", &base);
    project.bash(&pin(1)).exits(0);
    project.replace(
        "perf/Cargo.toml",
        "[dev-dependencies]",
        "[dev-dependencies]\nrows = '1.2'",
    );
    project
        .check_perf(&[])
        .exits(2)
        .says("rows 1.3.0")
        .says("1.1.0");
}

#[test]
fn init_says_that_git_ignores_the_suite_s_lock_file() {
    let project = bare_crate("");
    project.write(".gitignore", "Cargo.lock\n");
    project.commit("first");
    init(&project, ".", "").says("`!Cargo.lock`");
    project.bash("git checkout -q . && git clean -qfd").exits(0);
    init(&project, ".", "--standalone").says("`!/perf/Cargo.lock`");
}
