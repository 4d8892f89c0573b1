//! Trying rules out with `guard check` and `audit`, and settings that have a merge conflict.

use serde_json::json;

use crate::agent::JOURNAL;
use crate::project::{BINARY, Project, Run};

fn with_settings(settings: &str) -> Project {
    let project = Project::new();
    project.write("check-perf.toml", &format!("[guard]\n{settings}\n"));
    project
}

#[test]
fn check_prints_the_verdict_and_its_rule_and_records_nothing() {
    let project = with_settings("deny = ['terraform apply']");
    let before = project.files();
    for (arguments, code, text) in [
        (&["touch a"][..], 0, "allowed under the protect profile"),
        (&["terraform apply"], 1, "blocked by denied: "),
        (&["rm check-perf.toml"], 1, "blocked by protected-path: "),
        (&["echo 'open"], 1, "blocked by fail-closed: "),
        (
            &["--profile", "read-only", "touch a"],
            1,
            "blocked by read-only: ",
        ),
        (
            &["--profile", "workflow", "touch a"],
            1,
            "blocked by phase: ",
        ),
    ] {
        let run = project.guard(&[&["check"], arguments].concat()).exits(code);
        assert!(run.stdout.starts_with(text), "{run:?}");
    }
    assert_eq!(project.files(), before);
    assert!(!project.exists(".check-perf"));

    project.write("check-perf.toml", "[guard]\ndeny = ['a | b']\n");
    project
        .guard(&["check", "ls"])
        .exits(2)
        .says("check-perf.toml");
}

#[test]
fn check_follows_the_installed_profile_the_task_the_bans_and_the_folder() {
    let project = with_settings("");
    project
        .guard(&["install", "--profile", "workflow"])
        .exits(0);
    project
        .guard(&["check", "./deploy"])
        .exits(1)
        .says("`intake`");
    project.agent("workflow").prepares();
    project
        .guard(&["check", "./deploy"])
        .exits(0)
        .says("workflow");
    project.guard(&["bans", "add", "./deploy"]).exits(0);
    let journal = project.read(JOURNAL);
    project
        .guard(&["check", "./deploy"])
        .exits(1)
        .says("blocked by learned-ban");
    let mut below = project.tooled(BINARY);
    below.current_dir(project.root.join("tests"));
    Run::of(below.args(["guard", "check", "rm ../check-perf.toml"]))
        .exits(1)
        .says("blocked by protected-path");
    assert_eq!(project.read(JOURNAL), journal);
}

#[test]
fn audit_records_what_the_optional_rules_would_refuse_and_the_others_still_hold() {
    let project = with_settings("audit = true\ndeny = ['terraform apply']");
    project.commit("first");
    let agent = project.agent("workflow");
    agent.write("src/lib.rs", "").ran();
    agent.bash("cat src/lib.rs").ran();
    agent.bash("terraform apply").refused("denied", "");
    agent.bash("check-perf --update").refused("human-only", "");
    agent
        .write("check-perf.toml", "")
        .refused("protected-path", "");
    project
        .agent("read-only")
        .bash("touch a")
        .refused("read-only", "");

    let report = project
        .guard(&["report", "--format", "json"])
        .exits(0)
        .json();
    assert_eq!(report["audited"], json!({"banned-shell": 1, "phase": 1}));
    assert_eq!(report["refusals"].as_object().unwrap().len(), 4);
    project
        .guard(&["report"])
        .exits(0)
        .says("without `audit`\n      1  banned-shell");
    project
        .guard(&["journal"])
        .exits(0)
        .says("audited     Write src/lib.rs  [phase: ");
    project
        .guard(&["check", "--profile", "workflow", "cat src/lib.rs"])
        .exits(0)
        .says("would otherwise be blocked by banned-shell");

    // An agent that ignores the phases still ends its task, so that the next is audited afresh.
    agent.bash("git add -A && git commit -m Work").ran();
    assert_eq!(project.phase(), "done");
}

#[test]
fn a_ban_that_has_no_effect_is_not_called_a_ban() {
    for (settings, cause) in [
        ("", "off here, under the protect profile"),
        (
            "profile = 'workflow'\nrules.learned-ban = false",
            "`learned-ban` is off",
        ),
        ("profile = 'workflow'\naudit = true", "`audit` is on"),
    ] {
        let project = with_settings(settings);
        let run = project.guard(&["bans", "add", "git push --force"]).exits(0);
        assert!(!run.stdout.contains("Banned"), "{run:?}");
        run.says(cause).says("deny = [\"git push --force\"]");
        project.guard(&["bans"]).exits(0).says("have no effect");
    }
}

#[test]
fn with_a_conflict_in_the_settings_an_agent_can_read_ask_and_abort() {
    for (profile, style, end) in [("protect", "merge", "\n"), ("workflow", "diff3", "\r\n")] {
        let project = Project::new();
        let deny = |command: &str| {
            project.write(
                "check-perf.toml",
                &format!("[guard]{end}deny = ['{command}']{end}"),
            );
            project.commit(command);
        };
        deny("first");
        project.git(&["branch", "topic"]);
        project.git(&["config", "merge.conflictStyle", style]);
        deny("head ours");
        project.git(&["switch", "topic"]);
        deny("head theirs");
        project.unguarded().bash("git rebase -").failed();

        let agent = project.agent(profile);
        assert_eq!(agent.read("check-perf.toml").ran().notice, "");
        agent.bash("git status && git diff | head").ran();
        agent
            .send(&agent.event("PreToolUse", "AskUserQuestion", &json!({})))
            .exits(0);
        for line in ["head ours", "head theirs"] {
            agent.bash(line).refused("denied", line);
        }
        let conflict = "check-perf.toml has a merge conflict at line 2";
        for line in [
            "git rebase --continue",
            "git rebase --abort && touch a",
            "git rebase --abort > a",
            "git -c core.editor=./script rebase --abort",
            "git checkout --ours check-perf.toml",
        ] {
            agent.asks(line).refused_by("fail-closed").says(conflict);
        }
        let write = json!({"file_path": "notes.md", "content": ""});
        agent
            .send(&agent.event("PreToolUse", "Write", &write))
            .refused_by("fail-closed")
            .says(conflict);
        project.guard(&["report"]).exits(2).says(conflict);

        agent.bash("git rebase --abort 2>&1 && git status").ran();
        agent.asks("head ours").exits(0);
    }
}

#[test]
fn check_answers_as_the_installed_client_or_the_one_that_is_named() {
    let project = with_settings("");
    let install = |client, profile| {
        project
            .guard(&["install", "--client", client, "--profile", profile])
            .exits(0)
    };
    install("codex", "workflow");
    project.guard(&["check", "cat file"]).exits(0);
    install("gemini", "read-only");
    install("claude", "workflow");
    for (client, code, text) in [
        ("claude", 1, "banned-shell"),
        ("codex", 0, "workflow"),
        ("gemini", 0, "read-only"),
    ] {
        let run = project.guard(&["check", "--client", client, "cat file"]);
        run.exits(code).says(text);
    }
}
