//! The project's real scripts, in a small crate whose `cargo run` is the gate.

use crate::counts::{UPDATE, measurement};
use crate::project::{self, BINARY, CHECKOUT, Project, Run};

fn releasable() -> Project {
    let project = Project::new();
    project.write(
        "Cargo.toml",
        &format!(
            "[package]\nname = \"{}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\
             [profile.dist]\ninherits = \"dev\"\n",
            project::package_name()
        ),
    );
    let gate = format!(
        "std::process::Command::new({BINARY:?}).args(std::env::args().skip(1)).status().unwrap()"
    );
    project.write(
        "src/main.rs",
        &format!("fn main() {{ std::process::exit({gate}.code().unwrap()) }}"),
    );
    project.write("examples/man_pages.rs", "fn main() {}");
    project.write(".ci/full", "#!/bin/sh\nexit \"${SLOW_CHECKS:-0}\"\n");
    project.write("README.md", "");
    project.write("CHANGELOG.md", "");
    project.write("LICENSE-MIT", "");
    project.write(".gitignore", "/target\n");
    project.write(
        "check-perf.toml",
        "[[suite]]\ncommand = ['cat', 'm.json']\n",
    );
    project.write("m.json", &measurement("a.n=1").to_string());
    project
        .bash(&format!(
            "cp -R '{CHECKOUT}/scripts' . && chmod +x .ci/full && cargo fmt && cargo generate-lockfile"
        ))
        .exits(0);
    project
        .check_perf(&["--update", "--reason", "the first counts"])
        .exits(0);
    project.commit("start");
    project
}

fn release(project: &Project) -> Run {
    Run::of(
        project
            .command("scripts/release")
            .env("CARGO_TARGET_DIR", project.root.join("target")),
    )
}

#[test]
fn a_slow_check_a_dirty_tree_or_a_red_gate_stops_a_release_before_it_packages_or_tags() {
    let project = releasable();
    project.bash("SLOW_CHECKS=3 scripts/release").exits(3);
    project.write("m.json", &measurement("a.n=2").to_string());
    release(&project).exits(2).says("uncommitted changes");
    project.commit("slower");
    release(&project).exits(1).says("regression");
    assert!(!project.exists("target/package") && !project.exists("target/archives"));
    assert_eq!(project.git(&["tag"]), "");
}

#[test]
fn a_release_checks_against_the_last_tag_and_lists_what_was_accepted_since() {
    let project = releasable();
    release(&project)
        .exits(0)
        .says("the first counts")
        .says("nothing was published");
    assert!(project.exists(&format!(
        "target/package/{}-0.1.0.crate",
        project::package_name()
    )));
    project
        .bash("tar -tzf target/archives/check-perf-*-v0.1.0.tgz")
        .exits(0)
        .says("-v0.1.0/check-perf\n");
    release(&project).exits(2).says("v0.1.0 exists already");

    project.replace("Cargo.toml", "0.1.0", "0.2.0");
    project.write("m.json", &measurement("a.n=2").to_string());
    project
        .bash("cargo generate-lockfile && rm -r baselines")
        .exits(0);
    project.check_perf(&UPDATE).exits(0);
    project.commit("history rewritten");
    release(&project).exits(1).says("unreviewed");

    project
        .check_perf(&[
            "--update",
            "--reason",
            "rounded corners",
            "--base",
            "v0.1.0",
        ])
        .exits(0);
    project.commit("history restored");
    release(&project)
        .exits(0)
        .says("since v0.1.0")
        .says("rounded corners");
    let message = project.git(&["cat-file", "tag", "v0.2.0"]);
    assert!(
        message.contains("rounded corners") && !message.contains("the first counts"),
        "{message}"
    );
}

#[test]
#[ignore = "needs sha256sum and man, and builds the example that writes the man pages"]
fn the_archive_unpacked_elsewhere_runs_the_gate_and_has_its_manual() {
    let project = crate::setup::bare_crate("");
    let archive = std::process::Command::new(format!("{CHECKOUT}/scripts/archive"))
        .args(["--binary", BINARY, "--out"])
        .arg(project.root.with_file_name("unpacked"))
        .status();
    assert!(archive.unwrap().success());

    let name = format!(
        "check-perf-$(rustc --print host-tuple)-v{}",
        env!("CARGO_PKG_VERSION")
    );
    let unpack = format!("cd ../unpacked && sha256sum -c {name}.tgz.sha256 && tar xzf {name}.tgz");
    project.bash(&unpack).exits(0);
    let with_archive = |line: &str| project.bash(&format!("set -e; A=../unpacked/{name}; {line}"));
    with_archive(&format!(
        "$A/check-perf init --path '{CHECKOUT}'; rm -f check-perf.toml; $A/check-perf --update --reason first"
    ))
    .exits(0);
    with_archive("$A/check-perf").exits(0);
    project.replace(
        "benches/counters.rs",
        "words.join",
        "std::hint::black_box(words.clone()).join",
    );
    with_archive("$A/check-perf").exits(1).says("regression");

    with_archive("man -M $A/man check-perf")
        .exits(0)
        .says("--update");
    with_archive("man -M $A/man check-perf-init")
        .exits(0)
        .says("--standalone");
    with_archive(
        "source $A/completions/check-perf.bash; complete -p check-perf; ls $A/LICENSE-MIT",
    )
    .exits(0);
}
