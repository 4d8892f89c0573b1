//! The gate checks the project that it is started in, and no other.

use crate::counts::UPDATE;
use crate::fresh_builds::{SCENARIO, accepted, library};
use crate::project::{self, Project};

impl Project {
    /// Adds a package whose library is called `name`, with the scenario `name` that counts its `value()`.
    pub fn add_package(&self, folder: &str, name: &str, more_manifest: &str) {
        let manifest = project::manifest(&format!("{}-{name}", project::package_name()));
        let manifest = manifest.replace("subject", name) + more_manifest;
        self.write(&format!("{folder}/Cargo.toml"), &manifest);
        self.write(&format!("{folder}/src/lib.rs"), &library(1));
        let scenario = SCENARIO
            .replace("subject", name)
            .replace("\"a\"", &format!("{name:?}"));
        self.write(
            &format!("{folder}/benches/counters.rs"),
            &project::suite(&scenario),
        );
    }
}

#[test]
fn a_root_is_never_outside_the_checkout() {
    let project = accepted();
    project.commit("first");
    project.git(&["worktree", "add", "-q", "nested"]);
    project.write("nested/src/lib.rs", &library(2));
    project
        .bash("rm -r nested/baselines nested/.perf-baseline.json")
        .exits(0);
    assert_eq!(
        project.findings_in("nested/src"),
        "empty-baseline, missing-key a"
    );

    project.bash("rm nested/.git && mkdir nested/.jj").exits(0);
    assert_eq!(
        project.findings_in("nested"),
        "empty-baseline, missing-key a"
    );
    project
        .bash("cd nested && check-perf --base main")
        .exits(2)
        .says("not a git checkout");
}

#[test]
fn a_separate_crate_with_a_suite_gets_its_own_verdict_and_a_report_names_its_root() {
    let project = accepted();
    project.add_package("tool", "tool", "");
    assert_eq!(
        project.findings_in("tool"),
        "empty-baseline, missing-key tool"
    );

    project.write("plain/Cargo.toml", "[package]\nname = 'plain'\n");
    let root = project.root.to_str().unwrap();
    project
        .bash("cd plain && check-perf")
        .exits(0)
        .says(&format!("the project at {root}."));
    assert!(!project.check_perf(&[]).exits(0).stdout.contains(root));

    project.write(
        "check-perf.toml",
        "[[suite]]\n[[suite]]\ndirectory = 'tool'\n",
    );
    assert_eq!(project.findings_in("tool"), "missing-key tool");
}

#[test]
fn a_checkout_that_is_reached_through_a_link_is_the_same_project() {
    let project = accepted();
    project.bash("ln -s \"$PWD\" ../link").exits(0);
    assert_eq!(project.findings_in("../link"), "");
    project.write_backdated("src/lib.rs", &library(2));
    assert_eq!(project.findings_in("../link/src"), "regression a n");
}

#[test]
fn a_submodule_that_is_a_member_is_measured_at_the_commit_that_is_checked_out() {
    let project = Project::new();
    project.add_package("../origin", "part", "");
    project.write(
        "Cargo.toml",
        "[workspace]\nmembers = ['part']\nresolver = '3'\n",
    );
    let set_up = "git -C ../origin init -q && git -C ../origin add -A && git -C ../origin commit -qm one \
        && git init -q && git -c protocol.file.allow=always submodule add -q ../origin part";
    project.bash(set_up).exits(0);
    project.check_perf(&UPDATE).exits(0);
    project.write("part/src/lib.rs", &library(2));
    project.git(&["-C", "part", "commit", "-qam", "two"]);
    assert_eq!(project.findings_in("."), "regression part n");
    project.git(&["-C", "part", "checkout", "-q", "HEAD~"]);
    assert_eq!(project.findings_in("."), "");
    assert_eq!(
        project.findings_in("part"),
        "empty-baseline, missing-key part"
    );
}
