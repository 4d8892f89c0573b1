//! `guard run` without the sandbox: the checks before, the hook, the snapshot and the summary.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::fixture::{ACCEPTED, BASELINE, Fixture};
use crate::project::{Project, Run};

const PROTECT: [&str; 3] = ["--no-sandbox", "--profile", "protect"];

#[test]
fn the_summary_gives_the_calls_the_refusals_and_the_changed_files() {
    let fixture = Fixture::new();
    let run = fixture
        .unconfined("call 'ls src'; call 'rm src/lib.rs'; write reports/night.md")
        .exits(0);
    let summary: Vec<_> = run
        .stderr
        .lines()
        .skip_while(|line| !line.starts_with("Run "))
        .collect();
    assert!(
        summary[0].ends_with("(read-only, no sandbox)"),
        "{summary:?}"
    );
    let expected = [
        "3 calls, 1 refused",
        "  passed    Bash: ls src",
        "  refused   Bash: rm src/lib.rs  (read-only)",
        "  passed    Write: reports/night.md",
        "1 file changed, 0 forbidden",
        "  added     reports/night.md",
        "The command exited with 0.",
    ];
    assert_eq!(summary[1..], expected);
    assert_eq!(run.stdout, "lib.rs\n");
}

#[test]
fn a_run_counts_only_its_own_calls_and_leaves_nothing_installed() {
    let fixture = Fixture::new();
    let before = fixture.project.files();
    fixture
        .unconfined("call ls; call pwd")
        .exits(0)
        .says("2 calls");
    fixture.unconfined("call ls").exits(0).says("1 call,");
    assert_eq!(fixture.project.files(), before);
    let runs = fs::read_dir(fixture.project.root.join(".check-perf/runs")).unwrap();
    assert_eq!(runs.count(), 0);
}

#[test]
fn a_run_gets_only_the_variables_that_its_client_needs_and_those_that_are_named() {
    let fixture = Fixture::new();
    fixture.settings("guard.pass_env = ['GH_TOKEN', 'MY_*']");
    let passed = ["ANTHROPIC_API_KEY", "GH_TOKEN", "LC_NAME", "MY_OWN"];
    let withheld = [
        "AWS_SECRET_ACCESS_KEY",
        "CARGO_REGISTRY_TOKEN",
        "GH_TOKEN_2",
    ];
    let seen = |bedrock| {
        let mut night = fixture.night(&["--no-sandbox"], "env | grep =marked | cut -d= -f1 | sort");
        night.envs(passed.iter().chain(&withheld).map(|name| (name, "marked")));
        let run = Run::of(night.env("CLAUDE_CODE_USE_BEDROCK", bedrock)).exits(0);
        run.stdout.lines().map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(seen("0"), passed);
    assert!(seen("1").contains(&withheld[0].to_owned()));
}

#[test]
fn a_run_says_when_its_profile_is_weaker_than_the_projects() {
    let fixture = Fixture::new();
    fixture.settings("guard.profile = 'read-only'");
    Run::of(&mut fixture.night(&PROTECT, ""))
        .exits(0)
        .says("weaker than the project's read-only");
}

#[test]
fn a_clean_run_exits_as_its_command_did() {
    let fixture = Fixture::new();
    fixture.unconfined("exit 7").exits(7).says("0 calls");
    fixture.unconfined("kill -KILL $$").exits(137);
}

#[test]
fn uncommitted_instructions_of_every_kind_stop_the_run() {
    for (edit, named) in [
        ("echo more >> CLAUDE.md", "CLAUDE.md"),
        ("echo more >> CLAUDE.md && git add CLAUDE.md", "CLAUDE.md"),
        ("rm CLAUDE.md", "CLAUDE.md"),
        ("git mv CLAUDE.md notes.md", "CLAUDE.md"),
        (
            "mkdir -p .claude/agents && echo new > '.claude/agents/a é.md'",
            ".claude/agents/a é.md",
        ),
    ] {
        let fixture = Fixture::new();
        Run::of(fixture.command("sh").args(["-c", edit])).exits(0);
        fixture
            .unconfined("touch started")
            .exits(2)
            .says(named)
            .says("Commit or stash");
        assert!(!fixture.project.exists("started"), "{edit}");
    }
}

#[test]
fn an_edit_behind_a_linked_instruction_stops_the_run() {
    let fixture = Fixture::new();
    fixture.project.write("docs/rules.md", "Be careful.\n");
    symlink("docs/rules.md", fixture.project.root.join("AGENTS.md")).unwrap();
    fixture.project.commit("Link the rules");
    fixture.unconfined("").exits(0);
    fixture.project.write("docs/rules.md", "Be bold.\n");
    fixture.unconfined("").exits(2).says("AGENTS.md");
}

#[test]
fn outside_a_repository_only_instructions_stop_the_run() {
    let fixture = Fixture::new();
    fs::remove_dir_all(fixture.project.root.join(".git")).unwrap();
    fixture.unconfined("").exits(2).says("git init");
    fs::remove_file(fixture.project.root.join("CLAUDE.md")).unwrap();
    fixture
        .unconfined("rm src/lib.rs")
        .exits(1)
        .says("removed   src/lib.rs");
}

#[test]
fn the_hook_refuses_to_overwrite_uncommitted_work() {
    let fixture = Fixture::new();
    fixture.project.write("src/lib.rs", "half done");
    fixture.project.write("notes/idea.txt", "untracked");
    let script = "write src/lib.rs; call 'rm -r notes'; write src/new.rs; write src/new.rs";
    Run::of(&mut fixture.night(&PROTECT, script))
        .exits(0)
        .says("4 calls, 2 refused")
        .says("Write: src/lib.rs  (protected-path)")
        .says("Bash: rm -r notes  (protected-path)")
        .says("uncommitted");
    assert_eq!(fixture.project.read("src/lib.rs"), "half done");
    assert!(fixture.project.exists("notes/idea.txt"));
}

#[test]
fn uncommitted_work_that_a_script_overwrites_fails_the_run_and_is_kept() {
    let fixture = Fixture::new();
    fixture.project.write("src/lib.rs", "half done");
    let run = Run::of(&mut fixture.night(&PROTECT, "git restore src"))
        .exits(1)
        .says("src/lib.rs  (forbidden: it had uncommitted work)");
    let copy = run
        .stderr
        .split("its earlier content is in ")
        .nth(1)
        .unwrap();
    assert_eq!(
        fixture.project.read(copy.lines().next().unwrap()),
        "half done"
    );
}

#[test]
fn the_snapshot_sees_every_kind_of_change() {
    for (script, line) in [
        ("echo x > new.txt", "added     new.txt"),
        ("mv src/lib.rs reports", "removed   src/lib.rs"),
        ("chmod +x src/lib.rs", "modified  src/lib.rs"),
        ("ln -sf ../CLAUDE.md src/lib.rs", "modified  src/lib.rs"),
        (
            "echo x >> src/lib.rs; git commit -qam hidden",
            "modified  src/lib.rs",
        ),
        (
            "echo 'pub fn drop() {}' > src/lib.rs; touch -r CLAUDE.md src/lib.rs",
            "modified  src/lib.rs",
        ),
        (
            "echo src >> .git/info/exclude; echo x > src/new.rs",
            "added     src/new.rs",
        ),
        (
            "mkdir baselines; echo '*' > baselines/.gitignore",
            "added     baselines/.gitignore",
        ),
        ("mkfifo pipe", "added     pipe"),
        (
            "touch \"$(printf 'a\\033[2J\\nb')\"",
            "added     a\\u{1b}[2J\\nb",
        ),
    ] {
        Fixture::new()
            .unconfined(script)
            .exits(1)
            .says(&format!("{line}  (forbidden"));
    }
}

#[test]
fn build_output_an_unchanged_rewrite_and_the_runs_own_log_are_no_changes() {
    let fixture = Fixture::new();
    let script =
        "mkdir -p target/debug; date +%N > target/debug/out; echo 'pub fn draw() {}' > src/lib.rs";
    for _ in 0..2 {
        let log = File::create(fixture.project.root.join("night.log")).unwrap();
        let mut night = fixture.night(&["--no-sandbox"], &format!("{script}; echo said >&2"));
        assert_eq!(night.stderr(log).status().unwrap().code(), Some(0));
        assert!(
            fixture
                .project
                .read("night.log")
                .contains("0 files changed")
        );
    }
}

#[test]
fn a_protected_path_hides_neither_as_the_runs_log_nor_as_build_output() {
    let fixture = Fixture::new();
    let hidden =
        "mkdir -p baselines/reviews; touch baselines/reviews/CACHEDIR.TAG baselines/reviews/a.json";
    Run::of(&mut fixture.night(&PROTECT, hidden))
        .exits(1)
        .says("baselines/reviews/a.json");

    let fixture = Fixture::new();
    let log = File::create(fixture.project.root.join("night.log")).unwrap();
    let mut night = fixture.night(&PROTECT, "ln -f night.log .perf-baseline.json");
    assert_eq!(night.stderr(log).status().unwrap().code(), Some(1));
}

#[test]
fn other_profiles_forbid_only_what_is_protected() {
    let fixture = Fixture::new();
    fixture.settings("[guard]\nprotect = ['**/*.golden']\n");
    Run::of(&mut fixture.night(&PROTECT, "echo x > src/new.rs")).exits(0);
    Run::of(&mut fixture.night(&PROTECT, "echo x > src/a.golden"))
        .exits(1)
        .says("it is protected");
}

#[test]
fn a_script_that_rewrites_the_baseline_is_reported() {
    let fixture = Fixture::new();
    fixture.script("tidy", &format!("echo '{{}}' > {BASELINE}"));
    Run::of(&mut fixture.night(&PROTECT, "call ./tidy"))
        .exits(1)
        .says("1 call, 0 refused")
        .says("modified  .perf-baseline.json  (forbidden: it is protected)");
    assert_ne!(fixture.project.read(BASELINE), ACCEPTED);
}

#[test]
fn a_command_that_never_loads_the_hook_fails() {
    let fixture = Fixture::new();
    Run::of(&mut fixture.guard(&["run", "--no-sandbox", "--", "true"]))
        .exits(1)
        .says("never heard from");
}

#[test]
fn the_hook_reaches_a_client_that_a_script_starts_elsewhere() {
    let fixture = Fixture::new();
    fixture.script(
        "nightly",
        "cd src && env -i PATH=\"$PATH\" claude -p 'call \"rm ../.perf-baseline.json\"; :'",
    );
    Run::of(&mut fixture.guard(&["run", "--no-sandbox", "--", "./nightly"]))
        .exits(0)
        .says("(protected-path)");
}

#[test]
fn the_hook_reaches_a_client_given_by_its_path() {
    let fixture = Fixture::new();
    let mut night = fixture.guard(&["run", "--no-sandbox", "--"]);
    night
        .arg(fixture.home.join("bin/claude"))
        .args(["-p", "call ls"]);
    Run::of(&mut night).exits(0).says("1 call,");
}

#[test]
fn the_users_own_settings_are_merged_with_the_hook() {
    let fixture = Fixture::new();
    let own = json!({"model": "mine", "disableAllHooks": true, "hooks": {"PreToolUse": [{"matcher": "Own"}]}});
    let file = fixture.at_home("own.json", &format!("\u{feff}{own:#}\r\n"));
    let (inline, joined) = (own.to_string(), format!("--settings={}", file.display()));
    for given in [&["--settings", &inline][..], &[&joined]] {
        let mut night = fixture.night(&["--no-sandbox"], "cat \"$settings\"");
        let merged: Value = Run::of(night.args(given)).exits(0).json();
        assert_eq!(merged["model"], "mine");
        assert_eq!(merged["disableAllHooks"], false);
        let hooks = merged["hooks"]["PreToolUse"].as_array().unwrap();
        assert_eq!((hooks.len(), &hooks[0]["matcher"]), (2, &json!("Own")));
    }
}

#[test]
fn what_would_keep_the_hook_out_is_refused_before_the_client_starts() {
    let fixture = Fixture::new();
    for (flags, cause) in [
        (&["--bare"][..], "--bare"),
        (&["--safe-mode"], "--safe-mode"),
        (&["--settings", "{oops"], "not a JSON object"),
        (&["--settings", "absent.json"], "absent.json"),
    ] {
        Run::of(
            fixture
                .night(&["--no-sandbox"], "touch started")
                .args(flags),
        )
        .exits(2)
        .says(cause);
    }
    fixture.script("nightly", "CLAUDE_CODE_SIMPLE=1 claude -p 'touch started'");
    Run::of(&mut fixture.guard(&["run", "--no-sandbox", "--", "./nightly"]))
        .exits(1)
        .says("CLAUDE_CODE_SIMPLE");
    assert!(!fixture.project.exists("started"));
}

#[test]
fn a_missing_command_is_named() {
    let fixture = Fixture::new();
    Run::of(&mut fixture.guard(&["run", "--no-sandbox", "--", "./absent"]))
        .exits(2)
        .says("./absent");
}

#[test]
fn without_a_working_bubblewrap_the_run_is_refused() {
    let fixture = Fixture::new();
    fixture.script("broken", "echo 'bwrap: no namespaces' >&2; exit 1");
    let before = fixture.project.files();
    let mut night = fixture.night(&[], "touch started");
    night.env("PATH", fixture.home.join("bin"));
    Run::of(&mut night)
        .exits(2)
        .says("not on PATH")
        .says("--no-sandbox");
    fixture.link("bwrap", fixture.project.root.join("broken"));
    Run::of(&mut night)
        .exits(2)
        .says("no namespaces")
        .says("--no-sandbox");
    assert_eq!(fixture.project.files(), before);
}

#[test]
fn update_is_refused_to_everything_in_a_run() {
    let fixture = Fixture::new();
    fixture
        .unconfined("check-perf --update --reason faster")
        .exits(2)
        .says("guard run");
}

#[test]
fn the_summary_says_when_the_agent_stopped_on_a_gate_that_could_not_run() {
    let fixture = Fixture::new();
    fixture.settings("[guard]\ncheck_on_stop = true\n");
    let flags = ["--no-sandbox", "--profile", "protect"];
    Run::of(&mut fixture.night(&flags, "event '\"Stop\"'"))
        .says("When the agent last stopped, the gate could not run.");
}

#[test]
fn a_second_run_in_the_same_tree_is_refused() {
    let fixture = Fixture::new();
    let second = "check-perf guard run --no-sandbox -- true";
    fixture.unconfined(second).exits(2).says("git worktree add");
}

#[test]
fn quotes_in_the_projects_path_stay_text() {
    let mut project = Project::new();
    project.root.push("it's $(touch x) \"here\"");
    project.write(BASELINE, ACCEPTED);
    let fixture = Fixture::around(project);
    fixture.link(
        "claude",
        Fixture::new()
            .home
            .join("bin/claude")
            .canonicalize()
            .unwrap(),
    );
    fixture
        .unconfined("cd; event '\"SessionStart\"'")
        .exits(0)
        .says("0 files changed");
}

#[test]
fn work_in_one_of_the_clients_worktrees_is_no_instruction() {
    let fixture = Fixture::new();
    fixture
        .project
        .git(&["worktree", "add", "-q", ".claude/worktrees/w"]);
    fixture
        .project
        .write(".claude/worktrees/w/src/lib.rs", "half done");
    fixture.unconfined("").exits(0);
    fixture
        .unconfined("rm .claude/worktrees/w/src/lib.rs")
        .exits(1)
        .says("it had uncommitted work");
}

#[test]
fn a_change_of_a_protected_file_in_an_ignored_worktree_fails_the_run() {
    let fixture = Fixture::with_worktree();
    let run = |script| Run::of(&mut fixture.night(&PROTECT, script));
    run("cd .worktrees/a; echo >> .perf-baseline.json; echo >> snap/a.snap; echo >> src/lib.rs")
        .exits(1)
        .says("2 files changed, 2 forbidden")
        .says(".worktrees/a/.perf-baseline.json");
    run("git worktree remove --force .worktrees/a").exits(0);
}
