//! The installed command, in each shell that a client may hand it to.

use std::process::Command;

use serde_json::{Value, json};

use crate::project::{CHECKOUT, Project, Run};

/// Checks each client's command in the shell that `start` gives, which takes Copilot's from `key`.
fn runs_and_fails_closed(key: &str, start: impl Fn(&Project) -> Command) {
    let copilot = format!("/preToolUse/0/{key}");
    for (client, file, pointer, event, tool) in [
        (
            "claude",
            ".claude/settings.json",
            "/PreToolUse/0/hooks/0/command",
            "PreToolUse",
            "Bash",
        ),
        (
            "codex",
            ".codex/hooks.json",
            "/PreToolUse/0/hooks/0/command",
            "PreToolUse",
            "Bash",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "/BeforeTool/0/hooks/0/command",
            "BeforeTool",
            "run_shell_command",
        ),
        (
            "copilot",
            ".github/hooks/check-perf.json",
            &copilot,
            "preToolUse",
            "bash",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            "/preToolUse/0/command",
            "preToolUse",
            "Shell",
        ),
    ] {
        let project = Project::new();
        project
            .guard(&["install", "--client", client, "--profile", "read-only"])
            .exits(0);
        let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        let run = |pointer: &str, event: Value, path: Option<&str>| {
            let command = settings["hooks"].pointer(pointer).unwrap();
            let mut shell = start(&project);
            shell.arg(command.as_str().unwrap());
            Run::with_input(
                shell.envs(path.map(|path| ("PATH", path))),
                event.to_string(),
            )
        };
        let ask = |line: &str, path| {
            let input = json!({"command": line});
            run(
                pointer,
                project.unguarded().event(event, tool, &input),
                path,
            )
        };
        let stop = || {
            run(
                "/Stop/0/hooks/0/command",
                json!({"hook_event_name": "Stop"}),
                None,
            )
        };

        let passed = ask("ls", None).exits(0);
        assert_eq!(passed.stderr, "");
        assert!(client == "cursor" || passed.stdout.is_empty(), "{passed:?}");
        let refused = ask("touch a", None).refused_by("read-only");
        assert_eq!(refused.stderr.lines().count(), 1, "{refused:?}");
        let missing = ask("ls", Some("/usr/bin:/bin")).exits(2).says("check-perf");
        if client == "copilot" {
            assert_eq!(missing.json()["permissionDecision"], "deny");
        } else if client == "claude" {
            stop().exits(0);
        }
        project.mock("check-perf", "kill -9 $$");
        let crashed = ask("ls", None).exits(2);
        if client == "claude" {
            stop().exits(1);
        } else {
            crashed.says("gave no answer");
        }
    }
}

#[test]
fn the_command_runs_and_fails_closed_in_a_posix_shell() {
    for name in ["/bin/sh", "/bin/bash"] {
        runs_and_fails_closed("bash", |project| {
            let mut shell = project.tooled(name);
            shell.arg("-c");
            shell
        });
    }
}

#[test]
#[ignore = "needs PowerShell, which .ci/install fetches"]
fn the_command_runs_and_fails_closed_in_powershell() {
    let prefix = format!("{CHECKOUT}/target/tools/powershell");
    runs_and_fails_closed("powershell", |project| {
        let mut shell = project.tooled(&format!("{prefix}/bin/pwsh"));
        shell
            .args(["-NoProfile", "-Command"])
            .env("DOTNET_ROOT", format!("{prefix}/lib/dotnet"))
            .env("HOME", project.root.with_file_name("client"))
            .env("POWERSHELL_TELEMETRY_OPTOUT", "1")
            .env("POWERSHELL_UPDATECHECK", "Off");
        shell
    });
}
