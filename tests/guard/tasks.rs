//! Whole tasks under the workflow's defaults, with the real tools and no settings.

use crate::project::{self, Project};

const COMMIT: &str = "git add -A && git commit -m 'Add double'";

#[test]
#[ignore = "needs clippy"]
fn the_defaults_take_a_plain_rust_crate_from_intake_to_done() {
    let project = Project::new();
    let name = project::package_name();
    project.write(
        "Cargo.toml",
        &format!("[package]\nname = \"{name}\"\nedition = \"2024\"\n"),
    );
    project.write("src/lib.rs", "//! Sums.\n");
    project.commit("first");
    let agent = project.agent("workflow");

    agent
        .write("src/lib.rs", "")
        .refused("phase", "read a file");
    agent.read("src/lib.rs").ran();
    agent
        .write("docs/requirements/double.md", "Double a number.\n")
        .ran();
    agent.bash("check-perf guard phase next").failed();
    agent
        .bash("check-perf guard phase next --note 'one function'")
        .ran();
    let test = "\n#[test]\nfn doubles() {\n    assert_eq!(double(2), 4);\n}\n";
    let code = "Sums.\npub fn double(n: u8) -> u8 {\n    if n == n { n * 2 } else { 0 }\n}\n";
    agent
        .edit("src/lib.rs", "Sums.\n", &format!("{code}{test}"))
        .refused("phase", "write a test");
    agent
        .edit("src/lib.rs", "Sums.\n", &format!("Sums.\n{test}"))
        .ran();
    agent.bash("cargo test").failed();
    agent.edit("src/lib.rs", "Sums.\n", code).ran();
    assert!(
        agent
            .bash("cargo test")
            .ran()
            .notice
            .contains("`verification`")
    );
    agent.bash("cargo clippy").failed();
    agent.bash(COMMIT).refused("phase", "`cargo clippy`");
    agent.bash("check-perf guard phase back").ran();
    agent
        .edit("src/lib.rs", "if n == n { n * 2 } else { 0 }", "n * 2")
        .ran();
    agent.bash("cargo fmt && cargo test && cargo clippy").ran();
    assert_eq!(project.phase(), "done");
    agent.bash(COMMIT).ran();
    assert!(agent.prompt().contains("`intake`"));
}

#[test]
#[ignore = "needs pytest and ruff"]
fn the_defaults_take_a_python_project_from_intake_to_done() {
    let project = Project::new();
    project.write(
        "pyproject.toml",
        "[tool.pytest.ini_options]\npythonpath = [\".\"]\n",
    );
    project.write("sums.py", "");
    project.commit("first");
    let agent = project.agent("workflow");

    agent.plans();
    agent.write("sums.py", "").refused("phase", "test_*.py");
    agent
        .write(
            "test_sums.py",
            "from sums import double\n\n\ndef test_doubles() -> None:\n    assert double(2) == 4\n",
        )
        .ran();
    assert!(agent.bash("pytest").failed().output.contains("ImportError"));
    agent
        .write(
            "sums.py",
            "import os\ndef double(n: int) -> int: return n * 2\n",
        )
        .ran();
    agent.bash("pytest").ran();
    assert!(agent.bash("ruff check").failed().output.contains("F401"));
    agent.bash(COMMIT).refused("phase", "`ruff check`");
    agent
        .bash("ruff check --fix")
        .refused("phase", "guard phase back");
    agent.bash("check-perf guard phase back").ran();
    agent.bash("ruff check --fix").ran();
    agent.bash("pytest").ran();
    agent.bash("ruff format .").ran();
    agent.bash("ruff check").ran();
    assert_eq!(
        project.phase(),
        "verification",
        "the formatter changed what pytest had passed"
    );
    agent.bash("pytest").ran();
    assert_eq!(project.phase(), "done");
    agent.bash(COMMIT).ran();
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
