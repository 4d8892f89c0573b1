//! What an agent types may hold a secret, and no file of local state keeps one.

use std::fs;

use serde_json::json;

use crate::project::Project;

const SECRET: &str = "hunter2xq";

#[track_caller]
fn keeps_no_secret(project: &Project) {
    for file in fs::read_dir(project.root.join(".check-perf")).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        assert!(!text.contains(SECRET), "{}: {text}", path.display());
    }
}

#[test]
fn no_value_in_a_command_reaches_the_disk_whatever_the_verdict() {
    let project = Project::new();
    project.guard(&["phase", "set", "implementation"]).exits(0);
    for line in [
        "TOKEN=@ make",
        "export TOKEN=@; make \"$TOKEN\"",
        "make \"$FROM_OUTSIDE\"",
        "curl -H 'Authorization: Bearer @' example.test",
        "git clone https://me:%@example.test/a",
        "echo KEY=@ > .env",
        "login <<< @",
        "mysql -p@ --@ --password=@",
        "bash -c 'login @' # @",
        "@",
        "check-perf \"`login` @\"",
        "python3 -c 'open(\"check-perf.toml\", \"@\")'",
        "sed '`w @' @",
        "login '@",
    ] {
        let line = match line.contains('%') {
            true => line.replace('%', SECRET),
            false => line.replace('@', SECRET),
        };
        for profile in ["read-only", "workflow"] {
            let agent = project.agent(profile);
            for name in ["PreToolUse", "PostToolUseFailure"] {
                let event = agent.event(name, "Bash", &json!({"command": line}));
                let mut hook = agent.hook();
                crate::project::Run::with_input(
                    hook.env("FROM_OUTSIDE", SECRET),
                    event.to_string(),
                );
            }
        }
    }
    let (agent, url) = (
        project.agent("protect"),
        format!("https://me:{SECRET}@example.test"),
    );
    agent.send(&agent.event("PreToolUse", "Read", &json!({"file_path": url})));
    keeps_no_secret(&project);
    project
        .guard(&["journal"])
        .exits(0)
        .says("refused     Bash curl -H …  [read-only: ")
        .says("failed      Bash git clone …");
}

#[test]
fn a_ban_matches_a_command_that_it_does_not_store() {
    let project = Project::new();
    project.write("check-perf.toml", "guard.rules.learned-ban = true");
    project.mock("deploy", "exit 1");
    project.mock("sudo", "");
    let (agent, line) = (project.agent("protect"), format!("deploy {SECRET}"));
    for session in ["one", "two", "three"] {
        let agent = agent.in_session(session);
        agent.bash(&format!("{line} -v")).failed();
        agent.bash(&format!("sudo {line} -v")).ran();
    }
    project.guard(&["bans", "add", &line]).exits(0);
    for banned in [line.clone(), format!("sudo {line} -v")] {
        agent.asks(&banned).refused_by("learned-ban");
        project.guard(&["check", &banned]).exits(1);
    }
    agent.asks("deploy another1").exits(0);
    keeps_no_secret(&project);

    let listed = project.guard(&["bans"]).exits(0).stdout;
    let (_, id) = listed.split_once("\ndeploy …  (id ").unwrap();
    project.guard(&["bans", "remove", &id[..16]]).exits(0);
    agent.asks(&line).exits(0);
    project.write(".check-perf/key.json", "");
    agent
        .asks("ls")
        .exits(0)
        .says("key.json was lost, and with it the ban on `sudo deploy … -v`");
}

#[test]
fn what_a_failed_gate_printed_is_told_and_not_stored() {
    let project = Project::new();
    project.write("check-perf.toml", "guard.check_on_stop = true");
    project.write("Cargo.toml", &format!("key = {SECRET}"));
    let stop = json!({"hook_event_name": "Stop", "session_id": "s"});
    project.agent("protect").send(&stop).exits(0).says(SECRET);
    assert!(project.exists(".check-perf/verdict.json"));
    keeps_no_secret(&project);
}

#[test]
fn local_state_may_not_be_put_into_git() {
    let project = Project::new();
    project.write("src/lib.rs", "");
    let agent = project.agent("protect");
    for line in [
        "git add -f src/lib.rs .perf-baseline.json",
        "git add -A",
        "git add .",
        "git add -fn .",
        "cd src && git add -f .",
        "git add -f . ':!.check-perf'",
        "git add -f :/src ':!src/old'",
        "git stash -a -- src",
        "git stash push -a src",
        "git update-index --add src/lib.rs",
    ] {
        agent.asks(line).exits(0);
    }
    for line in [
        "git add -f .check-perf",
        "git add --forc .check-perf/journal.jsonl",
        "git stage -f .",
        "git -C src add -Af",
        "cd src && git add -f :/",
        "cd src && git add -f ..",
        "git add -f '*.jsonl'",
        "git add -f .check*",
        "git update-index --add .check-perf/state.json",
        "git add -Af ':!target'",
        "git stash -a -- ':(exclude)src'",
        "git add -f :",
        "cd src && git add -f ':(top)'",
        "cd src && git add -f ':/*'",
        "git add -f \"$(git rev-parse --show-toplevel)\"",
        "git stash --all",
        "git stash push -a",
    ] {
        agent
            .asks(line)
            .refused_by("protected-path")
            .says("into git");
    }
    let powershell =
        |line| agent.send(&agent.event("PreToolUse", "PowerShell", &json!({"command": line})));
    powershell("git add -A").exits(0);
    powershell("echo a; git add -f *").refused_by("protected-path");
}
