//! What each phase allows, what moves a task, and that no task is ever stuck.

use clap::ValueEnum;
use serde_json::json;

use super::Phase::{self, *};
use crate::guard::Profile;
use crate::guard::event::{Outcome, Request};
use crate::guard::stage::{Stage, bash, read, tool, write};

fn commit() -> Request {
    bash("git add -A && git commit -m \"$(cat <<'EOF'\nSubject\n\nBody.\nEOF\n)\"")
}

/// The implementation phase, after an edit.
fn edited(settings: &str) -> Stage {
    let stage = Stage::implementing(settings);
    stage.does(&write("src/lib.rs"));
    stage
}

#[test]
fn each_phase_allows_its_own_work() {
    let all = Phase::value_variants();
    let cases: &[(Request, &[Phase])] = &[
        (read("src/lib.rs"), all),
        (bash("git status | head"), all),
        (bash("check-perf guard phase next --note 'a plan'"), all),
        (commit(), all),
        (
            bash("git fetch; gh run view 1 --log-failed; check-perf explain draw"),
            all,
        ),
        (bash("check-perf init"), &[Implementation]),
        (
            bash("check-perf --only draw"),
            &[Implementation, Verification],
        ),
        (
            bash("git switch -c topic && git push -u origin topic && gh pr create --fill"),
            all,
        ),
        (tool("ExitPlanMode", json!({})), all),
        (tool("Agent", json!({})), all),
        (
            write("~/.claude/plans/a.md"),
            if std::env::var_os("CLAUDE_CONFIG_DIR").is_none() {
                all
            } else {
                &[Implementation, Verification]
            },
        ),
        (
            write("docs/requirements/a.md"),
            &[Requirements, Plan, TestSpec, Implementation, Verification],
        ),
        (
            bash("mkdir -p docs/requirements"),
            &[Requirements, Plan, TestSpec, Implementation, Verification],
        ),
        (
            write("README.md"),
            &[TestSpec, Implementation, Verification],
        ),
        (write("tests/a.rs"), &[TestSpec, Implementation]),
        (
            bash("cat > tests/a.rs <<EOF\ntext\nEOF"),
            &[TestSpec, Implementation],
        ),
        (write("Cargo.toml"), &[TestSpec, Implementation]),
        (write("/elsewhere/a"), &[Implementation, Verification]),
        (bash("cargo test"), &[Implementation, Verification]),
        (
            bash("cargo test one 2>&1 | tail > target/log"),
            &[Implementation, Verification],
        ),
        (bash("cargo fmt --all"), &[Implementation, Verification]),
        (bash("make fix"), &[Implementation, Maintenance]),
        (bash("cd . && make fix"), &[Implementation, Maintenance]),
        (write("src/lib.rs"), &[Implementation]),
        (bash("cargo test > src/lib.rs"), &[Implementation]),
        (bash("cp tests/a.rs src/lib.rs"), &[Implementation]),
        (bash("rm tests/a.rs $(date)"), &[Implementation]),
        (bash("ls > \"$(date)\""), &[Implementation]),
        (bash("ls > README.md 2> \"$(date)\""), &[Implementation]),
        (bash("frobnicate > README.md"), &[Implementation]),
        (bash("cargo clippy --fix"), &[Implementation]),
        (bash("cargo run -- guard phase"), &[Implementation]),
        (bash("make fix now"), &[Implementation]),
        (bash("git checkout topic"), &[Implementation]),
        (bash("gh pr checkout 3"), &[Implementation]),
        (bash("ls &"), &[Implementation]),
        (tool("mcp__db__query", json!({})), &[Implementation]),
    ];
    for &phase in all {
        let stage = Stage::new(
            Profile::Workflow,
            "verify = ['cargo test', 'cargo clippy', 'check-perf']\nmaintenance = ['make fix']\nrules.tests-first = false",
        );
        for (request, allowed) in cases {
            stage.set(Done);
            stage.set(phase);
            if allowed.contains(&phase) {
                assert_eq!(stage.refusal(request), None, "{phase}: {request:?}");
            } else {
                stage.refuses(request, "phase", &format!("`{phase}`"));
            }
        }
    }
}

#[test]
fn a_task_advances_on_each_phases_own_evidence_and_only_on_success() {
    let stage = Stage::new(Profile::Workflow, "");
    let plan = || tool("TodoWrite", json!({}));
    for (request, phase) in [
        (read("src/lib.rs"), Requirements),
        (write("docs/requirements/a.md"), Plan),
        (plan(), TestSpec),
        (write("tests/a.rs"), Implementation),
    ] {
        let before = stage.phase();
        stage.fails(&request);
        stage.does(&bash("pwd"));
        stage.prompt();
        if before < Plan {
            stage.does(&plan());
        }
        assert!(
            !stage.next(before != Plan) && stage.phase() == before,
            "{before}"
        );
        assert!(stage.does(&request).contains(&format!("`{phase}`")));
        assert_eq!(stage.phase(), phase);
    }
    stage.fails(&write("src/lib.rs"));
    stage.does(&write("README.md"));
    stage.does(&bash("cargo test"));
    assert_eq!(stage.phase(), Implementation, "nothing was edited");
    stage.does(&write("src/lib.rs"));
    stage.does(&bash("cargo clippy"));
    assert_eq!(
        stage.phase(),
        Implementation,
        "it is the first command that counts here"
    );
    stage.refuses(&commit(), "phase", "verify first");
    stage.does(&bash("cargo test"));
    assert_eq!(stage.phase(), Done);
    stage.does(&commit());
    stage.prompt();
    assert_eq!(stage.phase(), Intake);
    stage.does(&bash("head src/lib.rs"));
    assert_eq!(
        stage.phase(),
        Requirements,
        "the last task's evidence is gone"
    );
    stage.does(&bash("mkdir -p docs/requirements"));
    assert_eq!(stage.phase(), Requirements);
}

#[test]
fn a_verify_command_passes_only_as_listed_and_by_its_own_status() {
    let background = || {
        tool(
            "Bash",
            json!({"command": "cargo test", "run_in_background": true}),
        )
    };
    let later = tool(
        "Bash",
        json!({"command": "cargo test 2>&1", "run_in_background": true}),
    );
    let lines = [
        "cargo test | tail",
        "cargo test || true",
        "cargo test; echo done",
        "cargo test &",
        "! cargo test",
        "true || cargo test",
        "cargo test one",
        "cargo test --no-run",
        "cd src && cargo test",
        "A=1 cargo test",
        "timeout 9 cargo test",
        "echo cargo test",
        "export PATH=.; cargo test",
        "cargo() { true; }; cargo test",
        "cargo test && ./edit",
        "cargo test && cargo fmt",
        "cargo test && echo >> src/lib.rs",
    ];
    for request in lines.map(bash).into_iter().chain([background(), later]) {
        let stage = edited("");
        stage.does(&request);
        assert_eq!(stage.phase(), Implementation, "{request:?}");
    }
    for outcome in [Outcome::Failed, Outcome::Unfinished] {
        let stage = edited("");
        stage.passes(&bash("cargo test"));
        stage.ends(&bash("cargo test"), outcome);
        assert_eq!(stage.phase(), Implementation);
    }
    let mut stage = edited("");
    stage.hook.folder.push("src");
    assert!(stage.does(&bash("cargo test")).contains("does not count"));
    assert_eq!(stage.phase(), Implementation);
    for line in [
        "cargo test",
        " cargo  test 2>&1",
        "cd src/.. && cargo test",
        "cargo fmt && cargo test && echo ok",
        "./edit; cargo test",
    ] {
        let stage = edited("");
        stage.does(&bash(line));
        assert_eq!(stage.phase(), Verification, "{line}");
    }
    let stage = edited("verify = ['cd src && make check']");
    stage.does(&bash("cd src && make check"));
    assert_eq!(stage.phase(), Done);
}

#[test]
fn a_pass_does_not_outlive_a_change() {
    for change in [
        write("src/lib.rs"),
        write("tests/a.rs"),
        write("Cargo.toml"),
        bash("./edit"),
        bash("cargo fmt"),
    ] {
        let stage = edited("");
        stage.does(&bash("cargo clippy"));
        stage.passes(&change);
        stage.does(&bash("cargo test"));
        assert_eq!(stage.phase(), Verification, "{change:?}");

        // As when subagents work side by side.
        let stage = edited("");
        stage.passes(&change);
        stage.passes(&bash("cargo test"));
        stage.ends(&change, Outcome::Succeeded);
        stage.ends(&bash("cargo test"), Outcome::Succeeded);
        assert_eq!(stage.phase(), Implementation, "{change:?}");
    }
    let stage = edited("");
    for request in [
        bash("cargo test"),
        bash("cargo fmt --check"),
        write("README.md"),
        bash("cargo clippy"),
    ] {
        stage.does(&request);
    }
    assert_eq!(stage.phase(), Done);
}

#[test]
fn a_command_that_passed_and_then_failed_has_not_passed() {
    let stage = edited("");
    stage.does(&bash("cargo test"));
    stage.fails(&bash("cargo test"));
    stage.does(&bash("cargo clippy"));
    stage.refuses(&commit(), "phase", "get `cargo test` to pass");
}

#[test]
fn a_failed_verification_goes_back_to_editing_and_forward_again() {
    let stage = edited("");
    stage.does(&bash("cargo test"));
    stage.fails(&bash("cargo clippy"));
    stage.refuses(
        &write("src/lib.rs"),
        "phase",
        "`check-perf guard phase back`",
    );
    assert!(stage.back());
    assert_eq!(stage.phase(), Implementation);
    stage.refuses(&commit(), "phase", "verify first");
    stage.does(&write("src/lib.rs"));
    stage.does(&bash("cargo test && cargo clippy"));
    assert_eq!(stage.phase(), Done);
}

#[test]
fn stepping_back_takes_new_evidence_and_never_clears_an_edit() {
    let stage = edited("");
    for phase in [TestSpec, Plan, Requirements, Intake] {
        assert!(stage.back());
        assert_eq!(stage.phase(), phase);
        stage.refuses(&commit(), "phase", "must wait");
    }
    assert!(!stage.back());
    stage.set(Maintenance);
    assert!(!stage.back() && !stage.next(true));
    stage.refuses(&commit(), "phase", "must wait");
    stage.set(Done);
    stage.passes(&commit());
}

#[test]
fn a_new_task_does_not_inherit_the_last_ones_edit() {
    let stage = edited("");
    stage.does(&bash("cargo test && cargo clippy"));
    stage.prompt();
    stage.set(Implementation);
    stage.does(&bash("cargo test"));
    assert_eq!(stage.phase(), Implementation);
}

#[test]
fn an_edit_of_a_file_is_an_inline_test_only_that_once() {
    let stage = Stage::at(TestSpec, "");
    stage.does(&tool("Edit", json!({"file_path": "src/lib.rs", "old_string": "// text", "new_string": "#[test] fn a() {}"})));
    stage.passes(&commit());
    stage.does(&write("src/lib.rs"));
    stage.does(&bash("cargo test"));
    assert_eq!(stage.phase(), Verification);
}

#[test]
fn source_edited_through_the_shell_must_be_verified() {
    for (line, is_seen) in [
        ("echo a >> src/lib.rs", true),
        ("rm Cargo.lock", true),
        ("python3 edit.py", false),
        ("git apply a.patch", false),
    ] {
        let stage = Stage::implementing("");
        stage.refuses(
            &bash(&format!("{line} && git commit -am x")),
            "phase",
            "shares a line",
        );
        stage.does(&bash(line));
        stage.refuses(&commit(), "phase", "verify first");
        assert!(!stage.next(false));
        let told = stage.does(&bash("cargo test"));
        if !is_seen {
            assert!(told.contains("`check-perf guard phase next`"), "{told}");
            assert!(stage.next(false));
        }
        assert_eq!(stage.phase(), Verification, "{line}");
    }
}

#[test]
fn a_worktree_of_the_client_has_tests_and_a_root_of_its_own() {
    let mut stage = Stage::at(Requirements, "");
    stage.hook.folder.push(".claude/worktrees/topic");
    stage.does(&write("docs/requirements/a.md"));
    stage.set(TestSpec);
    for request in [
        write("tests/a.rs"),
        write("src/lib.rs"),
        bash("git switch -c topic"),
        bash("cargo test && cargo clippy"),
    ] {
        stage.does(&request);
    }
    assert_eq!(stage.phase(), Done);
}

#[test]
fn a_task_of_docs_alone_is_committed_without_a_test() {
    let stage = Stage::at(TestSpec, "");
    stage.does(&write("docs/guide.md"));
    stage.does(&write("Cargo.toml"));
    stage.does(&commit());
}

#[test]
fn a_refusal_names_the_work_that_has_to_wait() {
    let stage = Stage::at(Intake, "");
    for (request, text) in [
        (
            write("src/lib.rs"),
            "allow writing the source file `src/lib.rs`",
        ),
        (write("tests/a.rs"), "allow writing tests in `tests/a.rs`"),
        (write("README.md"), "allow writing `README.md`"),
        (tool("New", json!({})), "allow the tool `New`"),
        (bash("ls; make all"), "allow `make all`"),
    ] {
        stage.refuses(&request, "phase", text);
    }
}

#[test]
fn a_commit_waits_behind_gits_options_and_after_a_write_to_an_unknown_file() {
    let stage = Stage::implementing("");
    stage.does(&bash("ls > \"$(date)\""));
    for line in [
        "git --no-pager commit",
        "git -C . -c a=b push",
        "gh pr create",
    ] {
        stage.refuses(&bash(line), "phase", "must wait");
    }
}

#[test]
fn a_task_whose_last_record_is_lost_starts_again_unverified() {
    let stage = Stage::implementing("");
    stage.put(".check-perf/journal.jsonl", "");
    stage.put(".check-perf/state.json", "");
    assert_eq!(stage.phase(), Intake);
    stage.refuses(&commit(), "phase", "must wait");
}

#[test]
fn an_edit_still_counts_after_a_step_back() {
    let stage = edited("");
    assert!(stage.back());
    for request in [write("tests/a.rs"), bash("cargo test && cargo clippy")] {
        stage.does(&request);
    }
    assert!(stage.back() && stage.back());
    stage.does(&bash("cargo test"));
    assert_eq!(stage.phase(), Verification);
}

#[test]
fn a_whole_line_can_be_for_maintenance_and_also_verify() {
    let stage = edited("verify = ['make a']\nmaintenance = ['make a', 'make b && make c']");
    stage.does(&bash("make a"));
    assert_eq!(stage.phase(), Done);
    stage.set(Maintenance);
    stage.passes(&bash("make a"));
    stage.passes(&bash("make b && make c"));
    stage.refuses(&bash("make b"), "phase", "`maintenance`");
}

/// Does what `advice` says and nothing else, as an agent that knows only what it is told.
fn follow(stage: &Stage, advice: &str) {
    let says = |text: &str| advice.contains(text);
    let ask = |line: &str| stage.passes(&bash(line));
    if says("ask a person to end maintenance") {
        stage.set(Intake);
    } else if says("guard phase back") {
        ask("check-perf guard phase back");
        assert!(stage.back());
    } else if says("read a file") {
        stage.does(&read("src/lib.rs"));
    } else if says("in a file in `docs/requirements/**`") {
        stage.does(&write("docs/requirements/a.md"));
    } else if says("guard phase next --note") {
        ask("check-perf guard phase next --note plan");
        assert!(stage.next(true));
    } else if says("write a test") {
        stage.does(&write("tests/a.rs"));
    } else {
        let commands: Vec<&str> = advice
            .split('`')
            .filter(|text| text.starts_with("cargo "))
            .collect();
        assert!(!commands.is_empty(), "no way on: {advice}");
        for command in commands {
            if stage.phase() != Done {
                stage.does(&bash(command));
            }
        }
    }
}

#[test]
fn from_any_state_the_refusals_lead_to_a_verified_commit() {
    let calls = [
        read("src/lib.rs"),
        write("docs/requirements/a.md"),
        tool("TodoWrite", json!({})),
        write("tests/a.rs"),
        write("README.md"),
        write("Cargo.toml"),
        bash("cargo fmt"),
        bash("cargo test | tail"),
        write("src/lib.rs"),
        bash("./edit"),
        bash("cargo test"),
        bash("cargo clippy"),
    ];
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let stage = Stage::new(Profile::Workflow, "");
        // The test's own account of what has not passed since source was last touched.
        let mut owed: Vec<usize> = Vec::new();
        let mut running: Vec<usize> = Vec::new();
        for _ in 0..random.u8(..40) {
            match random.u8(..20) {
                0 => drop(stage.back()),
                1 => drop(stage.next(random.bool())),
                2 => stage.prompt(),
                3 | 4 => {
                    let phase = *random.choice(Phase::value_variants()).unwrap();
                    stage.set(phase);
                    owed.retain(|_| phase != Done);
                }
                5 => stage.put(".check-perf/state.json", "{\"checksum\":"),
                // An outcome that comes late, after whatever happened since.
                6 => drop(
                    running
                        .pop()
                        .map(|index| stage.ends(&calls[index], Outcome::Succeeded)),
                ),
                _ => {
                    let index = random.usize(..calls.len());
                    if stage.refusal(&calls[index]).is_some() {
                        continue;
                    } else if matches!(index, 8 | 9) {
                        owed = vec![10, 11];
                    }
                    match random.u8(..6) {
                        0 => running.extend((index < 10).then_some(index)),
                        1 => drop(stage.ends(&calls[index], Outcome::Failed)),
                        _ => {
                            stage.ends(&calls[index], Outcome::Succeeded);
                            owed.retain(|check| *check != index);
                        }
                    }
                }
            }
            assert!(
                owed.is_empty() || stage.refusal(&bash("git push")).is_some(),
                "seed {seed}"
            );
        }
        seen.insert(stage.phase());
        let goals = if random.bool() {
            vec![write("src/lib.rs"), commit()]
        } else {
            vec![commit()]
        };
        for goal in &goals {
            let mut patience = 10;
            while let Some(refusal) = stage.refusal(goal) {
                patience -= 1;
                assert!(patience > 0, "seed {seed} is stuck: {refusal}");
                follow(&stage, refusal.split_once(" Instead: ").unwrap().1);
            }
            stage.ends(goal, Outcome::Succeeded);
        }
    }
    assert_eq!(seen.len(), 8, "some phase was never reached");
}
