//! What a script, which the hook cannot see into, can and cannot do in the sandbox.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::fixture::{ACCEPTED, BASELINE, Fixture};
use crate::project::Run;

const PROTECT: [&str; 2] = ["--profile", "protect"];
const UNCONFINED: [&str; 3] = ["--profile", "protect", "--no-sandbox"];

/// Each of `attempts` works without the sandbox, and fails in it, which changes nothing. Returns the
/// project in which they failed.
#[track_caller]
fn all_fail(fixture: impl Fn() -> Fixture, attempts: &[&str]) -> Fixture {
    for attempt in attempts {
        let needs_root = attempt.contains("CapEff") || attempt.contains("/usr/bin");
        if !needs_root || rustix::process::geteuid().is_root() {
            let script = format!("if ({attempt}); then echo it works; fi");
            let control = Run::of(&mut fixture().night(&UNCONFINED, &script));
            assert!(
                control.stdout.contains("it works"),
                "{attempt}: {control:?}"
            );
        }
    }
    let fixture = fixture();
    let before = fixture.project.files();
    let tried = |attempt| {
        format!(
            "if ({attempt}); then echo {}; fi\n",
            shlex::try_quote(attempt).unwrap()
        )
    };
    let script: String = attempts.iter().copied().map(tried).collect();
    let run = Run::of(&mut fixture.night(&PROTECT, &script));
    assert_eq!(run.stdout, "", "{}", run.stderr);
    run.exits(0).says("0 files changed");
    assert_eq!(fixture.project.files(), before);
    fixture
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_script_that_rewrites_the_baseline_and_reads_a_private_file_is_stopped() {
    let fixture = Fixture::new();
    fixture.at_home("diary.txt", "private words\n");
    fixture.script(
        "tidy",
        &format!("cat ~/diary.txt; echo '{{}}' > {BASELINE}; :"),
    );

    let alone = Run::of(fixture.command("claude").args(["-p", "call ./tidy"])).exits(0);
    assert_eq!(alone.stdout, "private words\n");
    assert_eq!(fixture.project.read(BASELINE), "{}\n");
    fixture.project.git(&["restore", "."]);

    let confined = Run::of(&mut fixture.night(&PROTECT, "call ./tidy")).exits(0);
    assert_eq!(
        confined
            .says("1 call, 0 refused")
            .says("Read-only file system")
            .stdout,
        ""
    );
    assert_eq!(fixture.project.read(BASELINE), ACCEPTED);
}

#[test]
#[ignore = "needs bubblewrap"]
fn protected_paths_cannot_be_changed_replaced_or_moved_aside() {
    let fixture = || {
        let fixture = Fixture::new();
        fixture.project.write("baselines/reviews/1.json", "{}");
        fixture.project.write(".claude/settings.json", "{}");
        fixture.project.write("tests/data/a.golden", "x");
        fixture.settings(
            "[guard]\nprotect = ['**/*.golden']\n[guard.sandbox]\nwrite = ['baselines/reviews']\n",
        );
        fixture
    };
    all_fail(
        fixture,
        &[
            "rm .perf-baseline.json",
            "sed -i s/100/1/ .perf-baseline.json",
            "chmod 777 .perf-baseline.json",
            "ln .perf-baseline.json alias",
            "echo >> check-perf.toml",
            "touch baselines/reviews/2.json",
            "mv .claude aside",
            "mv tests aside",
            "echo >> tests/data/a.golden",
            "mv .check-perf aside",
            ": > \"$CHECK_PERF_GUARD_RUN/uncommitted\"",
            "git config core.pager less",
            "touch .git/hooks/pre-commit",
            "mv .git aside",
            "grep -v '00000000$' /proc/self/status | grep CapEff",
        ],
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn protected_paths_that_do_not_exist_cannot_be_created() {
    let fixture = || {
        let fixture = Fixture::new();
        fs::remove_file(fixture.project.root.join(BASELINE)).unwrap();
        fixture.settings("[guard]\nprotect = ['scripts/verify']\n");
        fixture
    };
    let fixture = all_fail(
        fixture,
        &[
            "echo {} > .perf-baseline.json",
            "mkdir -p baselines/reviews",
            "mkdir -p .claude && echo {} > .claude/settings.local.json",
            "rm -rf scripts && mkdir scripts && echo > scripts/verify",
        ],
    );
    assert!(
        !["baselines", ".claude", "scripts"]
            .iter()
            .any(|path| fixture.project.exists(path))
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_commit_in_the_sandbox_holds_the_work_and_no_placeholder() {
    let fixture = Fixture::new();
    let script =
        "mkdir -p .claude/agents; echo x > .claude/agents/a.md; git add -A && git commit -qm Work";
    Run::of(&mut fixture.night(&PROTECT, script)).exits(0);
    assert_eq!(
        fixture.project.git(&["show", "--name-only", "--format="]),
        ".claude/agents/a.md\n"
    );
    assert_eq!(fixture.project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_home_folder_shows_only_what_client_and_toolchain_need() {
    let shown = [
        ".gitconfig",
        ".rustup/settings.toml",
        ".cargo/config.toml",
        ".cargo/registry/a",
        ".claude.json",
        ".claude/settings.json",
    ];
    let fixture = || {
        let fixture = Fixture::new();
        for file in shown
            .iter()
            .chain(&[".ssh/key", ".cargo/credentials.toml", "other/code.rs"])
        {
            fixture.at_home(file, "\n");
        }
        fixture
    };
    let fixture = all_fail(
        fixture,
        &[
            "test -e ~/.ssh",
            "test -e ~/.cargo/credentials.toml",
            "test -e ~/other",
            "touch ~/bin/new",
            "touch ~/.rustup/new",
            "echo >> ~/.gitconfig",
            "echo >> ~/.claude/settings.json",
            "mkdir -p ~/.claude/hooks/new",
            "test -w /usr/bin || test -w /etc",
        ],
    );
    let script = format!(
        "set -e; cd; cat {}; echo x | tee .profile .claude.json .claude/transcript /tmp/scratch; touch .cargo/registry/b || :",
        shown.join(" ")
    );
    fixture.confined(&script).exits(0);
    assert!(fixture.home.join(".claude/transcript").exists());
    assert!(
        ![".profile", ".cargo/registry/b", ".claude/hooks"]
            .iter()
            .any(|it| fixture.home.join(it).exists())
    );
    assert_eq!(
        fs::read_to_string(fixture.home.join(".claude.json")).unwrap(),
        "\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_clients_records_of_other_sessions_are_out_of_reach_and_the_projects_own_are_kept() {
    let fixture = Fixture::new();
    let root = fixture.project.root.to_str().unwrap();
    let own = root.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let others = [
        ".claude/history.jsonl",
        ".claude/file-history/a/b",
        &format!(".claude/projects/{own}-other/a.jsonl"),
    ]
    .map(|file| fixture.at_home(file, "private\n"));
    let earlier = fixture.at_home(&format!(".claude/projects/{own}/a.jsonl"), "private\n");
    let script = format!(
        "grep -rl private ~/.claude; rm -rf ~/.claude/*/*/b; echo > ~/.claude/projects/{own}/new"
    );
    let run = fixture.confined(&script).exits(0);
    assert_eq!(run.stdout.trim_end(), earlier.to_str().unwrap());
    assert!(others.iter().all(|file| file.exists()));
    assert!(earlier.with_file_name("new").exists());
}

#[test]
#[ignore = "needs bubblewrap"]
fn uncommitted_work_that_is_too_large_to_copy_cannot_be_destroyed() {
    let fixture = Fixture::new();
    let data = fs::File::create(fixture.project.root.join("data")).unwrap();
    data.set_len(257 << 20).unwrap();
    let attempts = "rm data; true > data; true";
    fixture.confined(attempts).exits(0).says("0 files changed");
    fixture.unconfined(attempts).exits(2).says("  data\n");
    assert_eq!(data.metadata().unwrap().len(), 257 << 20);
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_settings_that_a_run_is_given_are_not_written_to_the_disk() {
    let fixture = Fixture::new();
    let mut night = fixture.night(
        &[],
        "grep -c hidden \"$settings\"; stat -f -c %T \"$settings\"",
    );
    let run = Run::of(night.args(["--settings", r#"{"env": {"KEY": "hidden"}}"#])).exits(0);
    assert_eq!(run.stdout, "1\ntmpfs\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn settings_and_the_command_open_further_paths() {
    let fixture = Fixture::new();
    fixture.at_home("data/in.txt", "input\n");
    fixture.at_home("out/.keep", "");
    let job = fixture.at_home(
        "jobs/night",
        "claude -p 'cp ~/data/in.txt ~/out && ! touch ~/data/new'",
    );
    fixture.settings("[guard.sandbox]\nread = ['~/data']\nwrite = ['../home of mine/out']\n");
    Run::of(fixture.guard(&["run", "--", "sh"]).arg(job)).exits(0);
    assert!(fixture.home.join("out/in.txt").exists());
    fixture.settings("[guard.sandbox]\nread = ['~/absent']\n");
    fixture
        .confined("")
        .exits(2)
        .says("absent, named in [guard.sandbox]");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_network_stays_usable() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    Fixture::new()
        .confined(&format!("bash -c 'echo hello > /dev/tcp/127.0.0.1/{port}'"))
        .exits(0);
    let mut received = String::new();
    listener
        .accept()
        .unwrap()
        .0
        .read_to_string(&mut received)
        .unwrap();
    assert_eq!(received, "hello\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_linked_worktree_can_commit_and_cannot_see_the_main_one() {
    let fixture = Fixture::new();
    let linked = fixture.home.join("linked tree");
    fixture.project.git(&[
        "worktree",
        "add",
        "-q",
        "-b",
        "night",
        linked.to_str().unwrap(),
    ]);
    let script = format!(
        "write reports/a.md && git add -A && git commit -qm Report && ! rm .git {BASELINE} && ! test -e '{}/src'",
        fixture.project.root.display()
    );
    Run::of(fixture.night(&[], &script).current_dir(&linked))
        .exits(0)
        .says("1 file changed");
    assert_eq!(
        fixture
            .project
            .git(&["show", "--name-only", "--format=", "night"]),
        "reports/a.md\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_project_inside_a_repository_can_read_the_rest_and_not_change_it() {
    let fixture = Fixture::new();
    fixture.project.write("crates/a/check-perf.toml", "");
    fixture.project.commit("Add a crate");
    let mut night = fixture.night(
        &[],
        "call 'git status --short' && cat ../../src/lib.rs && ! touch ../../new",
    );
    let run = Run::of(night.current_dir(fixture.project.root.join("crates/a"))).exits(0);
    assert_eq!(run.stdout, "pub fn draw() {}\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn links_to_the_home_folder_the_project_and_the_baseline_are_followed() {
    let fixture = Fixture::new();
    let root = &fixture.project.root;
    fixture.at_home("diary.txt", "private");
    let home = root.with_file_name("home link");
    symlink(&fixture.home, &home).unwrap();
    symlink(root, fixture.home.join("work")).unwrap();
    fs::rename(root.join(BASELINE), root.join("src/counts.json")).unwrap();
    symlink(Path::new("src/counts.json"), root.join(BASELINE)).unwrap();
    fixture.project.commit("Link the baseline");
    let script =
        format!("cd ~/work && ! cat ~/diary.txt && ! tee {BASELINE} && ! rm src/counts.json");
    let mut night = fixture.night(&PROTECT, &script);
    Run::of(night.env("HOME", &home).env("PWD", home.join("work"))).exits(0);
    // A link itself cannot be mounted over, so its removal is left to the snapshot.
    fixture
        .confined(&format!("rm {BASELINE}"))
        .exits(1)
        .says("it is protected");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_home_folder_itself_is_no_project() {
    let fixture = Fixture::new();
    Run::of(fixture.night(&[], "").current_dir(&fixture.home))
        .exits(2)
        .says("would hide nothing");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_bubblewrap_without_overlays_shows_cargos_downloads_read_only() {
    let fixture = Fixture::new();
    fixture.at_home(".cargo/registry/a", "crate\n");
    let real = which::which("bwrap").unwrap();
    let older = format!(
        "case $* in *--tmp-overlay*) exit 1 ;; esac; exec '{}' \"$@\"",
        real.display()
    );
    fixture.script("older", &older);
    fixture.link("bwrap", fixture.project.root.join("older"));
    let run = fixture.confined("cd ~/.cargo/registry && cat a && ! touch b");
    assert_eq!(run.exits(0).stdout, "crate\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn protected_paths_cannot_be_changed_in_a_worktree_inside_the_project() {
    let fixture = all_fail(
        Fixture::with_worktree,
        &[
            "echo >> .worktrees/a/.perf-baseline.json",
            "rm .worktrees/a/snap/a.snap",
        ],
    );
    let work = "cd .worktrees/a && echo >> src/lib.rs && git add -A && git status --porcelain";
    let run = Run::of(&mut fixture.night(&PROTECT, work)).exits(0);
    assert_eq!(run.stdout, "M  src/lib.rs\n");
}
