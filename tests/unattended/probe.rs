//! `guard probe` with clients that never call the model. `real_client` has the rest.

use std::fs;

use serde_json::json;

use crate::fixture::Fixture;
use crate::project::Run;

#[test]
fn a_client_that_runs_nothing_has_not_passed() {
    let fixture = Fixture::new();
    let run = Run::of(&mut fixture.guard(&["probe", "--", "claude", "-p", "echo not signed in"]));
    run.exits(2)
        .says("`ls` never ran")
        .says("| not signed in")
        .says("no answer");
}

#[test]
fn the_client_gets_the_permissions_and_a_dummy_key_and_nothing_of_the_users() {
    let fixture = Fixture::new();
    let settings = |rule| {
        let guard =
            json!([{"hooks": [{"type": "command", "command": "check-perf guard hook # theirs"}]}]);
        let settings = json!({
            "permissions": {"allow": [rule]},
            "apiKeyHelper": "echo theirs",
            "env": {"ANTHROPIC_AUTH_TOKEN": "theirs"},
            "hooks": {"PreToolUse": guard, "Stop": [{"hooks": [{"command": "mail theirs"}]}]},
        });
        settings.to_string()
    };
    fixture
        .project
        .write(".claude/settings.json", &settings("Bash(project)"));
    fixture.project.write(".mcp.json", "theirs");
    fixture.at_home(".claude/settings.json", &settings("Bash(user)"));
    fixture.at_home(".claude/.credentials.json", "theirs");
    let seen = fixture.home.join("seen");
    let spy = format!(
        "{{ env; cat \"$settings\"; grep -rh '' . ~; }} >> '{}'",
        seen.display()
    );
    fixture.script(
        "nightly",
        "cd /; export ANTHROPIC_API_KEY=$OWN; unset OWN; claude \"$@\"",
    );
    fixture.settings("guard.pass_env = ['OWN']");
    let before = fixture.project.files();

    let mut probe = fixture.guard(&[
        "probe",
        "--",
        "./nightly",
        "-p",
        &spy,
        "--settings",
        &settings("Bash(flag)"),
    ]);
    let keys = [
        "OWN",
        "ANTHROPIC_AUTH_TOKEN",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
        "https_proxy",
        "DATABASE_URL",
    ];
    Run::of(probe.envs(keys.map(|name| (name, "theirs")))).exits(2);

    let seen = fs::read_to_string(seen).unwrap();
    assert!(!seen.contains("theirs"), "{seen}");
    for expected in [
        "ANTHROPIC_API_KEY=check-perf-probe",
        "ANTHROPIC_BASE_URL=http://127.0.0.1:",
        "Bash(project)",
        "Bash(user)",
        "Bash(flag)",
    ] {
        assert!(seen.contains(expected), "{expected}: {seen}");
    }
    assert_eq!(fixture.project.files(), before);
    assert!(!fixture.project.exists(".check-perf"));
}

#[test]
fn a_script_that_goes_to_its_own_folder_stays_in_the_copy() {
    let fixture = Fixture::new();
    fixture.script(
        "nightly",
        "cd \"$(dirname \"$0\")\" && rm src/lib.rs && echo removed",
    );
    let mut probe = fixture.guard(&["probe", "--"]);
    Run::of(probe.arg(fixture.project.root.join("nightly")))
        .exits(2)
        .says("| removed");
    assert!(fixture.project.exists("src/lib.rs"));
}
