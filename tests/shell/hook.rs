//! The labelled commands of `corpus/`, sent to the real hook.

use crate::corpora::{PROTECT, READ_ONLY, READ_ONLY_UNRUN, assert_verdicts, cases};
use crate::project::{BINARY, Project, Run};
use crate::scratch::{Scratch, refuse};

fn through_the_hook(lines: &str, profile: &str, rule: &str) {
    let (scratch, person) = (Scratch::new(), Project::new());
    assert_verdicts(&cases(lines, rule), |command| {
        let event = serde_json::json!({
            "session_id": "one",
            "cwd": scratch.root,
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": { "command": command },
        });
        let mut hook = person.command(BINARY);
        hook.args(["guard", "hook", "--profile", profile])
            .env_clear();
        hook.envs(scratch.environment())
            .env("CLAUDE_PROJECT_DIR", &scratch.root);
        let run = Run::with_input(&mut hook, event.to_string());
        match run.code {
            Some(0) => Ok(()),
            _ => {
                let message = run.exits(2).says("blocked by ").stderr;
                let (_, rest) = message.split_once("blocked by ").unwrap();
                let (rule, why) = rest.split_once(':').unwrap();
                refuse(rule, why)
            }
        }
    });
}

#[test]
fn the_read_only_profile_agrees_with_each_label() {
    through_the_hook(
        &[READ_ONLY, READ_ONLY_UNRUN].concat(),
        "read-only",
        "read-only",
    );
}

#[test]
fn the_protect_profile_agrees_with_each_label() {
    through_the_hook(PROTECT, "protect", "protected-path");
}
