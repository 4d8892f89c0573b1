//! What a release wrote opens in every later one. `released/` holds a project's guard files as
//! each release left them. Add a folder for a new release, and never edit an old one.

use std::fs;

use crate::agent::STATE;
use crate::project::{CHECKOUT, Project};

fn released(version: &str) -> Project {
    let project = Project::new();
    for entry in fs::read_dir(format!("{CHECKOUT}/tests/guard/released/{version}")).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_str().unwrap();
        let folder = match name {
            "check-perf.toml" => ".",
            "settings.json" => ".claude",
            _ => ".check-perf",
        };
        project.write(
            &format!("{folder}/{name}"),
            &fs::read_to_string(&path).unwrap(),
        );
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
        project.guard(&["report"]).exits(0).says("edited 3 times");
        project.guard(&["journal", "--verify"]).exits(0);
    }
}

#[test]
fn the_hook_that_0_1_installed_can_be_taken_out() {
    let project = released("0.1");
    project.guard(&["uninstall"]).exits(0).says("Removed");
    assert_eq!(project.read(".claude/settings.json"), "{}\n");
}
