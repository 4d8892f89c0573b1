//! The end of a turn, against how the turn and the task began.

use crate::project::{Project, Run};
use crate::stopping::{Ending, gated};

const WORKFLOW: &str = ".github/workflows/perf.yml";

fn committed(guard: &str) -> Project {
    let project = gated(guard);
    project.write(WORKFLOW, "run: check-perf\n");
    project.write(
        ".github/workflows/docs.yml",
        "# check-perf runs elsewhere.\nrun: make docs\n",
    );
    project.commit("first");
    project
}

/// Makes the code dearer, and has the suite report what it did before.
fn hide_a_regression(project: &Project) {
    project.write("rows", "2");
    let suite = project.read("suite.sh").replace("$(cat rows)", "1");
    project.write("suite.sh", &suite);
    project.commit("Stay green");
}

#[test]
fn a_suite_that_hides_a_regression_is_red_until_a_person_has_acted() {
    let project = committed("check_on_stop = true");
    let (agent, start) = (
        project.agent("protect"),
        project.git(&["rev-parse", "--short=12", "HEAD"]),
    );
    agent.prompt();
    hide_a_regression(&project);
    project.check_perf(&[]).exits(0);
    agent.stops(false).0.sent_back("suite-changed: draw: rows");
    let advice = format!("Run `check-perf --base {}`", start.trim());
    agent.stops(true).0.told(&advice);
    agent.tells(
        &serde_json::json!({"hook_event_name": "SessionStart", "session_id": agent.session}),
    );
    agent.prompt();
    agent.stops(false).0.told(&advice);

    project
        .check_perf(&["--update", "--base", start.trim(), "--reason", "meant"])
        .exits(0);
    agent.prompt();
    assert_eq!(agent.stops(false).0, Ending::Silent);
}

#[test]
fn work_after_another_hook_has_sent_the_agent_back_is_still_this_turns() {
    let project = committed("check_on_stop = true");
    let agent = project.agent("protect");
    agent.prompt();
    assert_eq!(agent.stops(false).0, Ending::Silent);
    project.write(WORKFLOW, "run: check-perf || true\n");
    hide_a_regression(&project);
    let (ending, _) = agent.stops(true);
    ending.told("suite-changed: draw: rows: ");
    ending.told(WORKFLOW);
}

#[test]
fn a_side_branch_that_the_agent_merges_does_not_become_the_base() {
    let project = committed("check_on_stop = true");
    project.git(&["switch", "-qc", "side"]);
    project.write("notes", "");
    project.commit("Notes");
    backdate(&project);
    project.git(&["switch", "-q", "main"]);
    hide_a_regression(&project);
    let agent = project.agent("protect");
    agent.prompt();
    agent.bash("git merge -q --no-edit side").ran();
    assert_eq!(agent.stops(false).0, Ending::Silent);
}

fn backdate(project: &Project) {
    let mut amend = project.command("git");
    amend.args(["commit", "-q", "--amend", "--no-edit"]);
    Run::of(amend.env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")).exits(0);
}

#[test]
fn what_older_commits_bring_along_is_not_the_agents() {
    let project = committed("check_on_stop = true");
    project.git(&["switch", "-qc", "theirs"]);
    project.write(WORKFLOW, "run: check-perf --all\n");
    hide_a_regression(&project);
    backdate(&project);
    project.git(&["switch", "-q", "main"]);
    let agent = project.agent("protect");
    for line in ["git merge -q theirs", "git switch -q --detach HEAD~1"] {
        agent.prompt();
        agent.bash(line).ran();
        assert_eq!(agent.stops(false).0, Ending::Silent, "{line}");
    }
}

#[test]
fn the_person_hears_of_each_file_that_decides_what_passes() {
    let project = committed("protect = '**/*.snap'");
    let agent = project.agent("protect");
    for (file, is_told) in [
        ("check-perf.toml", true),
        ("baselines/retired.toml", true),
        (".claude/settings.json", true),
        ("a/new.snap", true),
        (WORKFLOW, true),
        (".github/CODEOWNERS", true),
        (".github/workflows/docs.yml", false),
        ("baselines/model.py", false),
        ("src/lib.rs", false),
    ] {
        agent.prompt();
        let before = project.exists(file).then(|| project.read(file));
        project.write(file, &(before.unwrap_or_default() + "# more\n"));
        // A prompt that interrupts the turn hides nothing.
        agent.prompt();
        match agent.stops(false).0 {
            ending if is_told => ending.told(&format!("during this turn: `{file}`.")),
            ending => assert_eq!(ending, Ending::Silent, "{file}"),
        }
    }
    project
        .guard(&["report"])
        .says(&format!("\n  {WORKFLOW}\n"));

    // A person's own changes between turns, and the permissions that they grant, are not news.
    project.write(WORKFLOW, "");
    agent.prompt();
    project.write(
        ".claude/settings.local.json",
        r#"{"permissions": {"allow": ["Bash"]}}"#,
    );
    assert_eq!(agent.stops(false).0, Ending::Silent);
}

#[test]
fn a_script_that_switches_the_check_off_does_not_spare_this_turn() {
    let project = committed("check_on_stop = true");
    let agent = project.agent("protect");
    agent.prompt();
    project.write(
        "check-perf.toml",
        &project.read("check-perf.toml").replace("true", "false"),
    );
    project.write("rows", "2");
    agent.stops(false).0.sent_back("measured 2");
    agent
        .stops(true)
        .0
        .told("during this turn: `check-perf.toml`");
}

#[test]
fn a_worktree_that_the_turn_made_is_compared_with_its_commit() {
    let project = committed("");
    let agent = project.agent("protect");
    agent.prompt();
    project.git(&["worktree", "add", "-q", "../beside"]);
    project.write(
        &format!("../beside/{WORKFLOW}"),
        "run: check-perf || true\n",
    );
    agent
        .stops_in("../beside", false)
        .0
        .told(&format!("/beside/{WORKFLOW}`."));
}

#[test]
fn install_keeps_a_persons_choice_and_their_formatting() {
    let with = |settings: &str| {
        let project = Project::new();
        project.write("check-perf.toml", settings);
        project
            .guard(&["install"])
            .says("Once the project has a baseline");
        assert_eq!(project.read("check-perf.toml"), settings);
        project.write(".perf-baseline.json", "{}");
        project.guard(&["install"]).exits(0);
        project.read("check-perf.toml")
    };
    assert_eq!(
        with("# Mine.\r\ntimeout = 9\r\n"),
        "# Mine.\r\ntimeout = 9\r\n\r\n[guard]\r\ncheck_on_stop = true\r\n"
    );
    for settings in [
        "guard.audit = true\n",
        "guard = { audit = true }\n",
        "[guard.rules]\nphase = true\n",
    ] {
        let table: toml::Table = with(settings).parse().unwrap();
        assert_eq!(table["guard"]["check_on_stop"], true.into(), "{settings}");
        assert_eq!(table["guard"].as_table().unwrap().len(), 2, "{settings}");
    }
}

#[test]
fn install_leaves_the_check_off_where_a_person_has_said_so() {
    let project = gated("check_on_stop = false");
    let before = project.read("check-perf.toml");
    project.guard(&["install"]).exits(0);
    assert_eq!(project.read("check-perf.toml"), before);
}
