//! VS Code's agent, which runs the hooks of Copilot CLI and Claude Code. Its events here follow its
//! source, since no test can start it.

use serde_json::{Value, json};

use crate::project::{BINARY, Project, Run};
use crate::stopping::gated;

const BASELINE: &str = ".perf-baseline.json";

fn send(project: &Project, hooked: &str, name: &str, more: Value) -> Run {
    let mut event = json!({
        "timestamp": "2026-01-01T00:00:00Z", "hook_event_name": name, "session_id": "s", "cwd": project.root,
    });
    (event.as_object_mut().unwrap()).extend(more.as_object().unwrap().clone());
    let mut hook = project.tooled(BINARY);
    hook.args(["guard", "hook", "--client", hooked])
        .env("COPILOT_HOME", project.root.with_file_name("copilot"));
    Run::with_input(&mut hook, event.to_string())
}

#[test]
fn its_tools_are_judged_through_either_hook() {
    let project = Project::new();
    project.write(BASELINE, "{}");
    for hooked in ["copilot", "claude"] {
        project.guard(&["install", "--client", hooked]).exits(0);
        let ask = |tool: &str, input: Value| {
            send(
                &project,
                hooked,
                "PreToolUse",
                json!({"tool_name": tool, "tool_input": input}),
            )
        };
        for (file, glob, rule) in [
            ("a.json", "a*.json", None),
            (BASELINE, ".perf-*.json", Some("protected-path")),
        ] {
            let replacement = |file| json!({"filePath": file, "oldString": "a", "newString": "b"});
            let patch = format!("*** Begin Patch\n*** Delete File: {file}\n*** End Patch");
            for (tool, input) in [
                (
                    "run_in_terminal",
                    json!({"command": format!("rm {glob}"), "mode": "sync"}),
                ),
                (
                    "send_to_terminal",
                    json!({"id": "1", "command": format!("rm {glob}")}),
                ),
                (
                    "create_and_run_task",
                    json!({"task": {"command": format!("rm {glob}"), "args": ["-f"]}}),
                ),
                ("create_file", json!({"filePath": file, "content": ""})),
                ("replace_string_in_file", replacement(file)),
                (
                    "multi_replace_string_in_file",
                    json!({"replacements": [replacement("b"), replacement(file)]}),
                ),
                (
                    "insert_edit_into_file",
                    json!({"filePath": file, "code": ""}),
                ),
                ("apply_patch", json!({"input": patch})),
            ] {
                ask(tool, input).decided(rule);
            }
        }
        ask("read_file", json!({"filePath": BASELINE})).exits(0);
        for file in [
            ".vscode/settings.json",
            ".github/hooks/own.json",
            "../copilot/hooks/own.json",
        ] {
            ask("create_file", json!({"filePath": file, "content": ""}))
                .refused_by("protected-path");
        }
    }
}

#[test]
fn it_reads_under_workflow_and_only_a_command_that_ended_well_verifies() {
    let project = Project::new();
    project.write(
        "check-perf.toml",
        "[guard]\nprofile = 'workflow'\nverify = ['make']",
    );
    project
        .guard(&["install", "--client", "copilot"])
        .says("copilot-setup-steps.yml");
    let call = |tool: &str, input: Value, response: &str| {
        let event = json!({"tool_name": tool, "tool_input": input, "tool_response": response});
        send(&project, "copilot", "PreToolUse", event.clone()).exits(0);
        send(&project, "copilot", "PostToolUse", event).exits(0)
    };
    let told = call("read_file", json!({"filePath": "check-perf.toml"}), "").json();
    assert!(
        told["hookSpecificOutput"]["additionalContext"]
            .to_string()
            .contains("`requirements`")
    );
    call("grep_search", json!({"query": "a"}), "");
    for (response, phase) in [
        ("error\n\nCommand exited with code 2", "verification"),
        (
            "Note: Command timed out after 5ms. The command may still be running in terminal ID 1.",
            "verification",
        ),
        (
            "Note: The user manually edited the command to `true`",
            "verification",
        ),
        (
            "The user chose to skip the tool call, they want to proceed without running it",
            "verification",
        ),
        ("Command produced no output", "done"),
    ] {
        project.guard(&["phase", "set", "verification"]).exits(0);
        call("run_in_terminal", json!({"command": "make"}), response);
        assert_eq!(project.phase(), phase, "{response}");
    }
}

#[test]
fn it_is_sent_back_in_the_form_that_it_heeds() {
    let project = gated("check_on_stop = true");
    project.write("rows", "2");
    let reply = send(&project, "copilot", "Stop", json!({})).exits(0).json();
    assert_eq!(reply["hookSpecificOutput"]["decision"], "block");
    let reply = send(
        &project,
        "copilot",
        "Stop",
        json!({"stop_hook_active": true}),
    )
    .json();
    assert!(
        reply["systemMessage"]
            .to_string()
            .contains("The gate is red")
    );
}
