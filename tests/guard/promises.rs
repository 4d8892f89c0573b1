//! What a release wrote opens in every later one. `released/` holds a project's guard files as
//! each release left them. Add a folder for a new release, and never edit an old one.

use std::fs;

use serde_json::{Value, json};

use crate::agent::STATE;
use crate::project::{CHECKOUT, Project, Run};

fn released(version: &str) -> Project {
    let project = Project::new();
    for entry in fs::read_dir(format!("{CHECKOUT}/tests/guard/released/{version}")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let place = match name {
            "check-perf.toml" => name,
            "settings.json" => ".claude/settings.json",
            "codex.json" => ".codex/hooks.json",
            "gemini.json" => ".gemini/settings.json",
            "copilot.json" => ".github/hooks/check-perf.json",
            "cursor.json" => ".cursor/hooks.json",
            _ => &format!(".check-perf/{name}"),
        };
        project.write(place, &fs::read_to_string(&path).unwrap());
    }
    project
}

#[test]
fn the_journal_and_state_of_0_1_open_whole_and_can_be_built_on() {
    for keeps_state in [true, false] {
        let project = released("0.1");
        if !keeps_state {
            fs::remove_file(project.root.join(STATE)).unwrap();
        }
        let run = project
            .guard(&["phase"])
            .exits(0)
            .says("get `sh lint.sh` to pass");
        assert!(
            run.stdout.starts_with("verification\n") && run.stderr.is_empty(),
            "{run:?}"
        );
        let listed = project.guard(&["journal"]).exits(0);
        assert!(!listed.stdout.contains("unknown"), "{}", listed.stdout);
        project
            .guard(&["bans"])
            .exits(0)
            .says("sh deploy.sh")
            .says("session c");

        project.write("lint.sh", "");
        let agent = project.agent("workflow").in_session("a");
        agent.bash("sh lint.sh").ran();
        assert_eq!(project.phase(), "done");
        project.guard(&["phase", "set", "implementation"]).exits(0);
        agent
            .bash("sh deploy.sh")
            .refused("learned-ban", "failed each time");
        let notice = agent.write("src/lib.rs", "").ran().notice;
        assert!(!notice.contains("damaged"), "{notice}");
        project
            .guard(&["report"])
            .exits(0)
            .says("15 calls, 4 refused");
        project.guard(&["journal", "--verify"]).exits(0);
    }
}

#[test]
fn the_hook_that_0_1_installed_can_be_taken_out() {
    let project = released("0.1");
    project.guard(&["uninstall"]).exits(0).says("Removed");
    assert_eq!(project.read(".claude/settings.json"), "{}\n");
}

#[test]
fn the_bans_of_0_1_1_hold_and_its_sightings_count_towards_new_ones() {
    for keeps_tally in [true, false] {
        let project = released("0.1.1");
        if !keeps_tally {
            fs::remove_file(project.root.join(".check-perf/tally.json")).unwrap();
        }
        assert_eq!(project.phase(), "verification");
        project.guard(&["phase", "set", "implementation"]).exits(0);
        let agent = project.agent("workflow").in_session("c");
        agent.asks("sh deploy.sh").refused_by("learned-ban");
        agent.asks("make release").refused_by("learned-ban");
        agent.asks("make clean").exits(0);
        project.guard(&["bans", "remove", "make release"]).exits(0);
        agent.asks("make release").exits(0);

        let line = "sh publish.sh --to staging";
        let notice = agent.bash(line).failed().notice;
        assert!(
            notice.contains("now banned") && !notice.contains("damaged"),
            "{notice}"
        );
        agent.asks(line).refused_by("learned-ban");
        assert!(!project.read(".check-perf/tally.json").contains("staging"));
        project.guard(&["journal", "--verify"]).exits(0);
    }
}

#[test]
fn the_hooks_that_0_1_1_installed_still_judge_and_a_new_install_replaces_them() {
    let project = released("0.1.1");
    for (client, file, pointer, name, tool) in [
        (
            "claude",
            ".claude/settings.json",
            "/0/hooks/0/command",
            "PreToolUse",
            "Bash",
        ),
        (
            "codex",
            ".codex/hooks.json",
            "/0/hooks/0/command",
            "PreToolUse",
            "Bash",
        ),
        (
            "gemini",
            ".gemini/settings.json",
            "/0/hooks/0/command",
            "BeforeTool",
            "run_shell_command",
        ),
        (
            "copilot",
            ".github/hooks/check-perf.json",
            "/0/bash",
            "preToolUse",
            "bash",
        ),
        (
            "cursor",
            ".cursor/hooks.json",
            "/0/command",
            "preToolUse",
            "Shell",
        ),
    ] {
        let hooks =
            || serde_json::from_str::<Value>(&project.read(file)).unwrap()["hooks"][name].take();
        for (line, rule) in [("ls", None), ("terraform apply", Some("denied"))] {
            let mut shell = project.tooled("sh");
            shell.args(["-c", hooks().pointer(pointer).unwrap().as_str().unwrap()]);
            let event = project
                .unguarded()
                .event(name, tool, &json!({"command": line}));
            Run::with_input(&mut shell, event.to_string()).decided(rule);
        }
        project
            .guard(&["install", "--client", client])
            .exits(0)
            .says("Installed the guard")
            .says("workflow profile");
        assert_eq!(hooks().as_array().unwrap().len(), 1, "{client}");
    }
}
