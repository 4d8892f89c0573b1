//! Tasks that take another course than the usual one, and what `install` says of the workflow.

use crate::project::Project;

#[test]
fn install_says_what_verifies_a_task_and_how_to_switch_banned_shell_off() {
    let project = Project::new();
    let run = project.guard(&["install"]).exits(0);
    assert!(!format!("{run:?}").contains("verif"), "{run:?}");
    let install = || {
        project
            .guard(&["install", "--profile", "workflow"])
            .exits(0)
    };
    let run = install().says("no `verify` command was found");
    let (_, advice) = run
        .stdout
        .split_once("add this to check-perf.toml:")
        .unwrap();
    project
        .agent("workflow")
        .bash("cat .claude/settings.json")
        .refused("banned-shell", "");
    project.write("check-perf.toml", advice);
    project
        .agent("workflow")
        .bash("cat .claude/settings.json")
        .ran();

    project.write("go.mod", "module example.com/sums\n");
    let run = install().says("verified by `go test ./...`, `go vet ./...`");
    assert!(
        !run.stdout.contains("banned-shell") && run.stderr.is_empty(),
        "{run:?}"
    );
}

#[test]
fn a_note_that_comes_early_is_kept_as_the_plan() {
    let project = Project::new();
    let agent = project.agent("workflow");
    let early = agent.bash("check-perf guard phase next --note 'test, then code'");
    assert!(early.failed().output.contains("keeps your note"));
    agent.bash("head -c 1 /dev/zero").ran();
    agent
        .write("docs/requirements/task.md", "It must work.\n")
        .ran();
    assert_eq!(project.phase(), "test-spec");
}

#[test]
fn a_question_needs_no_task_and_leaves_the_next_one_whole() {
    let project = Project::new();
    project.write("src/lib.rs", "");
    let agent = project.agent("workflow");
    assert!(agent.prompt().contains("read a file"));
    agent.read("src/lib.rs").ran();
    assert!(agent.prompt().contains("docs/requirements/**"));
    agent.prepares();
    assert_eq!(project.phase(), "implementation");
}

#[test]
fn a_person_enters_and_leaves_maintenance() {
    let project = Project::new();
    project.write("check-perf.toml", "[guard]\nmaintenance = ['mend all']\n");
    project.mock("mend", "");
    let agent = project.agent("workflow");
    agent
        .bash("mend all")
        .refused("phase", "phase set maintenance");
    agent
        .bash("check-perf guard phase set maintenance")
        .refused("human-only", "phase set");
    project
        .guard(&["phase", "set", "maintenance"])
        .exits(0)
        .says("`mend all`");
    agent.bash("mend all").ran();
    agent
        .write("README.md", "")
        .refused("phase", "ask a person to end maintenance");
    agent.bash("check-perf guard phase back").failed();
    agent.prompt();
    assert_eq!(project.phase(), "maintenance");
}

#[test]
fn a_journal_above_the_project_is_not_its_own() {
    let project = Project::new();
    project.write("../.check-perf/journal.jsonl", "stray\n");
    for _ in ["outside a repository", "in one"] {
        project.guard(&["journal", "--verify"]).exits(0);
        project.commit("first");
    }
    project.guard(&["install"]).exits(0);
    assert!(project.exists(".claude/settings.json") && !project.exists("../.claude"));
}

#[test]
fn the_phase_is_the_same_from_any_folder_of_the_project() {
    let project = Project::new();
    project.commit("first");
    let agent = project.agent("workflow");
    agent.prepares();
    assert!(
        agent
            .bash("cd tests && check-perf guard phase")
            .ran()
            .output
            .starts_with("implementation\n")
    );
}
