//! The gate measures the sources that are on the disk now, and builds apart from the user.

use crate::counts::UPDATE;
use crate::project::{self, Project};

/// A library whose `value()` is `n`, and a scenario that counts it.
pub fn library(n: u32) -> String {
    format!("pub fn value() -> u32 {{ {n} }}")
}

pub const SCENARIO: &str = r#".scenario("a", |s| s.measure(|| count!("n", subject::value())))"#;

/// A project that has accepted `value() == 1`.
pub fn accepted() -> Project {
    let project = Project::with_suite(SCENARIO);
    project.write("src/lib.rs", &library(1));
    project.check_perf(&UPDATE).exits(0);
    project
}

impl Project {
    /// The findings of a check that is started by `cd FOLDER`.
    #[track_caller]
    pub fn findings_in(&self, folder: &str) -> String {
        self.bash(&format!("cd {folder} && check-perf --format json"))
            .summary()
    }

    /// Writes a file that looks older than any build.
    pub fn write_backdated(&self, path: &str, content: &str) {
        self.write("../older", content);
        self.bash(&format!(
            "touch -t 200101010000 ../older && mv ../older {path}"
        ))
        .exits(0);
    }

    #[track_caller]
    fn builds_nothing(&self) {
        let run = self.check_perf(&[]);
        assert!(!run.stderr.contains("Compiling"), "{}", run.stderr);
    }
}

#[test]
fn worktrees_that_share_a_target_folder_each_get_their_own_verdict() {
    let project = accepted();
    project.commit("first");
    project.git(&["worktree", "add", "-q", "../other"]);
    project.write("src/lib.rs", &library(2));
    project.write("../other/src/lib.rs", &library(1));
    assert_eq!(project.findings_in("../other"), "");
    assert_eq!(project.findings_in("."), "regression a n");
    project
        .bash("cd ../other && check-perf --update --reason same")
        .exits(0);
    assert_eq!(project.git(&["-C", "../other", "status", "--short"]), "");
    project.builds_nothing();
}

#[test]
fn an_older_file_or_folder_that_is_moved_into_place_is_built() {
    let project = accepted();
    project.write_backdated("src/lib.rs", &library(2));
    assert_eq!(project.findings_in("."), "regression a n");
    project.builds_nothing();

    project.write("../source/lib.rs", &library(0));
    project
        .bash("touch -t 200101010000 ../source/lib.rs && rm -r src && mv ../source src")
        .exits(0);
    assert_eq!(project.findings_in("."), "improvement a n");
}

#[test]
fn an_older_file_that_a_build_script_reads_is_built_whether_or_not_it_says_so() {
    for condition in ["cargo::rerun-if-changed=data", ""] {
        let project = Project::with_suite(SCENARIO);
        let script = format!(
            r#"fn main() {{
                println!("{condition}");
                std::fs::copy("data/n", std::env::var("OUT_DIR").unwrap() + "/n").unwrap();
            }}"#
        );
        project.write("build.rs", &script);
        project.write("data/n", "1");
        let source = r#"pub fn value() -> u32 { include!(concat!(env!("OUT_DIR"), "/n")) }"#;
        project.write("src/lib.rs", source);
        project.check_perf(&UPDATE).exits(0);
        project.check_perf(&[]).exits(0);
        project.builds_nothing();
        project.write_backdated("data/n", "2");
        assert_eq!(project.findings_in("."), "regression a n", "{condition}");
    }
}

#[test]
fn a_script_may_touch_its_inputs_and_sees_an_older_folder_with_one_more_file() {
    let project = Project::with_suite(SCENARIO);
    let script = r#"fn main() {
        println!("cargo::rerun-if-changed=data");
        std::thread::sleep(std::time::Duration::from_millis(20));
        std::fs::set_permissions("data/a", std::fs::metadata("data/a").unwrap().permissions()).unwrap();
        let files = std::fs::read_dir("data").unwrap().count();
        std::fs::write(std::env::var("OUT_DIR").unwrap() + "/n", files.to_string()).unwrap();
    }"#;
    project.write("build.rs", script);
    project.write("data/a", "");
    let source = r#"pub fn value() -> u32 { include!(concat!(env!("OUT_DIR"), "/n")) }"#;
    project.write("src/lib.rs", source);
    project.check_perf(&UPDATE).exits(0);
    project.builds_nothing();
    project.bash("touch -t 200101010000 data/b data").exits(0);
    assert_eq!(project.findings_in("."), "regression a n");
}

#[test]
fn an_edit_to_a_vendored_or_a_patched_crate_is_built() {
    let project = Project::with_suite(SCENARIO);
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    for (folder, name) in [("vendor/one", "one"), ("../two", "two")] {
        project.write(&format!("{folder}/Cargo.toml"), &package(name));
        project.write(&format!("{folder}/src/lib.rs"), &library(1));
    }
    project.write("vendor/one/.cargo-checksum.json", r#"{"files": {}}"#);
    project.write(
        ".cargo/config.toml",
        "[source.crates-io]\nreplace-with = 'here'\n[source.here]\ndirectory = 'vendor'\n",
    );
    let manifest = project::manifest(&project::package_name())
        .replace("[dependencies]", "[dependencies]\none = '1'\ntwo = '1'");
    project.write(
        "Cargo.toml",
        &(manifest + "[patch.crates-io]\ntwo = { path = '../two' }\n"),
    );
    project.write(
        "src/lib.rs",
        "pub fn value() -> u32 { one::value() + two::value() }",
    );
    project.check_perf(&UPDATE).exits(0);
    project.write("vendor/one/src/lib.rs", &library(2));
    assert_eq!(project.findings_in("."), "regression a n");
    project.write_backdated("../two/src/lib.rs", &library(0));
    assert_eq!(project.findings_in("."), "");
    project.builds_nothing();
}

#[test]
#[ignore = "builds for ten seconds or more"]
fn a_check_leaves_the_user_s_own_build_alone() {
    let project = Project::with_suite(SCENARIO);
    project.write("src/lib.rs", &library(1));
    project.write(
        "src/bin/app.rs",
        r#"fn main() { check_perf::count!("runs") }"#,
    );
    let line = "unset CARGO_TARGET_DIR; cargo build --release && cp target/release/app ../before \
        && check-perf --update --reason first && cmp target/release/app ../before && check-perf";
    project.bash(line).exits(0);
}

#[test]
fn an_update_never_accepts_the_build_of_a_check_that_ran_meanwhile() {
    // The first run of the scenario stands for the person who edits and checks.
    let project = Project::with_suite(
        r#".scenario("a", |s| {
            if std::fs::rename("../edit", "src/lib.rs").is_ok() {
                std::process::Command::new("check-perf").arg("--list").output().unwrap();
            }
            s.measure(|| count!("n", 0))
        })
        .scenario("b", |s| s.measure(|| count!("n", subject::value())))"#,
    );
    project.write("check-perf.toml", "jobs = 1\ntimeout = 600");
    project.write("src/lib.rs", &library(1));
    project.write("../edit", &library(2));
    project
        .bash("check-perf --update --reason first")
        .exits(2)
        .says("built again");
    assert!(!project.exists(".perf-baseline.json"));
}

#[test]
fn a_build_script_may_run_cargo_with_a_target_folder_of_its_own() {
    let project = Project::with_suite(SCENARIO);
    project.write("src/lib.rs", &library(1));
    project.write("tool/Cargo.toml", "[package]\nname = 'tool'\n[workspace]");
    project.write("tool/src/lib.rs", "");
    project.write(
        "build.rs",
        r#"fn main() {
            let out = std::env::var("OUT_DIR").unwrap();
            let mut cargo = std::process::Command::new("timeout");
            cargo.args(["60", env!("CARGO"), "build", "--release", "--target-dir", &out]);
            assert!(cargo.current_dir("tool").status().unwrap().success());
        }"#,
    );
    project.check_perf(&["--list"]).exits(0);
}

#[test]
fn a_hang_up_that_was_ignored_stays_ignored() {
    let project = Project::new();
    project.write("m.json", &crate::counts::measurement("a.n=1").to_string());
    project.write(
        "check-perf.toml",
        "[[suite]]\ncommand = ['sh', '-c', 'kill -HUP $PPID; sleep 0.5; cat m.json']",
    );
    project.bash("nohup check-perf --list").exits(0);
    assert_ne!(project.check_perf(&["--list"]).code, Some(0));
}

#[test]
fn suites_with_other_features_may_build_one_shared_library_in_turn() {
    let project = Project::with_suite(SCENARIO);
    project.write("src/lib.rs", &library(1));
    let second = SCENARIO.replace("\"a\"", "\"b\"");
    project.write("benches/counters2.rs", &project::suite(&second));
    project.replace(
        "Cargo.toml",
        "[lib]",
        "[features]\nmore = []\n[[bench]]\nname = 'counters2'\nharness = false\n[lib]\ncrate-type = ['cdylib', 'rlib']",
    );
    project.write(
        "check-perf.toml",
        "[[suite]]\n[[suite]]\nbench = 'counters2'\nfeatures = ['more']",
    );
    project.check_perf(&UPDATE).exits(0);
}
