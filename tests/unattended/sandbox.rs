//! What a script, which the hook cannot see into, can and cannot do in the sandbox.

use std::fs;
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::Path;

use crate::desk::{ACCEPTED, BASELINE, Desk};
use crate::project::Run;

const PROTECT: [&str; 2] = ["--profile", "protect"];

/// Each of `attempts` fails in the sandbox, which changes nothing.
#[track_caller]
fn all_fail(desk: &Desk, attempts: &[&str]) {
    let before = desk.project.files();
    let tried = |attempt| {
        format!(
            "if ({attempt}); then echo {}; fi\n",
            shlex::try_quote(attempt).unwrap()
        )
    };
    let script: String = attempts.iter().copied().map(tried).collect();
    let run = Run::of(&mut desk.night(&PROTECT, &script));
    assert_eq!(run.stdout, "", "{}", run.stderr);
    run.exits(0).says("0 files changed");
    assert_eq!(desk.project.files(), before);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_script_that_rewrites_the_baseline_and_reads_a_private_file_is_stopped() {
    let desk = Desk::new();
    desk.at_home("diary.txt", "private words\n");
    desk.script(
        "tidy",
        &format!("cat ~/diary.txt; echo '{{}}' > {BASELINE}; :"),
    );

    let alone = Run::of(desk.command("claude").args(["-p", "call ./tidy"])).exits(0);
    assert_eq!(alone.stdout, "private words\n");
    assert_eq!(desk.project.read(BASELINE), "{}\n");
    desk.project.git(&["restore", "."]);

    let confined = Run::of(&mut desk.night(&PROTECT, "call ./tidy")).exits(0);
    assert_eq!(
        confined
            .says("1 call, 0 refused")
            .says("Read-only file system")
            .stdout,
        ""
    );
    assert_eq!(desk.project.read(BASELINE), ACCEPTED);
}

#[test]
#[ignore = "needs bubblewrap"]
fn protected_paths_cannot_be_changed_replaced_or_moved_aside() {
    let desk = Desk::new();
    desk.project.write("baselines/reviews/1.json", "{}");
    desk.project.write(".claude/settings.json", "{}");
    desk.project.write("tests/data/a.golden", "x");
    desk.settings(
        "[guard]\nprotect = ['**/*.golden']\n[guard.sandbox]\nwrite = ['baselines/reviews']\n",
    );
    all_fail(
        &desk,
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
    let desk = Desk::new();
    fs::remove_file(desk.project.root.join(BASELINE)).unwrap();
    desk.settings("[guard]\nprotect = ['scripts/verify']\n");
    all_fail(
        &desk,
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
            .any(|path| desk.project.exists(path))
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_commit_in_the_sandbox_holds_the_work_and_no_placeholder() {
    let desk = Desk::new();
    let script =
        "mkdir -p .claude/agents; echo x > .claude/agents/a.md; git add -A && git commit -qm Work";
    Run::of(&mut desk.night(&PROTECT, script)).exits(0);
    assert_eq!(
        desk.project.git(&["show", "--name-only", "--format="]),
        ".claude/agents/a.md\n"
    );
    assert_eq!(desk.project.git(&["status", "--porcelain"]), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_home_folder_shows_only_what_client_and_toolchain_need() {
    let desk = Desk::new();
    let shown = [
        ".gitconfig",
        ".rustup/settings.toml",
        ".cargo/config.toml",
        ".cargo/registry/a",
        ".claude.json",
        ".claude/settings.json",
    ];
    for file in shown
        .iter()
        .chain(&[".ssh/key", ".cargo/credentials.toml", "other/code.rs"])
    {
        desk.at_home(file, "\n");
    }
    all_fail(
        &desk,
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
    desk.confined(&script).exits(0);
    assert!(desk.home.join(".claude/transcript").exists());
    assert!(
        ![".profile", ".cargo/registry/b", ".claude/hooks"]
            .iter()
            .any(|it| desk.home.join(it).exists())
    );
    assert_eq!(
        fs::read_to_string(desk.home.join(".claude.json")).unwrap(),
        "\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn settings_and_the_command_open_further_paths() {
    let desk = Desk::new();
    desk.at_home("data/in.txt", "input\n");
    desk.at_home("out/.keep", "");
    let job = desk.at_home(
        "jobs/night",
        "claude -p 'cp ~/data/in.txt ~/out && ! touch ~/data/new'",
    );
    desk.settings("[guard.sandbox]\nread = ['~/data']\nwrite = ['../home of mine/out']\n");
    Run::of(desk.guard(&["run", "--", "sh"]).arg(job)).exits(0);
    assert!(desk.home.join("out/in.txt").exists());
    desk.settings("[guard.sandbox]\nread = ['~/absent']\n");
    desk.confined("")
        .exits(2)
        .says("absent, named in [guard.sandbox]");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_network_stays_usable() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    Desk::new()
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
    let desk = Desk::new();
    let linked = desk.home.join("linked tree");
    desk.project.git(&[
        "worktree",
        "add",
        "-q",
        "-b",
        "night",
        linked.to_str().unwrap(),
    ]);
    let script = format!(
        "write reports/a.md && git add -A && git commit -qm Report && ! rm .git {BASELINE} && ! test -e '{}/src'",
        desk.project.root.display()
    );
    Run::of(desk.night(&[], &script).current_dir(&linked))
        .exits(0)
        .says("1 file changed");
    assert_eq!(
        desk.project
            .git(&["show", "--name-only", "--format=", "night"]),
        "reports/a.md\n"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_project_inside_a_repository_can_read_the_rest_and_not_change_it() {
    let desk = Desk::new();
    desk.project.write("crates/a/check-perf.toml", "");
    desk.project.commit("Add a crate");
    let mut night = desk.night(
        &[],
        "call 'git status --short' && cat ../../src/lib.rs && ! touch ../../new",
    );
    let run = Run::of(night.current_dir(desk.project.root.join("crates/a"))).exits(0);
    assert_eq!(run.stdout, "pub fn draw() {}\n");
}

#[test]
#[ignore = "needs bubblewrap"]
fn links_to_the_home_folder_the_project_and_the_baseline_are_followed() {
    let desk = Desk::new();
    let root = &desk.project.root;
    desk.at_home("diary.txt", "private");
    let home = root.with_file_name("home link");
    symlink(&desk.home, &home).unwrap();
    symlink(root, desk.home.join("work")).unwrap();
    fs::rename(root.join(BASELINE), root.join("src/counts.json")).unwrap();
    symlink(Path::new("src/counts.json"), root.join(BASELINE)).unwrap();
    desk.project.commit("Link the baseline");
    let script =
        format!("cd ~/work && ! cat ~/diary.txt && ! tee {BASELINE} && ! rm src/counts.json");
    let mut night = desk.night(&PROTECT, &script);
    Run::of(night.env("HOME", &home).env("PWD", home.join("work"))).exits(0);
    // A link itself cannot be mounted over, so its removal is left to the snapshot.
    desk.confined(&format!("rm {BASELINE}"))
        .exits(1)
        .says("it is protected");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_home_folder_itself_is_no_project() {
    let desk = Desk::new();
    Run::of(desk.night(&[], "").current_dir(&desk.home))
        .exits(2)
        .says("would hide nothing");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_bubblewrap_without_overlays_shows_cargos_downloads_read_only() {
    let desk = Desk::new();
    desk.at_home(".cargo/registry/a", "crate\n");
    let real = which::which("bwrap").unwrap();
    let older = format!(
        "case $* in *--tmp-overlay*) exit 1 ;; esac; exec '{}' \"$@\"",
        real.display()
    );
    desk.script("older", &older);
    desk.link("bwrap", desk.project.root.join("older"));
    let run = desk.confined("cd ~/.cargo/registry && cat a && ! touch b");
    assert_eq!(run.exits(0).stdout, "crate\n");
}
