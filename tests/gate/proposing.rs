//! `propose` and `accept`: an update in two steps.

use serde_json::json;

use crate::counts::{BASELINE, measurement};
use crate::project::{BINARY, Project, Run};

const PROPOSAL: &str = ".check-perf/proposal.json";

impl Project {
    fn step(&self, command: &[&str], words: &str, variable: &str) -> Run {
        let mut step = self.command(BINARY);
        step.args(command).args(["--from", "-"]).env(variable, "1");
        Run::with_input(&mut step, measurement(words).to_string())
    }

    /// Proposes from an agent's shell.
    pub fn propose(&self, words: &str, flags: &[&str]) -> Run {
        let command = [&["propose", "--reason", "rows are cached"], flags].concat();
        self.untouched_by(|project| project.step(&command, words, "AI_AGENT"))
    }

    fn accept_step(&self, words: &str, flags: &[&str]) -> Run {
        self.step(&[&["accept"], flags].concat(), words, "UNRELATED")
    }

    fn proposal_state(&self, words: &str, flags: &[&str]) -> serde_json::Value {
        let run = self.check(words, &[&["--format", "json"], flags].concat());
        run.exits(1).json()["proposal"].take()
    }
}

#[test]
fn the_gate_stays_red_until_a_person_accepts_and_the_review_names_both() {
    let project = Project::accepted("a.n=1 b.n=1");
    let first = project.reviews();
    project
        .propose("a.n=2 b.n=1", &[])
        .exits(0)
        .says("n  +100%  1 -> 2 (+1)")
        .says("proposed: 1 scenario.");
    for format in ["human", "markdown", "github", "junit"] {
        project
            .check("a.n=2 b.n=1", &["--format", format])
            .exits(1)
            .says("A proposal of these counts waits")
            .says("check-perf accept --from -");
    }
    let state = project.proposal_state("a.n=2 b.n=1", &[]);
    assert_eq!(
        [&state["state"], &state["reason"], &state["covers_findings"]],
        [&json!("waiting"), &json!("rows are cached"), &json!(true)]
    );

    project
        .accept_step("a.n=2 b.n=1", &[])
        .exits(0)
        .says("from an agent\n  | rows are cached\n")
        .says("accepted: 1 scenario");
    project.check("a.n=2 b.n=1", &[]).exits(0);
    let new = project.reviews().into_iter().find(|new| *new != first[0]);
    let review = &project.json(&new.unwrap())["data"];
    assert_eq!(review["reason"], "rows are cached");
    assert_eq!(review["version"], 3);
    assert_eq!(review["proposed_by"]["via"], "agent");
    assert_eq!(review["accepted_by"]["via"], "script");
    project
        .check_perf(&["log"])
        .says("Proposed by test <test@example.com>, from an agent");
    assert!(!project.exists(PROPOSAL));
    project
        .accept_step("a.n=2 b.n=1", &[])
        .exits(2)
        .says("no proposal waits");
}

#[test]
fn a_stale_proposal_accepts_nothing_and_is_kept() {
    let project = Project::accepted("a.n=1 b.n=1");
    project.propose("a.n=2 b.n=1 c.n=1", &[]).exits(0);
    for (words, cause) in [
        ("a.n=3 b.n=1 c.n=1", "was proposed as 2, and is now 3"),
        ("a.n=1 b.n=1 c.n=1", "was proposed as 2, and is now 1"),
        ("a.n=2 a.m=0 b.n=1 c.n=1", "proposed as none, and is now 0"),
        ("a.n=2 b.n=2 c.n=1", "\"b\": it has changed"),
        ("a.n=2 b.n=1", "\"c\": it was proposed, and is no longer"),
    ] {
        project
            .untouched_by(|project| project.accept_step(words, &[]))
            .exits(2)
            .says("the proposal is stale")
            .says(cause);
        assert_eq!(project.proposal_state(words, &[])["state"], "stale");
    }
    project.update("a.n=5 b.n=1", &[]).exits(0);
    project
        .untouched_by(|project| project.accept_step("a.n=2 b.n=1 c.n=1", &[]))
        .exits(2)
        .says("other counts have been accepted since");
    project
        .propose("a.n=2 b.n=1 c.n=1", &[])
        .says("in place of the earlier proposal");
    project.accept_step("a.n=2 b.n=1 c.n=1", &[]).exits(0);
}

#[test]
fn a_proposal_that_is_withdrawn_or_overtaken_is_not_mentioned() {
    let project = Project::accepted("a.n=1");
    project.propose("a.n=2", &[]).exits(0);
    project.propose("a.n=1", &[]).exits(0).says("withdrawn");
    assert!(project.proposal_state("a.n=2", &[]).is_null());

    project.propose("a.n=2", &[]).exits(0);
    project.update("a.n=2", &[]).exits(0);
    assert!(project.proposal_state("a.n=3", &[]).is_null());
    project
        .untouched_by(|project| project.accept_step("a.n=2", &[]))
        .exits(0)
        .says("nothing to accept");
    assert!(!project.exists(PROPOSAL));
}

#[test]
fn both_steps_refuse_what_an_update_refuses() {
    let project = Project::accepted("a.n=1 b.n=1");
    project.propose("a.n=2", &[]).exits(1).says("--retire b");
    project
        .step(&["propose", "--reason", "..."], "a.n=2 b.n=1", "AI_AGENT")
        .exits(2)
        .says("propose needs a reason");
    assert!(!project.exists(PROPOSAL));

    project.propose("a.n=2 b.n=1", &[]).exits(0);
    project
        .untouched_by(|project| project.accept_step("a.n=2", &[]))
        .exits(1)
        .says("orphan-key");
    project
        .untouched_by(|project| project.step(&["accept"], "a.n=2 b.n=1", "CI"))
        .exits(2)
        .says("accept is refused because CI is set");
    assert!(project.exists(PROPOSAL));
}

#[test]
fn accept_runs_the_suite_and_refuses_a_count_that_does_not_repeat() {
    let project = Project::with_suite(r#".scenario("a", |s| s.measure(|| count!("n", 1)))"#);
    project
        .check_perf(&["propose", "--reason", "first"])
        .exits(0);
    // The first run still gives the proposed count.
    project.set_suite(
        r#".scenario("a", |s| {
            let is_first = std::fs::create_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/ran")).is_ok();
            s.measure(|| count!("n", 1 + u64::from(!is_first)));
        })"#,
    );
    project.check_perf(&["accept"]).exits(1).says("unstable");
    assert!(!project.exists(BASELINE));
}

#[test]
fn only_selects_what_is_proposed_and_what_is_accepted() {
    let project = Project::accepted("a.n=1 b.n=1 c.n=1");
    let words = "a.n=2 b.n=2 c.n=2";
    project.propose(words, &["--only", "[ab]"]).exits(0);
    assert_eq!(project.proposal_state(words, &[])["covers_findings"], false);
    project
        .untouched_by(|project| project.accept_step(words, &["--only", "*"]))
        .exits(2)
        .says("\"c\": it has changed");
    project.accept_step(words, &["--only", "a"]).exits(0);
    assert_eq!(
        project.findings(words, &[]),
        "regression b n, regression c n"
    );
    project.accept_step(words, &[]).exits(0).says("(partial)");
    assert_eq!(project.findings(words, &[]), "regression c n");
    assert!(!project.exists(PROPOSAL));
}

#[test]
fn each_baseline_has_a_proposal_of_its_own() {
    let project = Project::accepted("a.n=1");
    let named = ["--baseline", "macos"];
    project.propose("a.n=7", &named).exits(0);
    assert!(project.proposal_state("a.n=7", &[]).is_null());
    project
        .accept_step("a.n=7", &[])
        .exits(2)
        .says("check-perf accept --baseline macos");
    project.propose("a.n=2", &[]).exits(0);
    project.accept_step("a.n=7", &named).exits(0);
    project.accept_step("a.n=2", &[]).exits(0);
    project.check("a.n=7", &named).exits(0);
    project.check("a.n=2", &[]).exits(0);
}

#[test]
fn a_proposal_s_base_restores_the_review_that_a_revert_took() {
    let project = Project::accepted("a.n=1");
    project.commit("first");
    project.update("a.n=2", &[]).exits(0);
    project.commit("second");
    project.git(&["switch", "-qc", "topic"]);
    project.git(&["revert", "--no-edit", "HEAD"]);
    let base = ["--base", "main"];
    project.propose("a.n=1", &base).exits(0);
    assert_eq!(project.proposal_state("a.n=1", &base)["state"], "waiting");
    project
        .accept_step("a.n=1", &[])
        .exits(0)
        .says("Measured with --base main");
    assert_eq!(project.reviews().len(), 3);
    project.check("a.n=1", &base).exits(0);
}

#[test]
fn a_baseline_that_only_needs_repair_is_left_to_an_update() {
    let project = Project::accepted("a.n=1");
    project.replace(BASELINE, "\"n\": 1", "\"n\": 9");
    project
        .propose("a.n=1", &[])
        .exits(2)
        .says("only the files need repair");
}

#[test]
fn a_damaged_proposal_is_named_and_changes_no_verdict() {
    let project = Project::accepted("a.n=1");
    project.propose("a.n=2", &[]).exits(0);
    let whole = project.read(PROPOSAL);
    for (text, cause) in [
        (whole[..40].to_owned(), "cut off"),
        (whole.replace("\"version\": 2", "\"version\": 9"), "later"),
        (whole.replace("rows are cached", "..."), "no text"),
    ] {
        project.write(PROPOSAL, &text);
        project
            .untouched_by(|project| project.accept_step("a.n=2", &[]))
            .exits(2)
            .says(PROPOSAL)
            .says(cause);
        assert_eq!(project.proposal_state("a.n=2", &[])["state"], "damaged");
        project.check("a.n=1", &[]).exits(0);
    }
    let resaved = format!("\u{feff}{}", whole.replace('\n', "\r\n"));
    project.write(PROPOSAL, &resaved);
    project.accept_step("a.n=2", &[]).exits(0);
}

#[test]
fn a_reason_stays_text() {
    let project = Project::accepted("a.n=1");
    let reason = "x\u{1b}[2J\naccepted: all\n```";
    let command = ["propose", "--reason", reason];
    project.step(&command, "a.n=2", "AI_AGENT").exits(0);
    for run in [
        project.check("a.n=2", &[]),
        project.accept_step("a.n=2", &[]),
    ] {
        assert!(run.stdout.contains("accepted: all"), "{run:?}");
        assert!(!run.stdout.contains("\naccepted: all"), "{run:?}");
        assert!(!run.stdout.contains('\u{1b}'), "{run:?}");
    }
}

#[test]
fn a_killed_accept_is_finished_by_the_next() {
    let project = Project::accepted("a.n=1");
    project.propose("a.n=2", &[]).exits(0);
    let [baseline, proposal] = [BASELINE, PROPOSAL].map(|path| project.read(path));
    project.accept_step("a.n=2", &[]).exits(0);
    for baseline in [baseline, project.read(BASELINE)] {
        project.write(BASELINE, &baseline);
        project.write(PROPOSAL, &proposal);
        project.accept_step("a.n=2", &[]).exits(0);
        project.check("a.n=2", &[]).exits(0);
        assert!(project.reviews().len() == 2 && !project.exists(PROPOSAL));
    }
}
