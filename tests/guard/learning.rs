//! Detectors, learned bans, and the report of both.

use serde_json::json;

use crate::project::Project;

fn implementing() -> Project {
    let project = Project::new();
    project.write("Cargo.toml", "");
    project.agent("workflow").prepares();
    project
}

#[test]
fn a_ban_is_learned_with_its_evidence_and_a_person_lifts_it() {
    let project = implementing();
    project.mock("deploy", "exit 1");
    let agent = project.agent("workflow");
    for session in ["one", "two", "two"] {
        assert_eq!(
            agent
                .in_session(session)
                .bash("deploy --to 'a b'")
                .failed()
                .notice,
            ""
        );
    }
    project
        .guard(&["bans"])
        .exits(0)
        .says("No command is banned");
    // The counts are rebuilt like any other state.
    project.write(".check-perf/tally.json", "{");
    let notice = agent
        .in_session("three")
        .bash("deploy --to a\\ b")
        .failed()
        .notice;
    assert!(
        notice.contains("tally.json is damaged") && notice.contains("now banned"),
        "{notice}"
    );
    project.write(".check-perf/state.json", "{");
    agent
        .bash("deploy --to \"a b\"")
        .refused("learned-ban", "failed each time");
    project
        .guard(&["bans"])
        .exits(0)
        .says("deploy …  (id ")
        .says("session one")
        .says("session two")
        .says("session three");

    project
        .guard(&["bans", "remove", "deploy", "--to", "a b"])
        .exits(0);
    project
        .guard(&["bans", "remove", "deploy --to 'a b'"])
        .exits(2)
        .says("is not banned");
    assert_eq!(
        agent.bash("deploy --to 'a b'").failed().notice,
        "",
        "the old evidence is spent"
    );
}

#[test]
fn a_failure_forced_with_sudo_in_three_sessions_is_banned() {
    let project = implementing();
    project.mock("setup", "exit 1");
    project.mock("sudo", "");
    for session in ["one", "two", "three"] {
        let agent = project.agent("workflow").in_session(session);
        agent.bash("setup").failed();
        agent.bash("sudo setup").ran();
    }
    project
        .agent("workflow")
        .bash("sudo setup")
        .refused("learned-ban", "force a command");
}

#[test]
fn a_person_bans_a_command_but_no_read_and_no_verification() {
    let project = implementing();
    project
        .guard(&["install", "--profile", "workflow"])
        .exits(0);
    project
        .guard(&["bans", "add", "git", "push", "--force"])
        .exits(0)
        .says("Banned `git push --force`");
    project
        .agent("workflow")
        .asks("git push --force")
        .exits(2)
        .says("blocked by learned-ban")
        .says("a person banned it");
    for command in ["cargo test", "ls -l"] {
        project
            .guard(&["bans", "add", command])
            .exits(2)
            .says("cannot be banned");
    }
    for command in ["", "make && make install", "make 'open"] {
        project
            .guard(&["bans", "add", command])
            .exits(2)
            .says("one simple command");
    }
}

#[test]
fn drift_in_a_memory_file_is_told_by_line_and_never_blocks() {
    let project = Project::new();
    let agent = project.agent("protect");
    assert_eq!(
        agent
            .write("CLAUDE.md", &"Keep CI green.\n".repeat(200))
            .ran()
            .notice,
        ""
    );
    let notice = agent
        .write(
            "CLAUDE.md",
            &("Be brief.\nCI is failing.\n".to_owned() + &"Ask.\n".repeat(199)),
        )
        .ran()
        .notice;
    assert!(
        notice.contains("has 201 lines, and its budget is 200")
            && notice.contains("line 2 (CI status)"),
        "{notice}"
    );
    let memory = project
        .root
        .with_file_name("client")
        .join("projects/app/memory/MEMORY.md");
    let notice = project
        .agent("workflow")
        .write(memory.to_str().unwrap(), "Deployed 1.4.2\n")
        .ran()
        .notice;
    assert!(notice.contains("line 1 (a version)"), "{notice}");
    project
        .guard(&["report"])
        .exits(0)
        .says("3 findings")
        .says("MEMORY.md");
}

#[test]
fn the_report_counts_refusals_by_rule() {
    let project = Project::new();
    project.write(
        "check-perf.toml",
        "[guard]\nfix_loop = { warn = 1, critical = 2 }\nline_budgets = { 'notes.txt' = 1 }\n",
    );
    let agent = project.agent("protect");
    agent.write("notes.txt", "a\nAs of 2026-01-31\n").ran();
    for (line, rule) in [
        ("rm -r baselines", "protected-path"),
        ("rm check-perf.toml", "protected-path"),
        ("check-perf --update", "human-only"),
    ] {
        agent.bash(line).refused(rule, "");
    }
    project
        .guard(&["report"])
        .exits(0)
        .says("4 calls, 3 refused")
        .says("2  protected-path");
    let found = |detector, message| json!({"detector": detector, "severity": "warning", "file": "notes.txt", "message": message});
    let mut findings = [
        found(
            "fix-loop",
            "was edited 1 time, with a failed command before each new try",
        ),
        found("memory-drift", "has 2 lines, and its budget is 1"),
        found(
            "memory-drift",
            "holds operational data: line 2 (a timestamp)",
        ),
    ];
    let facts = [
        (0, "session", json!("first")),
        (0, "edits", json!(1)),
        (1, "length", json!(2)),
        (1, "budget", json!(1)),
        (2, "lines", json!([2])),
    ];
    for (index, key, value) in facts {
        findings[index][key] = value;
    }
    assert_eq!(
        project
            .guard(&["report", "--format", "json"])
            .exits(0)
            .json(),
        json!({
            "version": 1, "calls": 4, "refusals": {"human-only": 1, "protected-path": 2},
            "audited": {}, "findings": findings, "bans": [], "repairs": [], "damaged_lines": [],
        })
    );
}
