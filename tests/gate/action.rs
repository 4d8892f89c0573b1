//! The GitHub action's script, and the manual's other CI jobs, against a local repository.

use std::fs;

use crate::counts::{UPDATE, measurement};
use crate::docs::blocks;
use crate::project::{BINARY, CHECKOUT, Project, Run};

/// A repository whose `main` has two reviews, and whose branch `topic` has not diverged yet.
fn upstream() -> Project {
    let project = Project::new();
    project.write(
        "check-perf.toml",
        "[[suite]]\ncommand = ['cat', 'm.json']\n",
    );
    for counts in ["a.n=1", "a.n=2"] {
        project.write("m.json", &measurement(counts).to_string());
        project.check_perf(&UPDATE).exits(0);
        project.commit(counts);
    }
    project.git(&["checkout", "-qb", "topic"]);
    project
}

/// What a job left behind.
struct Job {
    run: Run,
    summary: String,
    outputs: String,
    _runner: Project,
}

/// Checks `topic` out as actions/checkout does, one commit deep, and runs the steps of action.yml
/// that follow a cache hit.
fn job(upstream: &Project, variables: &[(&str, &str)]) -> Job {
    let runner = Project::new();
    let url = format!("file://{}", upstream.root.display());
    runner.git(&["init", "-q"]);
    runner.git(&["remote", "add", "origin", &url]);
    runner.git(&[
        "fetch",
        "-q",
        "--depth=1",
        "origin",
        "+refs/heads/topic:refs/remotes/pull/1/merge",
    ]);
    runner.git(&["checkout", "-q", "--detach", "refs/remotes/pull/1/merge"]);

    let temp = runner.root.with_file_name("temp");
    fs::create_dir_all(temp.join("check-perf/bin")).unwrap();
    std::os::unix::fs::symlink(BINARY, temp.join("check-perf/bin/check-perf")).unwrap();
    let action = fs::read_to_string(format!("{CHECKOUT}/action.yml")).unwrap();
    let steps = Vec::from_iter(
        action
            .lines()
            .filter_map(|line| line.trim().strip_prefix("run: ")),
    );
    let [locate, _install, check] = steps[..] else {
        panic!("{steps:?}")
    };
    let run = Run::of(
        runner
            .command("bash")
            .args([
                "-ec",
                &format!("{locate}; PATH=$(cat \"$GITHUB_PATH\"):$PATH; {check}"),
            ])
            .envs([
                ("CI", "true"),
                ("RUNNER_OS", "Linux"),
                ("RUNNER_ARCH", "X64"),
            ])
            .envs([("GITHUB_ACTION_PATH", CHECKOUT), ("GITHUB_BASE_REF", "")])
            .envs(
                ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"]
                    .map(|name| (name, temp.join(name))),
            )
            .env("RUNNER_TEMP", &temp)
            .env("GITHUB_WORKSPACE", &runner.root)
            .envs(variables.iter().copied()),
    );
    let read = |name| fs::read_to_string(temp.join(name)).unwrap_or_default();
    Job {
        run,
        summary: read("GITHUB_STEP_SUMMARY"),
        outputs: read("GITHUB_OUTPUT"),
        _runner: runner,
    }
}

const PULL_REQUEST: [(&str, &str); 2] = [
    ("GITHUB_EVENT_NAME", "pull_request"),
    ("GITHUB_BASE_REF", "main"),
];

#[test]
fn a_pull_request_gets_a_summary_and_a_measurement_whether_it_fails_or_passes() {
    let project = upstream();
    project.write("m.json", &measurement("a.n=3").to_string());
    project.commit("slower");
    let red = job(&project, &PULL_REQUEST);
    red.run.exits(1).says("::error");
    assert!(red.summary.contains("regression"), "{}", red.summary);
    assert!(red.outputs.contains("verdict=fail\n"));

    let uploaded = red
        .outputs
        .lines()
        .find_map(|line| line.strip_prefix("measurement="));
    project
        .check_perf(&[
            "--update",
            "--from",
            uploaded.unwrap(),
            "--reason",
            "rows keep their numbers",
        ])
        .exits(0);
    project.commit("accepted");
    let green = job(&project, &PULL_REQUEST);
    green.run.exits(0);
    assert!(
        green.summary.contains("rows keep their numbers"),
        "{}",
        green.summary
    );
    assert!(green.outputs.contains("verdict=pass\n"));

    let narrowed = [&PULL_REQUEST[..], &[("INPUT_ARGS", "--only 'no such*'")]].concat();
    let stopped = job(&project, &narrowed);
    stopped.run.exits(2);
    assert!(stopped.summary.contains("no such*"), "{}", stopped.summary);
}

#[test]
#[ignore = "builds the library six times"]
fn the_summary_has_the_line_and_the_time_unless_they_are_turned_off() {
    let project = Project::with_suite(r#".scenario("a", |s| s.measure(|| count!("n", 1_u8)))"#);
    project.check_perf(&UPDATE).exits(0);
    project.commit("first");
    project.git(&["checkout", "-qb", "topic"]);
    project.set_suite(r#".scenario("a", |s| s.measure(|| count!("n", 2_u8)))"#);
    project.commit("more");
    let has = |variables: &[(&str, &str)]| {
        let job = job(&project, &[&PULL_REQUEST[..], variables].concat());
        job.run.exits(1);
        ["| +1 | `benches/counters.rs:10`", "#### Time"].map(|part| job.summary.contains(part))
    };
    assert_eq!(has(&[]), [true, true]);
    assert_eq!(has(&[("INPUT_TIME", "false")]), [true, false]);
    assert_eq!(has(&[("INPUT_EXPLAIN", "false")]), [false, false]);
}

#[test]
fn every_event_that_has_a_base_catches_a_rewritten_history() {
    let project = upstream();
    project.bash("rm -r baselines .perf-baseline.json").exits(0);
    project
        .check_perf(&["--update", "--reason", "afresh"])
        .exits(0);
    project.commit("history rewritten");
    project.commit("one more, so that the base is out of a shallow clone's reach");
    let main = project.git(&["rev-parse", "main"]);
    let main = main.trim();
    for event in [
        PULL_REQUEST,
        [
            ("GITHUB_EVENT_NAME", "merge_group"),
            ("MERGE_GROUP_BASE", main),
        ],
        [("GITHUB_EVENT_NAME", "push"), ("PUSH_BASE", main)],
        [
            ("GITHUB_EVENT_NAME", "schedule"),
            ("INPUT_BASE", "origin/main"),
        ],
    ] {
        let job = job(&project, &event);
        job.run.exits(1);
        assert!(
            job.summary.contains("unreviewed"),
            "{event:?}: {}",
            job.summary
        );
    }

    let first_push = [
        ("GITHUB_EVENT_NAME", "push"),
        ("PUSH_BASE", &"0".repeat(40)),
    ];
    job(&project, &first_push).run.exits(0);
    let nameless = job(&project, &[("GITHUB_EVENT_NAME", "merge_group")]);
    assert_ne!(nameless.run.says("must name its base").code, Some(0));
}

#[test]
fn a_container_s_job_trusts_the_checkout_and_keeps_git_s_other_settings() {
    let project = upstream();
    // Under the variable below, the server's repository is another user's too.
    let server = project.root.join(".git");
    project.git(&[
        "config",
        "--global",
        "safe.directory",
        server.to_str().unwrap(),
    ]);
    let settings = project.root.with_file_name("gitconfig");
    let container = [
        ("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"),
        ("GIT_CONFIG_GLOBAL", settings.to_str().unwrap()),
    ];
    let before = project.read("../gitconfig");
    job(&project, &[PULL_REQUEST, container].concat())
        .run
        .exits(0);
    assert_eq!(project.read("../gitconfig"), before);
}

#[test]
fn the_cache_s_key_changes_with_the_c_library_and_nested_actions_are_pinned() {
    let project = Project::new();
    let key = |library: &str| {
        project.write(
            "bin/ldd",
            &format!("#!/bin/sh\necho {library} >&2; exit 1\n"),
        );
        let variables =
            "RUNNER_TEMP=. RUNNER_OS=Linux RUNNER_ARCH=X64 GITHUB_OUTPUT=out GITHUB_PATH=path";
        let locate = format!(
            "chmod +x bin/ldd; rm -f out; PATH=$PWD/bin:$PATH {variables} bash '{CHECKOUT}/scripts/action' locate"
        );
        project.bash(&locate).exits(0);
        project.read("out")
    };
    let [old, again, new] = ["glibc 2.31", "glibc 2.31", "glibc 2.39"].map(key);
    assert!(old == again && old != new, "{old}{new}");

    let action = fs::read_to_string(format!("{CHECKOUT}/action.yml")).unwrap();
    let used = Vec::from_iter(
        action
            .lines()
            .filter_map(|line| line.split_once("uses: ")?.1.split(['@', ' ']).nth(1)),
    );
    let is_hash = |id: &&str| id.len() == 40 && id.bytes().all(|letter| letter.is_ascii_hexdigit());
    assert!(used.len() == 3 && used.iter().all(is_hash), "{used:?}");
}

#[test]
fn a_failed_build_s_summary_shows_the_compiler_s_error() {
    let project = Project::with_suite(r#".scenario("a", |s| s.measure(|| no_such_function()))"#);
    project.write(".gitignore", "/target\n");
    project.bash("cargo generate-lockfile").exits(0);
    project.commit("start");
    project.git(&["checkout", "-qb", "topic"]);
    let job = job(
        &project,
        &[&PULL_REQUEST[..], &[("CARGO_TERM_COLOR", "always")]].concat(),
    );
    job.run.exits(2);
    assert!(
        job.summary
            .contains("\n    error[E0425]: cannot find function `no_such_function`"),
        "{}",
        job.summary
    );
    assert!(job.outputs.contains("verdict=error\n"));
}

#[test]
fn the_manual_s_gitlab_job_and_pre_commit_entry_fail_on_a_regression() {
    let manual = blocks("docs/ci.md", "yaml").concat();
    let calls = ["- check-perf ", "entry: check-perf"].map(|start| {
        let line = manual
            .lines()
            .map(str::trim)
            .find(|line| line.starts_with(start));
        line.unwrap().split_once(' ').unwrap().1.to_owned()
    });
    // Any file can be a fixture, and a commit that only deletes files matches no pattern.
    assert!(manual.contains("always_run: true") && !manual.contains("files:"));
    let project = upstream();
    let run = |call| project.bash(&format!("CI_MERGE_REQUEST_DIFF_BASE_SHA=main; {call}"));
    for (counts, code) in [("a.n=2", 0), ("a.n=3", 1)] {
        project.write("m.json", &measurement(counts).to_string());
        for call in &calls {
            run(call).exits(code);
        }
    }
    assert!(project.read("check-perf.xml").contains("<failure"));
}
