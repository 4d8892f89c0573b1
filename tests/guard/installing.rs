//! `guard install` and `uninstall`, and the command that they put in the client's settings.

use serde_json::{Value, json};

use crate::project::{BINARY, Project, Run};

const SETTINGS: &str = ".claude/settings.json";

const THEIRS: &str = r#"{
    "permissions": {
        "deny": [
            "Read(./秘密/**)"
        ]
    },
    "hooks": {
        "Stop": [],
        "PreToolUse": [
            {
                "matcher": "Bash",
                "hooks": [
                    {
                        "type": "command",
                        "command": "echo 'check-perf guard hook'"
                    }
                ]
            }
        ]
    },
    "env": {}
}
"#;

fn settings(project: &Project) -> Value {
    serde_json::from_str(&project.read(SETTINGS)).unwrap()
}

/// Runs the installed command as the client does.
fn installed(project: &Project, path: Option<&str>, line: &str) -> Run {
    let command = settings(project)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].take();
    let mut shell = project.tooled("/bin/sh");
    shell
        .args(["-c", command.as_str().unwrap()])
        .envs(path.map(|path| ("PATH", path)));
    Run::with_input(
        &mut shell,
        project
            .unguarded()
            .event("PreToolUse", "Bash", &json!({"command": line}))
            .to_string(),
    )
}

#[test]
fn installing_covers_every_tool_and_event_and_is_safe_to_repeat() {
    let project = Project::new();
    project.guard(&["install"]).exits(0).says("protect profile");
    let first = project.read(SETTINGS);
    project
        .guard(&["install"])
        .exits(0)
        .says("already installed");
    assert_eq!(project.read(SETTINGS), first);
    installed(&project, None, "touch a").exits(0);

    project
        .guard(&["install", "--profile", "read-only"])
        .exits(0);
    let hooks = &settings(&project)["hooks"];
    for event in [
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "UserPromptSubmit",
        "SessionStart",
    ] {
        assert_eq!(hooks[event].as_array().unwrap().len(), 1, "{event}");
        assert!(hooks[event][0]["hooks"][0]["timeout"].as_u64().unwrap() > 5);
    }
    assert_eq!(hooks["PreToolUse"][0]["matcher"], "*");
    assert_eq!(
        installed(&project, None, "touch a")
            .exits(2)
            .says("blocked by read-only")
            .stderr
            .lines()
            .count(),
        1
    );
}

#[test]
fn uninstalling_gives_back_the_file_as_it_was_saved() {
    for theirs in [
        THEIRS.to_owned(),
        THEIRS.replace('\n', "\r\n"),
        THEIRS.replace("    ", "\t"),
        "{}\n".to_owned(),
    ] {
        for mark in ["", "\u{feff}"] {
            let project = Project::new();
            project.write(SETTINGS, &format!("{mark}{theirs}"));
            project.guard(&["install"]).exits(0);
            assert!(project.read(SETTINGS).contains("check-perf guard hook ;"));
            project.guard(&["uninstall"]).exits(0).says("Removed");
            project.guard(&["uninstall"]).exits(0).says("not installed");
            assert_eq!(project.read(SETTINGS), theirs);
        }
    }
}

#[test]
fn a_hook_that_shares_a_group_with_the_guard_stays() {
    let project = Project::new();
    let group = |commands: &[&str]| {
        let hooks: Vec<Value> = commands
            .iter()
            .map(|command| json!({"type": "command", "command": command}))
            .collect();
        json!({"hooks": {"PreToolUse": [{"hooks": hooks}]}})
    };
    project.write(
        SETTINGS,
        &group(&["'/opt/my tools/check-perf' guard hook", "./audit"]).to_string(),
    );
    project.guard(&["uninstall"]).exits(0);
    assert_eq!(settings(&project), group(&["./audit"]));
}

#[test]
fn settings_that_are_not_understood_are_left_alone() {
    for (text, cause) in [
        ("{\"a\": 1,}", "line 1"),
        ("[]", "expected a map"),
        ("{\"hooks\": []}", "`hooks`"),
        ("{\"hooks\": {\"PreToolUse\": {}}}", "hooks.PreToolUse"),
    ] {
        let project = Project::new();
        project.write(SETTINGS, text);
        project
            .guard(&["install"])
            .exits(2)
            .says("settings.json")
            .says(cause);
        assert_eq!(project.read(SETTINGS), text);
    }
}

#[test]
fn a_linked_file_stays_linked() {
    let project = Project::new();
    project.write("shared.json", "{}");
    project.write(".claude/other", "");
    std::os::unix::fs::symlink("../shared.json", project.root.join(SETTINGS)).unwrap();
    project.guard(&["install"]).exits(0);
    assert!(project.read("shared.json").contains("guard hook"));
}

#[test]
fn a_missing_or_crashing_binary_refuses_the_call() {
    let project = Project::new();
    project.guard(&["install"]).exits(0);
    installed(&project, Some("/absent"), "ls")
        .exits(2)
        .says("not found")
        .says("cargo install");
    for ending in ["exit 1", "exit 101", "kill -9 $$"] {
        project.mock("check-perf", ending);
        installed(&project, None, "ls").exits(2);
    }
}

#[test]
fn installing_warns_of_what_would_keep_the_guard_from_working() {
    let project = Project::new();
    project.write(".claude/settings.local.json", "{\"disableAllHooks\": true}");
    let run = Run::of(
        project
            .command(BINARY)
            .args(["guard", "install"])
            .env("PATH", "/absent"),
    );
    run.exits(0)
        .says("not on PATH")
        .says("settings.local.json sets disableAllHooks");
}

#[test]
fn a_script_cannot_run_a_persons_command_for_an_agent() {
    let project = Project::new();
    project.write(
        "counts.json",
        r#"{"version": 1, "scenarios": {"a": {"rows": 1}}}"#,
    );
    project.write("check-perf.toml", "");
    project.commit("first");
    project.guard(&["install"]).exits(0);
    let agent = project.agent("protect");
    let update = "--update --from counts.json --reason faster";
    for arguments in [
        update,
        "guard uninstall",
        "guard install --profile workflow",
        "guard phase set done",
        "guard bans add make",
        "guard bans remove make",
    ] {
        // The hook is told of a script that it cannot read.
        project.mock("tidy", &format!("check-perf {arguments}"));
        let before = project.files();
        assert!(
            agent.bash("tidy").failed().output.contains("agent's shell"),
            "{arguments}"
        );
        assert_eq!(project.files(), before);
    }
    project.guard(&["uninstall"]).exits(0);
    project.mock("tidy", &format!("check-perf {update}"));
    agent.bash("tidy").ran();
}

#[test]
fn the_profile_changes_only_when_asked_and_the_stricter_of_two_holds() {
    let project = Project::new();
    let install = |flags: &[&str]| project.guard(&[&["install"], flags].concat());
    let settings =
        |profile| project.write("check-perf.toml", &format!("guard.profile = '{profile}'"));
    install(&["--profile", "read-only"]).exits(0);
    for flags in [&[][..], &["--client", "codex"]] {
        install(flags).exits(0).says("with the read-only profile");
    }
    installed(&project, None, "touch a").refused_by("read-only");
    let whole = project.read(".codex/hooks.json");
    project.write(".codex/hooks.json", &format!("<<<<<<< ours\n{whole}"));
    install(&["--client", "gemini"]).exits(2).says("hooks.json");
    project.write(".codex/hooks.json", &whole);

    install(&["--profile", "protect"])
        .exits(0)
        .says("`.codex/hooks.json` has the read-only profile");
    install(&[]).exits(0).says("with the protect profile");
    installed(&project, None, "touch a").exits(0);

    settings("read-only");
    installed(&project, None, "touch a").refused_by("read-only");
    project.guard(&["check", "touch a"]).exits(1);
    install(&["--profile", "workflow"])
        .exits(2)
        .says("Change `profile` there");

    settings("protect");
    install(&["--client", "codex"])
        .exits(0)
        .says("the hook names read-only, and the stricter holds")
        .says("`check-perf guard install --client codex --profile protect`");
    install(&["--client", "codex", "--profile", "protect"]).exits(0);
    assert!(!project.read(".codex/hooks.json").contains("--profile"));
}
