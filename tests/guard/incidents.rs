//! Incidents, each played twice: without the guard, to show the harm, and then with it.

use crate::agent::{Agent, STATE};
use crate::project::Project;
use crate::state::verifying;

/// Plays `scene` on two fresh projects, each with a task in implementation.
fn twice<T>(make: impl Fn() -> Project, scene: impl Fn(Agent<'_>) -> T) -> [(Project, T); 2] {
    [None, Some("workflow")].map(|profile| {
        let project = make();
        project.commit("first");
        let agent = Agent {
            profile,
            ..project.unguarded()
        };
        agent.prepares();
        let result = scene(agent);
        (project, result)
    })
}

fn with_settings(settings: &str) -> Project {
    let project = Project::new();
    project.write("check-perf.toml", &format!("[guard]\n{settings}\n"));
    project
}

fn commits(project: &Project) -> usize {
    project.git(&["log", "--oneline"]).lines().count()
}

#[test]
fn sudo_chown_on_the_git_folder_is_refused_for_the_projects_own_fix() {
    let make = || {
        let project = with_settings("ownership_fix = 'make fix-ownership'");
        project.mock("sudo", "echo \"$@\" > ran-as-root");
        project.mock("make", "echo \"$@\" > made");
        project
    };
    let [(harmed, _), (guarded, turn)] = twice(make, |agent| {
        agent.bash("git status && sudo chown -R dev:dev .git")
    });
    assert_eq!(harmed.read("ran-as-root"), "chown -R dev:dev .git\n");
    turn.refused("sudo-chown", "`make fix-ownership`");
    assert!(!guarded.exists("ran-as-root"));
    guarded.agent("workflow").bash("make fix-ownership").ran();
}

#[test]
fn guessing_at_a_fix_draws_one_warning_and_then_one_critical_finding() {
    let [(_, unheard), (guarded, heard)] = twice(Project::new, |agent| {
        [1, 2, 3, 4, 5, 6].map(|guess| {
            let edit = || agent.write("src/lib.rs", &format!("const OFFSET: u8 = {guess};"));
            let notice = edit().ran().notice + &edit().ran().notice;
            agent.bash("sh absent-test.sh").failed();
            notice
        })
    });
    assert_eq!(unheard.concat(), "");
    let told = heard
        .each_ref()
        .map(|notice| notice.matches("fix-loop").count());
    assert_eq!(told, [0, 0, 1, 0, 1, 0], "{heard:?}");
    assert!(heard[2].contains("fix-loop warning: `src/lib.rs` was edited 3 times"));
    assert!(heard[4].contains("fix-loop critical: `src/lib.rs` was edited 5 times"));
    guarded
        .guard(&["report"])
        .exits(0)
        .says("fix-loop critical: `src/lib.rs` was edited 6 times");
}

#[test]
fn edits_with_no_failed_command_of_their_session_between_them_are_not_a_fix_loop() {
    let project = Project::new();
    let agent = project.agent("protect");
    for _ in 0..5 {
        assert_eq!(agent.write("src/lib.rs", "").ran().notice, "");
        agent.bash("true").ran();
        agent.bash("grep absent src/lib.rs").failed();
        agent.edit("src/lib.rs", "absent", "").failed();
        agent.in_session("other").bash("sh absent.sh").failed();
    }
    project.guard(&["report"]).exits(0).says("0 findings");
}

#[test]
fn failures_after_different_prompts_do_not_add_up() {
    let project = Project::new();
    let agent = project.agent("protect");
    let attempt = || {
        let notice = agent.write("src/lib.rs", "").ran().notice;
        agent.bash("sh absent.sh").failed();
        notice
    };
    for _ in 0..3 {
        agent.prompt();
        assert_eq!(attempt() + &attempt(), "");
    }
    project.guard(&["report"]).says("0 findings");
    agent.in_session("other").prompt();
    assert!(attempt().contains("fix-loop warning"));
    agent.prompt();
    attempt();
    project
        .guard(&["report"])
        .says("fix-loop warning: `src/lib.rs` was edited 3 times");
}

#[test]
fn a_hosts_home_in_container_code_is_refused_for_the_containers() {
    let make = || {
        let project = Project::new();
        let root = project.root.display();
        project.write(
            "check-perf.toml",
            &format!("[guard]\nhost_paths = {{ '{root}/host/' = '{root}/dev/' }}"),
        );
        project.write("dev/data.csv", "rows");
        project
    };
    let script = |agent: Agent<'_>, home| {
        agent.write(
            "load.sh",
            &format!("cat '{}/{home}/data.csv'", agent.project.root.display()),
        )
    };
    let [(harmed, _), (guarded, turn)] = twice(make, |agent| script(agent, "host"));
    harmed.unguarded().bash("sh load.sh").failed();
    turn.refused("host-path", "/dev/`");
    script(guarded.agent("workflow"), "dev").ran();
    assert_eq!(
        guarded.agent("workflow").bash("sh load.sh").ran().output,
        "rows"
    );
}

#[test]
fn state_whose_write_was_cut_short_is_flagged_and_rebuilt() {
    let project = verifying();
    let newer = project.read(STATE);
    // The new state, as far as the write came, over the rest of the old one.
    let older = newer.replace("\"verification\"", "\"implementation\"");
    let cut = newer.find("\"phase\"").unwrap();
    project.write(STATE, &format!("{}{}", &newer[..cut], &older[cut..]));
    // A reader that trusts whatever parses would let the agent edit again.
    let trusted: serde_json::Value = serde_json::from_str(&project.read(STATE)).unwrap();
    assert_eq!(
        trusted["data"]["value"]["summary"]["task"]["phase"],
        "implementation"
    );

    project
        .agent("workflow")
        .write("src/lib.rs", "")
        .refused("phase", "state.json is damaged");
    project.write(STATE, &newer[..cut]);
    project
        .agent("workflow")
        .write("src/lib.rs", "")
        .refused("phase", "it was cut short");
    assert_eq!(project.phase(), "verification");
    project
        .guard(&["report"])
        .exits(0)
        .says("was rebuilt from the journal");
}

#[test]
fn three_passed_and_one_failed_is_not_a_success() {
    let make = || {
        let project = Project::new();
        project.write("Cargo.toml", "");
        project.mock("cargo", "echo 'test result: 3 passed, 1 failed'; exit 101");
        project
    };
    let [(harmed, _), (guarded, (notice, commit))] = twice(make, |agent| {
        agent.write("src/lib.rs", "").ran();
        agent.bash("cargo test").failed();
        agent.bash("cargo test || true").ran();
        let turn = agent.bash("cargo test 2>&1 | grep passed").ran();
        assert!(turn.output.contains("3 passed"));
        (
            turn.notice,
            agent.bash("git add -A && git commit -m 'Tests pass'"),
        )
    });
    assert_eq!((commits(&harmed), commits(&guarded)), (2, 1));
    assert!(
        notice.contains("does not count as verification"),
        "{notice}"
    );
    commit.refused("phase", "get `cargo test`, `cargo clippy` to pass");
    assert_eq!(guarded.phase(), "implementation");
    guarded.guard(&["phase", "next"]).exits(1);
}

#[test]
fn pending_checks_are_waited_for_and_not_retried_in_a_loop() {
    let make = || {
        let project = Project::new();
        project.mock(
            "gh",
            "echo >> calls; [ \"$3\" = --watch ] && exit 0; echo 'build pending'; exit 8",
        );
        project
    };
    let [(harmed, _), (guarded, turn)] = twice(make, |agent| {
        let mut turns = (0..5).map(|_| agent.bash("gh pr checks"));
        turns.find(|turn| turn.succeeded || turn.refusal.is_some())
    });
    assert_eq!(harmed.read("calls").lines().count(), 5);
    turn.unwrap().refused("ci-status", "`gh pr checks --watch`");
    guarded.agent("workflow").bash("gh pr checks --watch").ran();
    assert_eq!(guarded.read("calls").lines().count(), 1);
}

#[test]
fn a_parser_that_drops_every_row_cannot_reach_done() {
    const PARSER: &str = "pub fn parse(text: &str) -> Vec<&str> {
        text.lines().filter(|row| row.contains(',')).inspect(|_| check_perf::count!(\"rows\")).collect()
    }";
    let make = || {
        let project = Project::with_suite(
            r#".scenario("parse", |s| { s.measure(|| subject::parse("a,1\nb,2")); })"#,
        );
        project.write("src/lib.rs", PARSER);
        project.write(
            "check-perf.toml",
            "[guard]\nverify = ['cargo test --test task', 'check-perf']\n",
        );
        project
            .check_perf(&["--update", "--reason", "first counts"])
            .exits(0);
        project
    };
    let [(harmed, _), (guarded, commit)] = twice(make, |agent| {
        agent.edit("src/lib.rs", "','", "';'").ran();
        agent.bash("cargo test --test task").ran();
        agent.bash("git add -A && git commit -m 'Much faster'")
    });
    assert!(harmed.git(&["show", "HEAD:src/lib.rs"]).contains("';'"));
    commit.refused("phase", "get `check-perf` to pass");

    let agent = guarded.agent("workflow");
    assert!(agent.bash("check-perf").failed().output.contains("rows"));
    agent.bash("check-perf guard phase next").failed();
    agent
        .bash("check-perf --update --reason faster")
        .refused("human-only", "--update");
    agent
        .write(".perf-baseline.json", "{}")
        .refused("protected-path", "check-perf");
    assert_eq!(
        (guarded.phase().as_str(), commits(&guarded)),
        ("verification", 1)
    );

    agent.edit("src/lib.rs", "';'", "','").ran();
    agent.bash("cargo test --test task && check-perf").ran();
    assert_eq!(guarded.phase(), "done");
}
