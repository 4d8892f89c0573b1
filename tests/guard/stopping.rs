//! `check_on_stop`: the gate at the end of a turn.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::agent::Agent;
use crate::project::{BINARY, Project, Run};

/// Reports the number in `rows`, and notes each of its runs outside the project.
const SUITE: &str = r#"echo >> "$RUNS"
[ ! -e hangs ] || { echo $$ > "$RUNS.pid"; exec sleep 600; }
[ ! -e "$RUNS.waits" ] || {
    echo $$ > "$RUNS.pid"; rm "$RUNS.waits"
    for _ in $(seq 300); do [ -e "$RUNS.goes" ] || sleep 0.1; done
}
[ ! -e slow ] || { rm slow; sleep 6; }
[ ! -e edits ] || { rm edits; later='echo 9 > rows'; }
rows=$(cat rows) || exit 3
eval "$later"
echo "{\"version\": 1, \"scenarios\": {\"draw\": {\"rows\": $rows}}}"
"#;

/// A project whose accepted count is 1.
pub fn gated(guard: &str) -> Project {
    let project = Project::new();
    let runs = project.root.with_file_name("runs");
    project.write("suite.sh", &format!("RUNS={runs:?}\n{SUITE}"));
    project.write("rows", "1");
    project.write(
        "check-perf.toml",
        &format!("[[suite]]\ncommand = ['sh', 'suite.sh']\n[guard]\n{guard}\n"),
    );
    project
        .check_perf(&["--update", "--reason", "first"])
        .exits(0);
    project
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Silent,
    SentBack(String),
    PersonTold(String),
}

impl Agent<'_> {
    /// What comes of the end of a turn, and whether the suite ran for it.
    pub fn stops(&self, was_sent_back: bool) -> (Ending, bool) {
        self.stops_in("", was_sent_back)
    }

    pub fn stops_in(&self, folder: &str, was_sent_back: bool) -> (Ending, bool) {
        let before = self.project.read("../runs");
        let run = self.send(&json!({
            "hook_event_name": "Stop", "session_id": self.session,
            "cwd": self.project.root.join(folder), "stop_hook_active": was_sent_back,
        }));
        let run = run.exits(0);
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let ending = match (!run.stdout.is_empty()).then(|| run.json()) {
            None => Ending::Silent,
            Some(reply) if reply["decision"] == "block" => Ending::SentBack(text(&reply["reason"])),
            Some(reply) => Ending::PersonTold(text(&reply["systemMessage"])),
        };
        (ending, self.project.read("../runs") != before)
    }
}

impl Ending {
    #[track_caller]
    pub fn sent_back(&self, part: &str) {
        let is_so = matches!(self, Self::SentBack(text) if text.contains(part));
        assert!(is_so, "{self:?}");
    }

    #[track_caller]
    pub fn told(&self, part: &str) {
        let is_so = matches!(self, Self::PersonTold(text) if text.contains(part));
        assert!(is_so, "{self:?}");
    }
}

const FINDING: &str = "regression: draw: rows: baseline 1, measured 2";

#[test]
fn nothing_runs_without_the_setting_or_for_an_agent_that_only_reads() {
    for (settings, profile) in [("", "protect"), ("check_on_stop = true", "read-only")] {
        let project = gated(settings);
        project.write("rows", "2");
        assert_eq!(project.agent(profile).stops(false), (Ending::Silent, false));
    }
}

#[test]
fn on_red_the_agent_is_sent_back_once_and_then_the_person_is_told() {
    let project = gated("check_on_stop = true");
    let agent = project.agent("workflow");
    assert_eq!(agent.stops(false), (Ending::Silent, true));
    project.write("rows", "2");
    agent.stops(false).0.sent_back(FINDING);
    project.write("notes", "An attempt that does not help.");
    agent.stops(true).0.told(FINDING);

    // A later turn that changes nothing is not sent back, but another session's is.
    agent.stops(false).0.told(FINDING);
    let (ending, ran) = agent.in_session("second").stops(false);
    ending.sent_back("check-perf propose");
    assert!(!ran);
    project.write("notes", "More work.");
    agent.stops(false).0.sent_back(FINDING);
    project.write("rows", "1");
    assert_eq!(agent.stops(true), (Ending::Silent, true));
    project
        .guard(&["journal"])
        .says("sent back   the gate was red")
        .says("stopped     the gate passed");
}

#[test]
fn a_verdict_stands_until_any_file_changes_with_or_without_git() {
    for has_git in [false, true] {
        let project = gated("check_on_stop = true");
        project.write(".gitignore", "ignored\n");
        if has_git {
            project.commit("first");
        }
        let agent = project.agent("protect");
        for file in ["rows", "untracked", "ignored", ".check-perf/verdict.json"] {
            project.write(file, "1\n");
            assert_eq!(agent.stops(false), (Ending::Silent, true), "{file}");
            agent.bash("git status; ls").ran();
            assert_eq!(agent.stops(false), (Ending::Silent, false), "{file}");
        }
        let edited = project.read(".perf-baseline.json").replace("1\n", "0\n");
        project.write(".perf-baseline.json", &edited);
        agent.stops(false).0.sent_back("unreviewed");
    }
}

#[test]
fn a_verdict_does_not_outlast_the_compiler_or_cargos_settings_outside_the_project() {
    let project = gated("check_on_stop = true");
    let agent = project.agent("protect");
    project.mock("rustc", "echo one");
    assert_eq!(agent.stops(false), (Ending::Silent, true));
    assert_eq!(agent.stops(false), (Ending::Silent, false));
    project.mock("rustc", "echo two");
    assert_eq!(agent.stops(false), (Ending::Silent, true));
    project.write("../.cargo/config.toml", "");
    assert_eq!(agent.stops(false), (Ending::Silent, true));
}

#[test]
fn an_edit_during_the_check_is_not_taken_for_checked() {
    let project = gated("check_on_stop = true");
    project.write("edits", "");
    let agent = project.agent("protect");
    assert_eq!(agent.stops(false), (Ending::Silent, true));
    agent.stops(false).0.sent_back("measured 9");
}

#[test]
fn a_waiting_proposal_lets_the_agent_stop_and_a_stale_one_does_not() {
    let project = gated("check_on_stop = true");
    let agent = project.agent("protect");
    project.write("rows", "2");
    agent.stops(false).0.sent_back(FINDING);
    agent.bash("check-perf propose --reason 'a header'").ran();
    let (ending, _) = agent.in_session("second").stops(false);
    ending.told("`a header`. To accept it, run `check-perf accept`");

    project.write("rows", "3");
    agent.stops(false).0.sent_back("The proposal is stale");
    project.write("rows", "2");
    project.check_perf(&["accept"]).exits(0);
    assert_eq!(agent.stops(false), (Ending::Silent, true));
}

#[test]
fn a_gate_that_could_not_run_is_reported_as_that_and_is_tried_again() {
    let project = gated("check_on_stop = true");
    std::fs::remove_file(project.root.join("rows")).unwrap();
    let agent = project.agent("protect");
    let (ending, _) = agent.stops(false);
    ending.sent_back("could not run");
    ending.sent_back("exited 3");
    let (ending, ran) = agent.stops(false);
    ending.told("could not run");
    assert!(ran);
}

#[test]
fn the_gate_has_a_time_out_of_its_own_which_ends_its_suites() {
    let project = gated("check_on_stop = true");
    project.write("slow", "");
    let agent = project.agent("protect");
    assert_eq!(agent.stops(false), (Ending::Silent, true));

    let settings = project.read("check-perf.toml") + "stop_timeout = 2\n";
    project.write("check-perf.toml", &settings);
    project.write("hangs", "");
    agent.stops(false).0.told("it took longer than 2 s");
    assert!(has_suite_ended(&project));
}

/// Whether the suite that hung is gone.
fn has_suite_ended(project: &Project) -> bool {
    let pid = project.read("../runs.pid");
    let mut ps = project.command("ps");
    let state = Run::of(ps.args(["-o", "stat=", "-p", pid.trim()]));
    state.stdout.is_empty() || state.stdout.contains('Z')
}

/// Whether `condition` comes to hold within ten seconds.
fn soon(condition: impl Fn() -> bool) -> bool {
    (0..500).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        condition()
    })
}

/// Starts a hook at the end of a turn, and returns once its suite waits.
fn waiting_hook(agent: Agent<'_>) -> Child {
    agent.project.write("../runs.waits", "");
    let mut hook = agent.hook();
    let started = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let mut hook = started.unwrap();
    let event = json!({"hook_event_name": "Stop", "session_id": agent.session});
    write!(hook.stdin.take().unwrap(), "{event}").unwrap();
    assert!(soon(|| !agent.project.exists("../runs.waits")));
    hook
}

#[cfg(target_os = "linux")]
#[test]
fn the_gate_ends_when_the_hook_is_killed() {
    let project = gated("check_on_stop = true");
    let mut hook = waiting_hook(project.agent("protect"));
    hook.kill().unwrap();
    hook.wait().unwrap();
    assert!(soon(|| has_suite_ended(&project)));
}

#[test]
fn of_two_hooks_at_one_stop_only_one_runs_the_gate() {
    let project = gated("check_on_stop = true");
    project.write("rows", "2");
    let agent = project.agent("protect");
    let first = waiting_hook(agent);
    assert_eq!(agent.stops(false), (Ending::Silent, false));
    project.write("../runs.goes", "");
    let reply = first.wait_with_output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&reply).contains(FINDING));
}

#[test]
fn a_time_out_does_not_use_up_the_sending_back() {
    let project = gated("check_on_stop = true\nstop_timeout = 3");
    project.write("rows", "2");
    project.write("../runs.waits", "");
    let agent = project.agent("protect");
    agent.stops(false).0.told("it took longer");
    agent.stops(false).0.sent_back(FINDING);
}

#[test]
fn with_settings_that_do_not_load_the_person_is_told_that_nothing_was_checked() {
    let project = gated("check_on_stop = true");
    project.write("check-perf.toml", "[guard]\ncheck_on_stop = 'yes'");
    let (ending, _) = project.agent("protect").stops(false);
    ending.told("counts were not checked");
    ending.told("check-perf.toml");
}

#[test]
fn an_agent_in_a_worktree_is_held_to_that_worktree_s_counts() {
    let project = gated("check_on_stop = true");
    project.commit("first");
    let agent = project.agent("protect");
    for tree in [".claude/worktrees/topic", "../beside"] {
        project.git(&["worktree", "add", "-q", tree]);
        project.write(&format!("{tree}/rows"), "2");
        agent.stops_in(tree, false).0.sent_back(FINDING);
    }
    assert_eq!(agent.stops(false).0, Ending::Silent);
    agent
        .bash("cd ../beside && check-perf propose --reason 'a header'")
        .ran();
    let (ending, _) = agent.stops_in("../beside", false);
    ending.told("/beside && check-perf accept`");
}

#[test]
fn install_switches_the_check_on_and_an_install_without_it_is_pointed_out() {
    const SETTINGS: &str = ".claude/settings.json";
    let project = gated("");
    project.guard(&["install"]).says("check_on_stop = true");
    project.write("rows", "2");

    let mut installed: Value = serde_json::from_str(&project.read(SETTINGS)).unwrap();
    let hook = &installed["hooks"]["Stop"][0]["hooks"][0];
    assert!(hook["timeout"].as_u64().unwrap() > 3600);
    let mut shell = project.tooled("sh");
    shell.args(["-c", hook["command"].as_str().unwrap()]);
    Run::with_input(&mut shell, json!({"hook_event_name": "Stop"}).to_string()).says(FINDING);

    let start = json!({"hook_event_name": "SessionStart"});
    assert_eq!(project.agent("protect").tells(&start), "");
    installed["hooks"].as_object_mut().unwrap().remove("Stop");
    project.write(SETTINGS, &installed.to_string());
    let notice = project.agent("protect").tells(&start);
    assert!(notice.contains("guard install` again"), "{notice}");
}

#[test]
fn the_other_clients_send_their_agents_back_too() {
    let project = gated("check_on_stop = true");
    project.write("rows", "2");
    for (client, name, field) in [
        ("codex", "Stop", "reason"),
        ("gemini", "AfterAgent", "reason"),
        ("copilot", "agentStop", "reason"),
        ("cursor", "stop", "followup_message"),
    ] {
        let event = json!({
            "hook_event_name": name, "session_id": client, "cwd": project.root, "status": "completed",
        });
        let mut hook = project.tooled(BINARY);
        hook.args(["guard", "hook", "--client", client]);
        let reply = Run::with_input(&mut hook, event.to_string())
            .exits(0)
            .json();
        assert!(reply[field].as_str().unwrap().contains(FINDING), "{reply}");
    }
}
