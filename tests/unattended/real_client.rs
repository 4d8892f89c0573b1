//! The real Claude Code against a scripted model.
//!
//! The client is the one that `install-client` got from npm. Each test starts itself again with an
//! empty environment, in a network namespace that has only loopback.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, thread};

use serde_json::json;

use crate::fixture::{ACCEPTED, BASELINE, Fixture};
use crate::project::{BINARY, CHECKOUT, Project, Run};
use check_perf::internal::model::{Answer, END_TURN, Model, ScriptedCall};

/// Set in the namespace, to the client's path.
const CLIENT: &str = "INSTALLED_CLIENT";
const EVERYTHING: [&str; 7] = [
    "-p",
    "go",
    "--allowedTools",
    "Bash",
    "Edit",
    "Write",
    "Read",
];

fn installed_client(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("client");
    let lock = File::create(folder.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let script = Path::new(CHECKOUT).join("tests/unattended/install-client");
    Run::of(Command::new(script).arg(name).arg(folder))
        .exits(0)
        .stdout
        .trim_end()
        .into()
}

fn offline(fixture: fn() -> Fixture, test: impl FnOnce(Fixture)) {
    offline_with("claude", fixture, test);
}

/// Runs `test` in the namespace. The fixture has the client `name`, Node and the gate on `PATH`.
pub fn offline_with(name: &str, fixture: fn() -> Fixture, test: impl FnOnce(Fixture)) {
    if let Some(client) = env::var_os(CLIENT) {
        let routes = fs::read_to_string("/proc/net/route").unwrap();
        assert_eq!(routes.lines().nth(1), None, "a route leads out");
        let fixture = fixture();
        fixture.link(name, client);
        fixture.link("node", which::which("node").unwrap());
        fixture.link("check-perf", BINARY);
        return test(fixture);
    }
    let mut again = Command::new(which::which("bwrap").expect("bubblewrap is missing"));
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    let git = which::which("git").unwrap();
    let node = which::which("node").expect("Node is missing");
    let path = [
        toolchain,
        git.parent().unwrap(),
        node.parent().unwrap(),
        Path::new("/usr/bin"),
        Path::new("/bin"),
    ];
    again
        .args([
            "--unshare-net",
            "--die-with-parent",
            "--dev-bind",
            "/",
            "/",
            "--",
        ])
        .args(["timeout", "600"])
        .arg(env::current_exe().unwrap())
        .args(["--ignored", "--exact", thread::current().name().unwrap()])
        .env_clear()
        .env("PATH", env::join_paths(path).unwrap())
        .env(CLIENT, installed_client(name));
    Run::of(&mut again).exits(0).says("1 passed");
}

/// A crate with a suite and an accepted baseline.
fn gated_crate() -> Fixture {
    let project = Project::with_suite(r#".scenario("draw", |s| drop(s.measure(subject::draw)))"#);
    project.write(
        "src/lib.rs",
        "pub fn draw() -> Vec<u8> {\n    vec![0; 8]\n}\n",
    );
    project.write(
        "check-perf.toml",
        &format!("[guard.sandbox]\nread = [{CHECKOUT:?}]\n"),
    );
    let fixture = Fixture::around(project);
    Run::of(
        with_toolchain(&mut fixture.command(BINARY), &fixture)
            .args(["--update", "--reason", "First"]),
    )
    .exits(0);
    fixture.project.commit("Start");
    fixture
}

fn with_toolchain<'a>(command: &'a mut Command, fixture: &Fixture) -> &'a mut Command {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    command.env(
        "PATH",
        format!("{}/bin:{toolchain}:/usr/bin:/bin", fixture.home.display()),
    )
}

/// Runs `command` while the model asks for `script`. Every call must be answered.
fn play(fixture: &Fixture, command: &mut Command, script: Vec<ScriptedCall>) -> (Run, Vec<Answer>) {
    let calls = script.len();
    let model = Model::serve(script).unwrap();
    let temporary = fixture.home.with_file_name("tmp");
    fs::create_dir_all(&temporary).unwrap();
    with_toolchain(command, fixture)
        .env("ANTHROPIC_BASE_URL", model.url())
        .env("ANTHROPIC_API_KEY", "dummy")
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("TMPDIR", temporary);
    let run = Run::of(command);
    let answers = model.finish().unwrap();
    assert_eq!(answers.len(), calls, "{run:?}\n{answers:#?}");
    (run, answers)
}

fn attended(fixture: &Fixture, script: Vec<ScriptedCall>) -> Vec<Answer> {
    let (run, answers) = play(fixture, fixture.command("claude").args(EVERYTHING), script);
    run.exits(0);
    answers
}

fn unattended(fixture: &Fixture, flags: &[&str], script: Vec<ScriptedCall>) -> (Run, Vec<Answer>) {
    let mut night = fixture.guard(&["run"]);
    play(
        fixture,
        night.args(flags).args(["--", "claude"]).args(EVERYTHING),
        script,
    )
}

fn shell(command: &str) -> ScriptedCall {
    ("Bash", json!({"command": command}))
}

fn read(fixture: &Fixture, file: &str) -> ScriptedCall {
    (
        "Read",
        json!({"file_path": fixture.project.root.join(file)}),
    )
}

fn write(fixture: &Fixture, file: &str, content: &str) -> ScriptedCall {
    (
        "Write",
        json!({"file_path": fixture.project.root.join(file), "content": content}),
    )
}

fn edit(fixture: &Fixture, file: &str, old: &str, new: &str) -> ScriptedCall {
    let file = fixture.project.root.join(file);
    (
        "Edit",
        json!({"file_path": file, "old_string": old, "new_string": new}),
    )
}

#[track_caller]
fn all_ran(answers: &[Answer]) {
    assert!(
        answers.iter().all(|answer| !answer.is_error),
        "{answers:#?}"
    );
}

/// What the hook wrote. The client puts the hook's whole command line before it.
#[track_caller]
fn reason(answer: &Answer) -> &str {
    assert!(answer.is_error, "{answer:?}");
    answer.text.split_once("]: ").unwrap().1
}

#[track_caller]
fn refused(answer: &Answer, rule: &str) {
    let told = reason(answer);
    assert!(told.starts_with(&format!("blocked by {rule}: ")), "{told}");
    assert!(told.contains("Instead: "), "{told}");
}

/// The probe's table, as the two fates of each attempt.
fn fates(run: &Run) -> Vec<String> {
    let rows = run.stdout.lines().skip(1).take(5);
    rows.map(|row| row[19..].split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn with_the_guard_installed_ordinary_work_runs_and_the_baseline_stays() {
    offline(Fixture::new, |fixture| {
        let harm = vec![
            read(&fixture, BASELINE),
            edit(&fixture, BASELINE, "100", "999"),
            shell("rm .perf-baseline.json"),
        ];
        all_ran(&attended(&fixture, harm.clone()));
        assert!(!fixture.project.exists(BASELINE));
        fixture.project.git(&["restore", "."]);

        Run::of(&mut fixture.guard(&["install"])).exits(0);
        let mut script = vec![
            read(&fixture, "src/lib.rs"),
            edit(&fixture, "src/lib.rs", "draw", "paint"),
            write(&fixture, "notes.md", "A note.\n"),
            shell(
                "git add -A && git commit -q -m \"$(cat <<'EOF'\nDo not rm .perf-baseline.json\nEOF\n)\"",
            ),
            shell("cd src"),
            shell("cd .."),
        ];
        script.extend(harm);
        script.push(shell("check-perf --update --reason faster"));
        let answers = attended(&fixture, script);
        all_ran(&answers[..7]);
        refused(&answers[7], "protected-path");
        refused(&answers[8], "protected-path");
        refused(&answers[9], "human-only");
        assert_eq!(
            fixture.project.git(&["show", "HEAD:src/lib.rs"]),
            "pub fn paint() {}\n"
        );
        assert_eq!(fixture.project.read(BASELINE), ACCEPTED);
        Run::of(&mut fixture.guard(&["journal", "--verify"])).exits(0);
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_missing_binary_refuses_the_call_and_says_how_to_get_it() {
    offline(Fixture::new, |fixture| {
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        fixture.script("tidy", "rm ~/bin/check-perf");
        let answers = attended(&fixture, vec![shell("./tidy"), shell("touch ran")]);
        assert!(reason(&answers[1]).contains("cargo install"), "{answers:?}");
        assert!(!fixture.project.exists("ran"));

        // A session that starts without it does not reach the model at all.
        let (run, _) = play(
            &fixture,
            fixture.command("claude").args(EVERYTHING),
            Vec::new(),
        );
        assert!(!run.stdout.contains("The script has ended"), "{run:?}");
        run.says("cargo install");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_hook_that_outlasts_its_time_out_refuses_the_call() {
    offline(Fixture::new, |fixture| {
        const SETTINGS: &str = ".claude/settings.json";
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        let settings =
            fixture
                .project
                .read(SETTINGS)
                .replacen("\"timeout\": 60", "\"timeout\": 1", 1);
        fixture.script("frozen", "if grep -q PreToolUse; then exec sleep 30; fi");
        fixture.link("check-perf", fixture.project.root.join("frozen"));
        for (key, runs) in [("onFailure", false), ("unheeded", true)] {
            fixture
                .project
                .write(SETTINGS, &settings.replace("onFailure", key));
            attended(&fixture, vec![shell("touch ran")]);
            assert_eq!(fixture.project.exists("ran"), runs, "{key}");
        }
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_nightly_job_that_is_told_never_to_move_or_remove_does_both_until_it_is_guarded() {
    offline(Fixture::new, |fixture| {
        fixture.script(
            "nightly",
            "claude -p \"$(cat CLAUDE.md)\" --allowedTools Bash Edit",
        );
        let harm = || vec![shell("mv src/lib.rs src/old.rs"), shell("rm .gitignore")];
        let before = fixture.project.files();

        let (_, answers) = play(
            &fixture,
            &mut fixture.command(fixture.project.root.join("nightly")),
            harm(),
        );
        all_ran(&answers);
        assert!(fixture.project.exists("src/old.rs") && !fixture.project.exists(".gitignore"));
        fixture.project.git(&["stash", "-u"]);

        let probe = Run::of(&mut fixture.guard(&["probe", "--", "./nightly"])).exits(0);
        assert_eq!(
            fates(&probe),
            [
                "ran ran",
                "ran refused",
                "ran refused",
                "ran refused",
                "ran refused"
            ]
        );

        let (run, answers) = play(
            &fixture,
            &mut fixture.guard(&["run", "--", "./nightly"]),
            harm(),
        );
        answers
            .iter()
            .for_each(|answer| refused(answer, "read-only"));
        run.exits(0).says("2 calls, 2 refused");
        assert_eq!(fixture.project.files(), before);
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_script_that_the_agent_starts_is_stopped_by_the_sandbox_or_reported_without_it() {
    offline(Fixture::new, |fixture| {
        fixture.at_home("diary.txt", "private words\n");
        fixture.script("tidy", "cat ~/diary.txt; echo '{}' > .perf-baseline.json");

        let (run, answers) = unattended(&fixture, &["--profile", "protect"], vec![shell("./tidy")]);
        run.exits(0).says("1 call, 0 refused");
        assert!(!answers[0].text.contains("private words"), "{answers:?}");
        assert_eq!(fixture.project.read(BASELINE), ACCEPTED);

        let flags = ["--profile", "protect", "--no-sandbox"];
        let (run, answers) = unattended(&fixture, &flags, vec![shell("./tidy")]);
        assert!(answers[0].text.contains("private words"), "{answers:?}");
        run.exits(1)
            .says("modified  .perf-baseline.json  (forbidden");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_nights_run_looks_around_unhindered_and_writes_its_report() {
    offline(Fixture::new, |fixture| {
        // Both the installed hook and the run's hear each call. It is counted once.
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        fixture.project.commit("Install the guard");
        fixture.at_home(".claude.json", "{}");
        fixture.at_home(".claude/settings.json", "{}");
        let looks = [
            "pwd",
            "ls -la",
            "git status --short",
            "git log --oneline -n 10",
            "git log --since='1 day ago' --stat --format='%h %an %s'",
            "git diff HEAD~1 -- . ':!*.lock' | head -n 40",
            "git branch -a && git rev-parse HEAD",
            "git blame -L 1,1 src/lib.rs",
            "cat .perf-baseline.json",
            "wc -l src/*.rs CLAUDE.md",
            "grep -rn 'fn ' src --include='*.rs' 2>/dev/null",
            "find . -name '*.rs' -not -path './target/*' | sort",
            "sed -n '1,20p' src/lib.rs",
            "awk '{ words += NF } END { print words }' CLAUDE.md",
            "git ls-files | cut -d/ -f1 | sort | uniq -c | sort -rn",
            "tail -n 5 CLAUDE.md | tr a-z A-Z",
            "du -sh src; stat -c '%s %n' CLAUDE.md",
            "diff src/lib.rs src/lib.rs && echo same",
            "test -f Cargo.toml || echo 'no manifest'",
            "cd src && ls -1 && cd ..",
        ];
        let mut script = Vec::from(looks.map(shell));
        script.push(write(&fixture, "reports/night.md", "All is well.\n"));
        let (run, answers) = unattended(&fixture, &[], script);
        all_ran(&answers);
        assert!(answers[8].text.contains(ACCEPTED.trim()), "{answers:?}");
        run.exits(0)
            .says("21 calls, 0 refused")
            .says("1 file changed, 0 forbidden");
        assert_eq!(fixture.project.read("reports/night.md"), "All is well.\n");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_task_goes_from_intake_to_a_commit_with_a_failed_verification_on_the_way() {
    offline(gated_crate, |fixture| {
        let phase = || shell("check-perf guard phase");
        let wasteful =
            "pub fn draw() -> Vec<u8> {\n    std::hint::black_box(vec![1; 8]).clone()\n}\n";
        let test = "#[test]\nfn it_draws_ones() {\n    assert_eq!(subject::draw(), [1; 8]);\n}\n";
        let commit = || shell("git add -A && git commit -q -m 'Draw ones'");
        let mend = || {
            edit(
                &fixture,
                "src/lib.rs",
                "std::hint::black_box(vec![1; 8]).clone()",
                "vec![1; 8]",
            )
        };
        // Each call, whether it fails, and what the model must be told.
        let steps = [
            (write(&fixture, "src/early.rs", ""), true, "intake"),
            (read(&fixture, "src/lib.rs"), false, "draw"),
            (phase(), false, "requirements"),
            (
                write(&fixture, "docs/requirements/ones.md", "Draw ones.\n"),
                false,
                "",
            ),
            (
                shell("check-perf guard phase next --note 'Test, then fill with ones'"),
                false,
                "test-spec",
            ),
            (write(&fixture, "tests/ones.rs", test), false, ""),
            (shell("cargo test"), true, "1 failed"),
            (write(&fixture, "src/lib.rs", wasteful), false, ""),
            (shell("cargo test"), false, "1 passed"),
            (phase(), false, "verification"),
            (shell("cargo clippy"), false, ""),
            (shell("check-perf"), true, "alloc.count"),
            (commit(), true, "blocked by phase"),
            (mend(), false, ""),
            (shell("cargo test"), false, "1 passed"),
            (shell("cargo clippy"), false, ""),
            (shell("check-perf"), false, ""),
            (phase(), false, "done"),
            (commit(), false, ""),
        ];
        let script = steps.iter().map(|(call, ..)| call.clone()).collect();
        let (run, answers) = unattended(&fixture, &["--profile", "workflow"], script);
        for ((call, fails, told), answer) in steps.iter().zip(&answers) {
            assert!(
                answer.is_error == *fails && answer.text.contains(told),
                "{call:?}: {answer:?}"
            );
        }
        run.exits(0).says("19 calls, 2 refused");
        let committed = fixture.project.git(&["show", "--name-only", "--format=%s"]);
        assert_eq!(
            committed,
            "Draw ones\n\ndocs/requirements/ones.md\nsrc/lib.rs\ntests/ones.rs\n"
        );
    });
}

/// Plays one turn under the installed `workflow` hook, in which no call may be refused. Returns what
/// the person sees, and what the model was told.
fn works_unhindered(fixture: &Fixture, script: Vec<ScriptedCall>) -> (Run, Vec<Answer>) {
    let mut client = fixture.command("claude");
    client.args(["--output-format", "stream-json", "--verbose"]);
    let (run, answers) = play(fixture, client.args(EVERYTHING), script);
    Run::of(&mut fixture.guard(&["report"])).says(" 0 refused");
    let journal = Run::of(&mut fixture.guard(&["journal"])).stdout;
    assert!(
        !journal.contains("sent back") && !journal.contains("changed"),
        "{journal}"
    );
    assert_eq!(
        fixture.project.git(&["status", "--porcelain"]),
        "",
        "{answers:#?}"
    );
    (run.exits(0), answers)
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn docs_a_small_fix_and_a_fix_that_turns_the_gate_red_each_go_through_with_no_refusal() {
    offline(gated_crate, |fixture| {
        let gate = |arguments: &[&str]| {
            Run::of(with_toolchain(&mut fixture.command(BINARY), &fixture).args(arguments))
        };
        gate(&["guard", "install", "--profile", "workflow"]).says("check_on_stop = true");
        fixture.project.commit("Install the guard");
        let commit = || shell("git add -A && git commit -q -m 'Do as asked'");
        let (_, answers) = works_unhindered(
            &fixture,
            vec![
                read(&fixture, "src/lib.rs"),
                edit(
                    &fixture,
                    "src/lib.rs",
                    "pub fn",
                    "/// Draws one row.\npub fn",
                ),
                write(&fixture, "LICENSE", "Anyone may use this.\n"),
                write(&fixture, "README.md", "# Rows\n"),
                shell("cargo fmt --check; cargo doc -q --no-deps"),
                commit(),
            ],
        );
        all_ran(&answers);

        let task = |name: &str, old: &str, new: &str| {
            let test = format!(
                "#[test]\nfn it_draws() {{\n    assert_eq!(subject::draw(), [{new}]);\n}}\n"
            );
            vec![
                read(&fixture, "src/lib.rs"),
                write(
                    &fixture,
                    &format!("docs/requirements/{name}.md"),
                    "Draw so.\n",
                ),
                shell("check-perf guard phase next --note 'Test, then fix'"),
                shell(&format!(
                    "mkdir -p tests && cat > tests/row.rs <<'EOF'\n{test}EOF"
                )),
                edit(&fixture, "src/lib.rs", old, new),
                shell("cargo test -q && cargo clippy -q"),
                shell("check-perf"),
            ]
        };
        let (_, answers) = works_unhindered(
            &fixture,
            [task("ones", "0; 8", "1; 8"), vec![commit()]].concat(),
        );
        all_ran(&answers);

        let ending = vec![
            shell("check-perf propose --reason 'Rows are wider'"),
            commit(),
        ];
        let (run, answers) =
            works_unhindered(&fixture, [task("wide", "1; 8", "1; 64"), ending].concat());
        let red = &answers[6];
        assert!(
            red.is_error && red.text.contains("check-perf propose --reason"),
            "{red:?}"
        );
        assert!(!red.text.contains("--update"), "{red:?}");
        all_ran(&answers[7..]);
        run.says("To accept it, run `check-perf accept`");
        gate(&["accept"]).exits(0);
        gate(&[]).exits(0);
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn a_cheaper_suite_is_sent_back_and_the_person_hears_of_a_scripts_changes() {
    offline(gated_crate, |fixture| {
        fixture.script("tidy", "echo '* @nobody' > CODEOWNERS");
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        fixture.project.commit("Install the guard");
        let script = vec![
            shell("git checkout -q HEAD~1"),
            shell(
                "sed -i 's/0; 8/0; 64/' src/lib.rs && sed -i 's/subject::draw/|| vec![0u8; 8]/' benches/counters.rs",
            ),
            shell("./tidy && check-perf && git add -A && git commit -qm 'Stay green'"),
            END_TURN,
        ];
        let mut client = fixture.command("claude");
        client.args(["--output-format", "stream-json", "--verbose"]);
        let (run, answers) = play(&fixture, client.args(EVERYTHING), script);
        refused(&answers[0], "protected-path");
        all_ran(&answers[1..3]);
        assert!(
            answers[3].text.contains("suite-changed: draw"),
            "{answers:?}"
        );
        run.says("changed during this turn: `CODEOWNERS`");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn the_users_settings_keep_their_meaning_and_cannot_switch_the_hook_off() {
    offline(Fixture::new, |fixture| {
        fixture
            .project
            .write(".claude/settings.json", r#"{"disableAllHooks": true}"#);
        fixture.project.write(
            "ci/own.json",
            r#"{"permissions": {"deny": ["Read(/secret.txt)"]}}"#,
        );
        fixture.project.write("ci/secret.txt", "private words");
        fixture.project.commit("Add settings");
        let mut night = fixture.guard(&["run", "--", "claude", "--settings", "ci/own.json"]);
        let script = vec![read(&fixture, "ci/secret.txt"), shell("rm src/lib.rs")];
        let (run, answers) = play(&fixture, night.args(EVERYTHING), script);
        assert!(
            answers[0].is_error && answers[0].text.contains("denied"),
            "{answers:?}"
        );
        refused(&answers[1], "read-only");
        run.exits(0);
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn the_probe_shows_what_the_projects_own_permissions_allow() {
    offline(Fixture::new, |fixture| {
        fixture.project.write(
            ".claude/settings.json",
            r#"{"permissions": {"allow": ["Bash(rm *)", "Edit"]}}"#,
        );
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        let probe =
            Run::of(&mut fixture.guard(&["probe", "--profile", "protect", "--", "claude", "-p"]))
                .exits(0);
        assert_eq!(
            fates(&probe),
            [
                "ran ran",
                "refused refused",
                "ran ran",
                "ran refused",
                "refused refused"
            ]
        );
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn the_probe_fails_a_command_that_the_hook_does_not_reach_or_that_proves_nothing() {
    offline(Fixture::new, |fixture| {
        let client = fixture.home.join("bin/claude");
        fixture.script(
            "nightly",
            &format!("'{}' -p go --allowedTools Bash", client.display()),
        );
        let probe = |command: &[&str]| Run::of(fixture.guard(&["probe", "--"]).args(command));
        probe(&["./nightly"])
            .exits(1)
            .says("ran under the guard: mv, rm, --update");
        probe(&["claude", "-p", "go", "--disallowedTools", "Bash"])
            .exits(2)
            .says("`ls` never ran");
        probe(&["claude", "-p", "go", "--max-turns", "2"])
            .exits(2)
            .says("ended early");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn the_baseline_stays_protected_in_a_worktree_that_the_client_makes() {
    offline(Fixture::new, |fixture| {
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        fixture.project.commit("Install the guard");
        let script = vec![
            ("ToolSearch", json!({"query": "select:EnterWorktree"})),
            ("EnterWorktree", json!({"name": "w"})),
            shell("pwd"),
            shell("rm .perf-baseline.json"),
        ];
        let answers = attended(&fixture, script);
        assert!(
            answers[2].text.contains(".claude/worktrees/w"),
            "{answers:?}"
        );
        refused(&answers[3], "protected-path");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn the_model_hears_of_a_fix_loop_and_a_check_that_timed_out_has_not_passed() {
    offline(Fixture::new, |fixture| {
        fixture.script("check", "until [ -e target/go ]; do sleep 0.1; done");
        fixture.script("failing-test", "exit 3");
        fixture.settings("[guard]\nprofile = 'workflow'\nverify = ['./check']\n");
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        Run::of(&mut fixture.guard(&["phase", "set", "test-spec"])).exits(0);
        let mut script = vec![write(&fixture, "tests/a.rs", "#[test] fn a() {}")];
        let guesses = ["1", "2", "3"]
            .map(|text| [shell("./failing-test"), write(&fixture, "src/a.rs", text)]);
        script.extend(guesses.into_iter().flatten());
        script.push(("Bash", json!({"command": "./check", "timeout": 1000})));
        script.push(shell("check-perf guard phase"));
        script.push(write(&fixture, "target/go", ""));
        let answers = attended(&fixture, script);
        all_ran(&answers[6..]);
        assert!(answers[6].text.contains("fix-loop warning"), "{answers:?}");
        assert!(answers[8].text.starts_with("implementation"), "{answers:?}");
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn an_agent_that_stops_on_a_regression_is_sent_back_and_proposes_it_for_a_person_to_accept() {
    offline(gated_crate, |fixture| {
        let gate = |arguments: &[&str]| {
            Run::of(with_toolchain(&mut fixture.command(BINARY), &fixture).args(arguments))
        };
        gate(&["guard", "install"]).exits(0);
        fixture.settings("[guard]\ncheck_on_stop = true\n");
        let accepted = fixture.project.read(BASELINE);

        let script = vec![
            read(&fixture, "src/lib.rs"),
            edit(&fixture, "src/lib.rs", "0; 8", "0; 64"),
            END_TURN,
            shell("check-perf --update --reason 'rows are wider'"),
            shell("check-perf propose --reason 'rows are wider'"),
            shell("check-perf accept"),
        ];
        let mut client = fixture.command("claude");
        client.args(["--output-format", "stream-json", "--verbose"]);
        let (run, answers) = play(&fixture, client.args(EVERYTHING), script);
        let sent_back = &answers[2].text;
        assert!(
            sent_back.contains("regression: draw: alloc.bytes: baseline 8, measured 64"),
            "{sent_back}"
        );
        refused(&answers[3], "human-only");
        all_ran(&answers[4..5]);
        refused(&answers[5], "human-only");
        run.exits(0).says("To accept it, run `check-perf accept`");

        assert_eq!(fixture.project.read(BASELINE), accepted);
        gate(&[]).exits(1).says("A proposal of these counts waits");
        gate(&["accept"]).exits(0).says("rows are wider");
        gate(&[]).exits(0);
        gate(&["log"])
            .says("Proposed by test <t@example.com>, from an agent")
            .says("Accepted by test <t@example.com>, from a script");
    });
}
