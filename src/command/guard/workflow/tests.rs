//! What each phase allows, what moves a task, and that no task is ever stuck.

use clap::ValueEnum;
use serde_json::json;

use super::Phase::{self, *};
use crate::command::guard::fixture::{Fixture, bash, read, tool, write};
use crate::command::guard::model::Profile;
use crate::command::guard::model::event::{Outcome, Request};

fn commit() -> Request {
    bash("git add -A && git commit -m \"$(cat <<'EOF'\nSubject\n\nBody.\nEOF\n)\"")
}

/// The implementation phase, after an edit.
fn edited(settings: &str) -> Fixture {
    let fixture = Fixture::implementing(settings);
    fixture.does(&write("src/lib.rs"));
    fixture
}

#[test]
fn each_phase_allows_its_own_work() {
    let all = Phase::value_variants();
    let ordinary = &all[..7];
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
        (bash("check-perf --only draw"), all),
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
        (bash("mkdir -p assets src/new"), all),
        (
            bash("mkdir -p assets && cp /a/logo.png assets/logo.png"),
            ordinary,
        ),
        (bash("mkdir -p src && cp /a/b.rs src"), &[Implementation]),
        (write("src/TODOList.vue"), &[Implementation]),
        (write("README.md"), ordinary),
        (
            bash("git checkout topic && echo text >> README.md"),
            ordinary,
        ),
        (
            bash("git restore --staged src; git reset --soft HEAD~; git tag v1"),
            all,
        ),
        (bash("git reset --hard"), &[Implementation]),
        (bash("git restore --staged -W src"), &[Implementation]),
        (bash("git checkout src/*.rs"), &[Implementation]),
        (bash("echo text | tee -a README.md"), ordinary),
        (write("tests/a.rs"), &[TestSpec, Implementation]),
        (
            bash("cat > tests/a.rs <<EOF\ntext\nEOF"),
            &[TestSpec, Implementation],
        ),
        (write("Cargo.toml"), &[TestSpec, Implementation]),
        (write("/elsewhere/a"), &[Implementation, Verification]),
        (
            bash("cargo build && rm -rf ../other"),
            &[Implementation, Verification],
        ),
        (
            bash("mkdir -p /elsewhere/a && cargo test > /elsewhere/a/log; rm -r dist"),
            ordinary,
        ),
        (
            bash("check-perf explain s --flame src/lib.rs"),
            &[Implementation],
        ),
        (bash("check-perf --emit=src/lib.rs"), &[Implementation]),
        (bash("check-perf explain s --flame target/s.svg"), ordinary),
        (bash("check-perf explain s --flame /elsewhere/s.svg"), all),
        (bash("cargo test"), all),
        (
            bash("RUSTFLAGS=-g cargo test one 2>&1 | tee /elsewhere/log | tail"),
            all,
        ),
        (
            bash("source .venv/bin/activate && python -m pytest -k one"),
            all,
        ),
        (
            bash("npx vitest run a.test.ts; go test ./a; pnpm test:unit"),
            all,
        ),
        (bash("cargo fmt --check; check-perf guard check ls"), all),
        (bash("cargo test one 2>&1 | tail > target/log"), ordinary),
        (
            bash("cargo build --release; npm ci && npm run build; rm -rf dist"),
            ordinary,
        ),
        (
            bash("git stash -u && git checkout topic && git pull --rebase && git stash pop"),
            ordinary,
        ),
        (
            bash("git checkout -; git checkout -b new origin/main; gh pr checkout 3"),
            ordinary,
        ),
        (
            bash("cargo add --dev proptest; npm i -D vitest"),
            &[TestSpec, Implementation],
        ),
        (write("src/a.test.tsx"), &[TestSpec, Implementation]),
        (write("src/__tests__/a.js"), &[TestSpec, Implementation]),
        (write("pkg/a_test.go"), &[TestSpec, Implementation]),
        (write("package.json"), &[TestSpec, Implementation]),
        (bash("cargo fmt --all"), ordinary),
        (bash("npx prettier --write ."), ordinary),
        (write("LICENSE-MIT"), ordinary),
        (write("assets/logo.SVG"), ordinary),
        (write(".github/workflows/ci.yml"), ordinary),
        (write("config/app.yaml"), ordinary),
        (
            bash("git mv README.md docs/a.md && git rm NOTICE"),
            ordinary,
        ),
        (bash("git rm src/lib.rs"), &[Implementation]),
        (write("src/LICENSE.rs"), &[Implementation]),
        (write("scripts/deploy"), &[Implementation]),
        (write("db/schema.sql"), &[Implementation]),
        (write(".github/check.py"), &[Implementation]),
        (bash("git cherry-pick topic; git revert HEAD"), ordinary),
        (bash("GIT_EDITOR=true git rebase --continue"), ordinary),
        (bash("git add -A; check-perf fold"), all),
        (bash("npx jest -u"), &[Implementation]),
        (bash("npm run lint:fix"), &[Implementation]),
        (bash("npm run deploy"), &[Implementation]),
        (bash("RUSTFLAGS=-g ls"), &[Implementation]),
        (bash("git rebase -x ./edit main"), &[Implementation]),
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
        (bash("git checkout src/lib.rs"), &[Implementation]),
        (bash("git checkout topic -- gone.rs"), &[Implementation]),
        (bash("git checkout topic -- README.md"), ordinary),
        (bash("ls &"), &[Implementation]),
        (tool("mcp__db__query", json!({})), &[Implementation]),
    ];
    for &phase in all {
        let fixture = Fixture::new(
            Profile::Workflow,
            "verify = ['cargo test', 'cargo clippy', 'check-perf']\nmaintenance = ['make fix']\nrules.tests-first = false",
        );
        for (request, allowed) in cases {
            fixture.set(Done);
            fixture.set(phase);
            if allowed.contains(&phase) {
                assert_eq!(fixture.refusal(request), None, "{phase}: {request:?}");
            } else {
                fixture.refuses(request, "phase", &format!("`{phase}`"));
            }
        }
    }
}

#[test]
fn a_task_advances_on_each_phases_own_evidence_and_only_on_success() {
    let fixture = Fixture::new(Profile::Workflow, "");
    let plan = || tool("TodoWrite", json!({}));
    for (request, phase) in [
        (read("src/lib.rs"), Requirements),
        (write("docs/requirements/a.md"), Plan),
        (plan(), TestSpec),
        (write("tests/a.rs"), Implementation),
    ] {
        let before = fixture.phase();
        fixture.fails(&request);
        fixture.does(&bash("pwd"));
        fixture.prompt();
        assert!(
            !fixture.next(false) && fixture.phase() == before,
            "{before}"
        );
        assert!(fixture.does(&request).contains(&format!("`{phase}`")));
        assert_eq!(fixture.phase(), phase);
    }
    fixture.fails(&write("src/lib.rs"));
    fixture.does(&write("README.md"));
    fixture.does(&bash("cargo test"));
    assert_eq!(fixture.phase(), Implementation, "nothing was edited");
    fixture.does(&write("src/lib.rs"));
    fixture.does(&bash("cargo clippy"));
    assert_eq!(
        fixture.phase(),
        Implementation,
        "it is the first command that counts here"
    );
    fixture.refuses(&commit(), "phase", "verify first");
    fixture.does(&bash("cargo test"));
    assert_eq!(fixture.phase(), Done);
    fixture.does(&commit());
    fixture.prompt();
    assert_eq!(fixture.phase(), Intake);
    fixture.does(&bash("head src/lib.rs"));
    assert_eq!(
        fixture.phase(),
        Requirements,
        "the last task's evidence is gone"
    );
    fixture.does(&bash("mkdir -p docs/requirements"));
    assert_eq!(fixture.phase(), Requirements);
}

#[test]
fn a_verify_command_passes_only_whole_and_by_its_own_status() {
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
        "env A=1 cargo test",
        "sudo cargo test",
        "echo cargo test",
        "export PATH=.; cargo test",
        "cargo() { true; }; cargo test",
        "cargo test && ./edit",
        "cargo test && cargo fmt",
        "cargo test && echo >> src/lib.rs",
    ];
    for request in lines.map(bash).into_iter().chain([background(), later]) {
        let fixture = edited("");
        fixture.does(&request);
        assert_eq!(fixture.phase(), Implementation, "{request:?}");
    }
    for outcome in [Outcome::Failed, Outcome::Unfinished] {
        let fixture = edited("");
        fixture.passes(&bash("cargo test"));
        fixture.ends(&bash("cargo test"), outcome);
        assert_eq!(fixture.phase(), Implementation);
    }
    let mut fixture = edited("");
    fixture.hook.folder.push("src");
    assert!(fixture.does(&bash("cargo test")).contains("does not count"));
    assert_eq!(fixture.phase(), Implementation);
    for line in [
        "cargo test",
        " cargo  test 2>&1",
        "cd src/.. && cargo test",
        "cargo fmt && cargo test && echo ok",
        "./edit; cargo test",
        "RUST_BACKTRACE=1 timeout 9 cargo test",
        "set -o pipefail; cargo test 2>&1 | tail -30",
        "cd src/.. && set -o pipefail && cargo test -q | tee /elsewhere/log",
        "cargo test && cargo build",
    ] {
        let fixture = edited("");
        fixture.does(&bash(line));
        assert_eq!(fixture.phase(), Verification, "{line}");
    }
    let fixture = edited("verify = ['cd src && make check']");
    fixture.does(&bash("cd src && make check"));
    assert_eq!(fixture.phase(), Done);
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
        let fixture = edited("");
        fixture.does(&bash("cargo clippy"));
        fixture.passes(&change);
        fixture.does(&bash("cargo test"));
        assert_eq!(fixture.phase(), Verification, "{change:?}");

        // As when subagents work side by side.
        let fixture = edited("");
        fixture.passes(&change);
        fixture.passes(&bash("cargo test"));
        fixture.ends(&change, Outcome::Succeeded);
        fixture.ends(&bash("cargo test"), Outcome::Succeeded);
        assert_eq!(fixture.phase(), Implementation, "{change:?}");
    }
    let fixture = edited("");
    for request in [
        bash("cargo test"),
        bash("cargo fmt --check"),
        write("README.md"),
        bash("cargo clippy"),
    ] {
        fixture.does(&request);
    }
    assert_eq!(fixture.phase(), Done);
}

#[test]
fn a_command_that_passed_and_then_failed_has_not_passed() {
    let fixture = edited("");
    fixture.does(&bash("cargo test"));
    fixture.fails(&bash("cargo test"));
    fixture.does(&bash("cargo clippy"));
    fixture.refuses(&commit(), "phase", "get `cargo test` to pass");
}

#[test]
fn arguments_that_quieten_or_tighten_count_and_those_that_select_less_do_not() {
    for (listed, counted, uncounted) in [
        (
            "cargo test",
            "cargo test -q; cargo -q test --workspace --color never; cargo test -- --nocapture --test-threads=1",
            "cargo test --lib; cargo test -p a; cargo test --all-targets; cargo test -- --ignored; cargo test -- --skip a; cargo test --color -q a; cargo test --workspace --exclude a; cargo test --color $(ls); cargo +old test; ./cargo test",
        ),
        (
            "cargo clippy",
            "cargo clippy --all-targets -- -D warnings; cargo clippy -q -- -Dwarnings",
            "cargo clippy -- -A warnings; cargo clippy -- --cap-lints=allow; cargo clippy --lib",
        ),
        (
            "cargo clippy -- -D warnings",
            "cargo clippy --all-targets -- -D warnings",
            "cargo clippy; cargo clippy -- -D unused",
        ),
        (
            "pytest",
            "python -m pytest -q; python3 -m pytest -xvs --tb=short -ra; uv run pytest; .venv/bin/python -m pytest; . .venv/bin/activate && pytest",
            "pytest tests/a.py; pytest -k a; pytest -qk a; pytest --lf; pytest --co; pytest -m fast; pytest --version; other/pytest; source setup.sh && pytest",
        ),
        (
            "uv run pytest",
            "uv run --frozen python -m pytest -q",
            "pytest; poetry run pytest",
        ),
        (
            "ruff check",
            "ruff check .; python -m ruff check -q",
            "ruff check a.py; ruff check --exit-zero",
        ),
        (
            "go test ./...",
            "go test -race -count=1 ./...; go test ./... -v",
            "go test ./a; go test; go test -short ./...; go test -run A ./...; go test -count=0 ./...",
        ),
        (
            "npm test",
            "npm run test; npm t --silent; CI=true npm test -- --run; pnpm test; yarn run test",
            "npm test -- a.test.ts; npm test -- -t a; npm run test:unit; bun test; npm test --ignore-scripts",
        ),
        (
            "make check",
            "make -s check",
            "make -q check; make -n check; make -i check",
        ),
    ] {
        let fixture = edited(&format!("verify = ['{listed}']"));
        for (lines, phase) in [(uncounted, Implementation), (counted, Done)] {
            for line in lines.split("; ") {
                fixture.set(Implementation);
                fixture.does(&bash(line));
                assert_eq!(fixture.phase(), phase, "{line}");
            }
        }
    }
}

#[test]
fn a_run_that_does_not_count_is_told_why_once_source_awaits_verification() {
    let piped = bash("cargo test 2>&1 | tail -20");
    assert_eq!(Fixture::at(Intake, "").does(&piped), "");
    assert_eq!(Fixture::implementing("").does(&piped), "");
    let fixture = edited("");
    assert!(
        fixture
            .does(&bash("cargo test one"))
            .contains("may check less")
    );
    let told = fixture.does(&piped);
    assert!(told.contains("could succeed even if"), "{told}");
    let offered = told.split('`').find(|text| text.contains("pipefail"));
    fixture.does(&bash(offered.unwrap()));
    assert_eq!(fixture.phase(), Verification);
}

#[test]
fn a_pass_from_before_the_test_and_the_edit_verifies_nothing() {
    let fixture = Fixture::at(TestSpec, "");
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.does(&write("tests/a.rs"));
    assert!(!fixture.next(false));
    fixture.does(&write("src/lib.rs"));
    fixture.refuses(&commit(), "phase", "`cargo test`, `cargo clippy`");
}

#[test]
fn a_plan_from_earlier_in_the_task_counts_and_one_from_the_last_task_does_not() {
    let fixture = Fixture::at(Done, "");
    let start = || {
        fixture.does(&read("src/lib.rs"));
        fixture.does(&write("docs/requirements/a.md"));
        fixture.phase()
    };
    fixture.does(&tool("TodoWrite", json!({})));
    fixture.prompt();
    assert_eq!(start(), Plan);
    fixture.set(Intake);
    fixture.does(&tool("TodoWrite", json!({})));
    assert_eq!(start(), TestSpec);
}

#[test]
fn after_a_failed_verification_an_edit_goes_back_by_itself() {
    for (line, outcome, edit) in [
        ("cargo clippy", Outcome::Failed, write("src/lib.rs")),
        ("cargo clippy", Outcome::Failed, write("tests/a.rs")),
        (
            "cargo clippy 2>&1 | tail",
            Outcome::Succeeded,
            bash("cargo clippy --fix"),
        ),
    ] {
        let fixture = edited("");
        fixture.fails(&bash("cargo test"));
        fixture.does(&write("src/lib.rs"));
        fixture.does(&bash("cargo test"));
        fixture.refuses(&edit, "phase", "`check-perf guard phase back`");
        fixture.passes(&bash(line));
        fixture.ends(&bash(line), outcome);
        fixture.does(&write("README.md"));
        assert_eq!(fixture.phase(), Verification);
        fixture.does(&edit);
        assert_eq!(fixture.phase(), Implementation);
        fixture.does(&bash("cargo clippy"));
        fixture.refuses(&commit(), "phase", "get `cargo test` to pass");
        fixture.does(&bash("cargo test"));
        assert_eq!(fixture.phase(), Done);
        fixture.refuses(&edit, "phase", "`done`");
    }
}

#[test]
fn a_task_that_is_done_is_verified_again_after_formatting_or_a_late_fix() {
    let fixture = edited("");
    let verify = || {
        fixture.refuses(&commit(), "phase", "must wait");
        fixture.does(&bash("cargo test && cargo clippy"));
        assert_eq!(fixture.phase(), Done);
    };
    verify();
    fixture.refuses(
        &bash("cargo fmt && git commit -am x"),
        "phase",
        "shares a line",
    );
    fixture.does(&bash("cargo fmt"));
    verify();
    fixture.fails(&bash("cargo test one"));
    fixture.does(&write("src/lib.rs"));
    verify();
}

#[test]
fn chores_between_tasks_hold_no_commit_back() {
    for phase in [Intake, Requirements, Done] {
        let fixture = Fixture::at(phase, "");
        for line in [
            "git stash",
            "git switch main && git pull",
            "git stash pop",
            "cargo build",
        ] {
            fixture.does(&bash(line));
        }
        fixture.does(&write("README.md"));
        fixture.does(&commit());
        assert_eq!(fixture.phase(), phase);
    }
}

#[test]
fn edits_that_were_stashed_during_verification_are_not_verified() {
    let fixture = edited("");
    fixture.does(&bash("git stash"));
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.prompt();
    fixture.refuses(
        &bash("git stash pop && git commit -am x"),
        "phase",
        "shares a line",
    );
    fixture.does(&bash("git stash pop"));
    fixture.refuses(&commit(), "phase", "verify first");
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.does(&bash("git stash && git pull && git stash pop"));
    fixture.passes(&commit());
}

#[test]
fn a_project_with_nothing_to_verify_it_is_never_verified() {
    let fixture = Fixture::at(Verification, "");
    std::fs::remove_file(fixture.hook.project.root.join("Cargo.toml")).unwrap();
    fixture.does(&bash("cargo test"));
    assert!(!fixture.next(false));
    fixture.set(TestSpec);
    fixture.does(&write("tests/a.rs"));
    fixture.does(&write("src/lib.rs"));
    fixture.refuses(&commit(), "phase", "under `verify` in check-perf.toml");
}

#[test]
fn stepping_back_takes_new_evidence_and_never_clears_an_edit() {
    let fixture = edited("");
    for phase in [TestSpec, Plan, Requirements, Intake] {
        assert!(fixture.back());
        assert_eq!(fixture.phase(), phase);
        fixture.refuses(&commit(), "phase", "must wait");
    }
    assert!(!fixture.back());
    fixture.set(Maintenance);
    assert!(!fixture.back() && !fixture.next(true));
    fixture.refuses(&commit(), "phase", "must wait");
    fixture.set(Done);
    fixture.passes(&commit());
}

#[test]
fn a_new_task_does_not_inherit_the_last_ones_edit() {
    let fixture = edited("");
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.prompt();
    fixture.set(Implementation);
    fixture.does(&bash("cargo test"));
    assert_eq!(fixture.phase(), Implementation);
}

#[test]
fn an_edit_of_a_file_is_an_inline_test_only_that_once() {
    let fixture = Fixture::at(TestSpec, "");
    fixture.does(&tool("Edit", json!({"file_path": "src/lib.rs", "old_string": "// text", "new_string": "#[test] fn a() {}"})));
    fixture.passes(&commit());
    fixture.does(&write("src/lib.rs"));
    fixture.does(&bash("cargo test"));
    assert_eq!(fixture.phase(), Verification);
}

#[test]
fn source_edited_through_the_shell_must_be_verified() {
    for (line, is_seen) in [
        ("echo a >> src/lib.rs", true),
        ("rm Cargo.lock", true),
        ("python3 edit.py", false),
        ("git apply a.patch", false),
    ] {
        let fixture = Fixture::implementing("");
        fixture.refuses(
            &bash(&format!("{line} && git commit -am x")),
            "phase",
            "shares a line",
        );
        fixture.does(&bash(line));
        fixture.refuses(&commit(), "phase", "verify first");
        assert!(!fixture.next(false));
        let told = fixture.does(&bash("cargo test"));
        if !is_seen {
            assert!(told.contains("`check-perf guard phase next`"), "{told}");
            assert!(fixture.next(false));
        }
        assert_eq!(fixture.phase(), Verification, "{line}");
    }
}

#[test]
fn a_worktree_of_the_client_has_tests_and_a_root_of_its_own() {
    let mut fixture = Fixture::at(Requirements, "");
    fixture.hook.folder.push(".claude/worktrees/topic");
    fixture.does(&write("docs/requirements/a.md"));
    fixture.set(TestSpec);
    for request in [
        write("tests/a.rs"),
        write("src/lib.rs"),
        bash("git switch -c topic"),
        bash("cargo test && cargo clippy"),
    ] {
        fixture.does(&request);
    }
    assert_eq!(fixture.phase(), Done);
}

#[test]
fn a_task_of_docs_alone_is_committed_without_a_test() {
    let fixture = Fixture::at(TestSpec, "");
    fixture.does(&write("docs/guide.md"));
    fixture.does(&write("Cargo.toml"));
    fixture.does(&commit());
}

#[test]
fn a_refusal_names_the_work_that_has_to_wait() {
    let fixture = Fixture::at(Intake, "");
    for (request, text) in [
        (
            write("src/lib.rs"),
            "allow writing the source file `src/lib.rs`",
        ),
        (write("tests/a.rs"), "allow writing tests in `tests/a.rs`"),
        (write("Cargo.toml"), "allow writing `Cargo.toml`"),
        (tool("New", json!({})), "allow the tool `New`"),
        (bash("ls; make deploy"), "allow `make deploy`"),
    ] {
        fixture.refuses(&request, "phase", text);
    }
}

#[test]
fn a_commit_waits_behind_gits_options_and_after_a_write_to_an_unknown_file() {
    let fixture = Fixture::implementing("");
    fixture.does(&bash("ls > \"$(date)\""));
    for line in [
        "git --no-pager commit",
        "git -C . -c a=b push",
        "gh pr create",
    ] {
        fixture.refuses(&bash(line), "phase", "must wait");
    }
}

#[test]
fn a_task_whose_last_record_is_lost_starts_again_unverified() {
    let fixture = Fixture::implementing("");
    fixture.put(".check-perf/journal.jsonl", "");
    fixture.put(".check-perf/state.json", "");
    assert_eq!(fixture.phase(), Intake);
    fixture.refuses(&commit(), "phase", "must wait");
}

#[test]
fn an_edit_still_counts_after_a_step_back() {
    let fixture = edited("");
    assert!(fixture.back());
    for request in [write("tests/a.rs"), bash("cargo test && cargo clippy")] {
        fixture.does(&request);
    }
    assert!(fixture.back() && fixture.back());
    fixture.does(&bash("cargo test"));
    assert_eq!(fixture.phase(), Verification);
}

#[test]
fn a_whole_line_can_be_for_maintenance_and_also_verify() {
    let fixture = edited("verify = ['make a']\nmaintenance = ['make a', 'make b && make c']");
    fixture.does(&bash("make a"));
    assert_eq!(fixture.phase(), Done);
    fixture.set(Maintenance);
    fixture.passes(&bash("make a"));
    fixture.passes(&bash("make b && make c"));
    fixture.refuses(&bash("make b"), "phase", "`maintenance`");
}

fn edit(path: &str, old: &str, new: &str) -> Request {
    tool(
        "Edit",
        json!({"file_path": path, "old_string": old, "new_string": new}),
    )
}

#[test]
fn comments_and_prose_need_no_task_and_hold_no_commit_back() {
    for phase in [Intake, Plan, TestSpec, Verification, Done] {
        let fixture = Fixture::at(phase, "");
        fixture.put("src/lib.rs", "/// One.\npub fn one() -> u8 { 1 } // 1\n");
        fixture.put("Cargo.toml", "# One.\n[package]\n");
        fixture.put("tests/a.py", "def a():\n    \"\"\"One.\"\"\"\n");
        for file in ["src/lib.rs", "Cargo.toml", "tests/a.py"] {
            fixture.does(&edit(file, "One.", "The first."));
        }
        fixture.does(&write("LICENSE"));
        fixture.does(&bash("mkdir -p src"));
        fixture.does(&write(".gitignore"));
        fixture.does(&commit());
        assert_eq!(fixture.phase(), phase);
        for (old, new) in [
            ("{ 1 }", "{ 2 }"),
            ("pub fn", "// pub fn"),
            ("// 1", "fn b() {}"),
        ] {
            fixture.refuses(&edit("src/lib.rs", old, new), "phase", "source file");
        }
    }
}

#[test]
fn data_and_an_example_in_a_comment_need_no_test_and_must_be_verified() {
    let fixture = Fixture::at(Intake, "");
    fixture.put(
        "src/lib.rs",
        "/// ```\n/// assert!(true);\n/// ```\nfn a() {}",
    );
    fixture.does(&edit("src/lib.rs", "true", "false"));
    fixture.refuses(&commit(), "phase", "verify first");
    assert!(
        fixture
            .does(&write("config/app.yaml"))
            .contains("Before a commit, get `cargo test`")
    );
    fixture.refuses(&commit(), "phase", "verify first");
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.does(&commit());
    fixture.refuses(&write("src/lib.rs"), "phase", "`intake`");
}

#[test]
fn a_conflict_is_resolved_without_a_test_until_the_merge_is_verified() {
    let fixture = Fixture::at(Intake, "");
    fixture.put("src/lib.rs", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n");
    fixture.does(&write("src/lib.rs"));
    fixture.put("src/lib.rs", "a");
    fixture.prompt();
    fixture.does(&write("src/lib.rs"));
    fixture.does(&bash("git checkout --theirs src/b.rs && git add -A"));
    fixture.refuses(&write("src/caller.rs"), "phase", "source file");
    fixture.refuses(&commit(), "phase", "verify first");
    fixture.fails(&bash("cargo test"));
    fixture.does(&write("src/caller.rs"));
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.does(&commit());
    fixture.refuses(&write("src/lib.rs"), "phase", "phase set implementation");
}

#[test]
fn a_persons_word_is_enough_for_one_task() {
    let fixture = Fixture::at(Implementation, "");
    fixture.does(&write("src/lib.rs"));
    fixture.refuses(&commit(), "phase", "verify first");
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.does(&commit());
    fixture.prompt();
    assert!(!fixture.recorder().task.has(super::Evidence::Test));
}

#[test]
fn a_file_without_code_is_no_test() {
    let fixture = Fixture::at(TestSpec, "");
    fixture.put("tests/old.rs", "#[test] fn a() {}");
    fixture.put("tests/shell.rs", "// Later.\n");
    for content in ["", " \r\n", "// A test.\n/* Soon. */"] {
        fixture.does(&tool(
            "Write",
            json!({"file_path": "tests/empty.rs", "content": content}),
        ));
    }
    fixture.does(&write("tests/README.md"));
    fixture.does(&bash("touch tests/old.rs"));
    fixture.does(&bash("echo '// Later.' > tests/shell.rs"));
    assert_eq!(fixture.phase(), TestSpec);
}

#[test]
fn a_proposal_of_all_counts_stands_for_the_gate_until_the_next_edit() {
    let fixture = edited("verify = ['cargo test', 'cargo clippy', 'check-perf']");
    let propose = bash("check-perf propose --reason \"$(head why)\"");
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.fails(&bash("check-perf"));
    fixture.fails(&propose);
    for less in ["--only a", "--from a.json", "--baseline other", "| tail"] {
        fixture.does(&bash(&format!("check-perf propose --reason x {less}")));
    }
    fixture.refuses(&commit(), "phase", "`check-perf propose --reason");
    fixture.does(&write("src/lib.rs"));
    fixture.does(&propose);
    fixture.does(&write("src/lib.rs"));
    fixture.does(&bash("cargo test && cargo clippy"));
    fixture.refuses(&commit(), "phase", "get `check-perf` to pass");
    fixture.set(Implementation);
    fixture.does(&propose);
    fixture.fails(&bash("check-perf"));
    fixture.does(&bash("cargo test && cargo clippy"));
    assert_eq!(fixture.phase(), Done);
    fixture.does(&commit());
}

#[test]
fn the_command_of_a_script_counts_for_that_script() {
    let scripts = r#"{"scripts": {"typecheck": "tsc --noEmit", "lint": "eslint .", "prelint": "gen", "test": "tsc && jest"}}"#;
    for (listed, line, phase) in [
        ("npm run typecheck", "npx tsc --noEmit", Done),
        (
            "pnpm typecheck",
            "node_modules/.bin/tsc --noEmit --pretty",
            Done,
        ),
        ("npm run typecheck", "npx tsc --noEmit a.ts", Implementation),
        ("npm run lint", "npx eslint .", Implementation),
        ("npm test", "npx tsc", Implementation),
    ] {
        let fixture = Fixture::new(Profile::Workflow, &format!("verify = ['{listed}']"));
        fixture.put("package.json", scripts);
        fixture.set(Implementation);
        fixture.does(&write("src/a.ts"));
        fixture.does(&bash(line));
        assert_eq!(fixture.phase(), phase, "{line}");
    }
}

/// Does what `advice` says and nothing else, as an agent that knows only what it is told.
fn follow(fixture: &Fixture, advice: &str) {
    let says = |text: &str| advice.contains(text);
    let ask = |line: &str| fixture.passes(&bash(line));
    if says("ask a person to end maintenance") {
        fixture.set(Intake);
    } else if says("guard phase back") {
        ask("check-perf guard phase back");
        assert!(fixture.back());
    } else if says("read a file") {
        fixture.does(&read("src/lib.rs"));
    } else if says("in a file in `docs/requirements/**`") {
        fixture.does(&write("docs/requirements/a.md"));
    } else if says("guard phase next --note") {
        ask("check-perf guard phase next --note plan");
        assert!(fixture.next(true));
    } else if says("write a test") {
        fixture.does(&write("tests/a.rs"));
    } else {
        let commands: Vec<&str> = advice
            .split('`')
            .filter(|text| text.starts_with("cargo "))
            .collect();
        assert!(!commands.is_empty(), "no way on: {advice}");
        for command in commands {
            fixture.does(&bash(command));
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
        bash("git stash"),
        bash("git stash pop"),
        bash("git pull"),
    ];
    let mut seen = std::collections::BTreeSet::new();
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let fixture = Fixture::new(Profile::Workflow, "");
        // The test's own account of what has not passed since source was last touched.
        let mut owed: Vec<usize> = Vec::new();
        let mut running: Vec<usize> = Vec::new();
        for _ in 0..random.u8(..40) {
            match random.u8(..20) {
                0 => drop(fixture.back()),
                1 => drop(fixture.next(random.bool())),
                2 => fixture.prompt(),
                3 | 4 => {
                    let phase = *random.choice(Phase::value_variants()).unwrap();
                    fixture.set(phase);
                    owed.retain(|_| phase != Done);
                }
                5 => fixture.put(".check-perf/state.json", "{\"checksum\":"),
                // An outcome that comes late, after whatever happened since.
                6 => drop(
                    running
                        .pop()
                        .map(|index| fixture.ends(&calls[index], Outcome::Succeeded)),
                ),
                _ => {
                    let index = random.usize(..calls.len());
                    if fixture.refusal(&calls[index]).is_some() {
                        continue;
                    } else if matches!(index, 8 | 9) {
                        owed = vec![10, 11];
                    }
                    match random.u8(..6) {
                        0 => running.extend((index < 10).then_some(index)),
                        1 => drop(fixture.ends(&calls[index], Outcome::Failed)),
                        _ => {
                            fixture.ends(&calls[index], Outcome::Succeeded);
                            owed.retain(|check| *check != index);
                        }
                    }
                }
            }
            assert!(
                owed.is_empty() || fixture.refusal(&bash("git push")).is_some(),
                "seed {seed}"
            );
        }
        seen.insert(fixture.phase());
        let goals = if random.bool() {
            vec![write("src/lib.rs"), commit()]
        } else {
            vec![commit()]
        };
        for goal in &goals {
            let mut patience = 10;
            while let Some(refusal) = fixture.refusal(goal) {
                patience -= 1;
                assert!(patience > 0, "seed {seed} is stuck: {refusal}");
                follow(&fixture, refusal.split_once(" Instead: ").unwrap().1);
            }
            fixture.ends(goal, Outcome::Succeeded);
        }
    }
    assert_eq!(seen.len(), 8, "some phase was never reached");
}

#[test]
fn the_default_verification_is_looked_for_only_when_a_decision_needs_it() {
    for (profile, line, is_needed) in [
        (Profile::Protect, "cargo test", false),
        (
            Profile::Workflow,
            "git commit -m x && git log | head",
            false,
        ),
        (Profile::Workflow, "cargo test", true),
    ] {
        let fixture = Fixture::new(profile, "");
        for request in [read("src/lib.rs"), write("README.md"), bash(line)] {
            fixture.does(&request);
        }
        // What has been found once is kept, so only an earlier search can still know of this file.
        let project = &fixture.hook.project;
        std::fs::remove_file(project.root.join("Cargo.toml")).unwrap();
        assert_eq!(!project.verify().is_empty(), is_needed, "{profile}: {line}");
    }
}
