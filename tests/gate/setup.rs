//! `init`, from nothing to a green gate.

use crate::counts::UPDATE;
use crate::project::{self, CHECKOUT, Project, Run};

const INIT: [&str; 3] = ["init", "--path", CHECKOUT];

pub fn bare_crate(folder: &str) -> Project {
    let project = Project::new();
    let manifest = format!(
        "# Ours.\n[package]\nname    = \"{}\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
        project::package_name()
    );
    project.write(&format!("{folder}Cargo.toml"), &manifest);
    project.write(&format!("{folder}src/lib.rs"), "");
    project
}

#[test]
fn init_leaves_a_scenario_that_runs_and_is_safe_to_repeat() {
    let project = bare_crate("");
    let manifest = project.read("Cargo.toml");
    project
        .check_perf(&INIT)
        .exits(0)
        .says("check-perf --update");
    assert!(project.read("Cargo.toml").starts_with(&manifest));
    project.check_perf(&[]).exits(1).says("empty-baseline");
    project.check_perf(&UPDATE).exits(0);
    project.replace("benches/counters.rs", "The set-up", "Our set-up");
    for flags in [&INIT[..], &["init"]] {
        project
            .untouched_by(|project| project.check_perf(flags))
            .exits(0)
            .says("set up already");
    }
    project.check_perf(&[]).exits(0);
}

#[cfg(unix)]
#[test]
fn init_works_in_a_workspace_member_with_a_relative_path_and_an_old_edition() {
    let project = bare_crate("member/");
    project.replace("member/Cargo.toml", "edition = \"2021\"\n", "");
    project.write("Cargo.toml", "[workspace]\nmembers = [\"member\"]\n");
    std::os::unix::fs::symlink(CHECKOUT, project.root.join("../library")).unwrap();
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("folder of the member");
    project.bash("cd member/src && check-perf init --path ../../../library && check-perf --update --reason first").exits(0);
    project.check_perf(&[]).exits(0);
}

#[test]
fn init_refuses_what_it_cannot_set_up_and_loses_nothing() {
    Project::new()
        .check_perf(&["init"])
        .exits(2)
        .says("cargo new");
    let project = bare_crate("");
    project
        .untouched_by(|project| project.check_perf(&["init", "--path", "absent"]))
        .exits(2)
        .says("absent");
    project.write(
        "benches/counters.rs",
        "fn main() {} // someone's own benchmark",
    );
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("no check-perf suite");
    project.write("Cargo.toml", "[package");
    project
        .untouched_by(|project| project.check_perf(&INIT))
        .exits(2)
        .says("Cargo.toml")
        .says("line 1");
}

#[test]
#[ignore = "needs the registry, and builds the command twice"]
fn installed_from_a_package_or_a_git_url_the_command_gates_a_new_crate() {
    let source = Project::new();
    let target = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("installs");
    let bash = |project: &Project, line: &str| {
        let mut command = project.command("bash");
        command
            .args(["-euc", line])
            .env("CARGO_TARGET_DIR", &target)
            .env_remove("CARGO_NET_OFFLINE");
        Run::of(
            command
                .env("SOURCE", &source.root)
                .env("CHECKOUT", CHECKOUT)
                .env(
                    "URL",
                    format!("file://{}/library", source.root.display()).replace(' ', "%20"),
                ),
        )
    };
    let packaged = bash(
        &source,
        "cargo package --manifest-path \"$CHECKOUT/Cargo.toml\" --allow-dirty --no-verify",
    )
    .exits(0);
    assert!(!packaged.stderr.contains("warning"), "{}", packaged.stderr);
    let unpack = format!(
        "tar xzf \"$CARGO_TARGET_DIR\"/package/check-perf-{}.crate -m && mv check-perf-* package",
        env!("CARGO_PKG_VERSION")
    );
    bash(&source, &unpack).exits(0);
    bash(&source, "git clone -q \"$CHECKOUT\" library").exits(0);

    for origin in ["--path \"$SOURCE/package\"", "--git \"$URL\""] {
        let project = bare_crate("");
        let install =
            format!("cargo install --debug --locked --root ../installed {origin} check-perf");
        let gate = "../installed/bin/check-perf";
        bash(
            &project,
            &format!("{install}; {gate} init {origin}; {gate} --update --reason first; {gate}"),
        )
        .exits(0)
        .says("pass: ");
        project.replace(
            "benches/counters.rs",
            "words.join(\" \")",
            "std::hint::black_box(words.clone()).join(\" \")",
        );
        bash(&project, gate).exits(1).says("regression");
    }
}
