//! The help and the manual say what the commands do.

use crate::project::{CHECKOUT, Project};

#[test]
fn each_command_has_help_with_an_example() {
    let project = Project::new();
    for command in [
        "install", "check", "phase", "report", "journal", "bans", "hook",
    ] {
        project.guard(&["--help"]).exits(0).says(command);
        project
            .guard(&[command, "--help"])
            .exits(0)
            .says("Example")
            .says(&format!("check-perf guard {command}"));
    }
}

#[test]
fn the_settings_in_the_manual_load() {
    let project = Project::new();
    for page in ["guard", "workflows"] {
        let text = std::fs::read_to_string(format!("{CHECKOUT}/docs/{page}.md")).unwrap();
        let examples: Vec<&str> = text
            .split("```toml\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap())
            .collect();
        assert!(!examples.is_empty());
        for example in examples {
            project.write("check-perf.toml", example);
            project.agent("workflow").asks("ls").exits(0);
        }
    }
}

#[test]
fn the_record_in_the_manual_is_sealed() {
    let text = std::fs::read_to_string(format!("{CHECKOUT}/docs/journal.md")).unwrap();
    let project = Project::new();
    project.write(
        crate::agent::JOURNAL,
        text.lines()
            .find(|line| line.starts_with("{\"checksum\""))
            .unwrap(),
    );
    project
        .guard(&["journal", "--verify"])
        .exits(0)
        .says("1 intact record");
}
