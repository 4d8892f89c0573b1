//! Signals reach the command, and no process outlives a run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::fixture::Fixture;
use crate::project::{BINARY, Run};

/// Starts `night`, and waits for the first line that it prints.
fn started(mut night: Command) -> Child {
    night
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = night.spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap())
        .read_line(&mut line)
        .unwrap();
    assert_eq!(line, "ready\n");
    child
}

fn a_signal_reaches_the_command(flags: &[&str]) {
    let fixture = Fixture::new();
    let before = fixture.project.files();
    let script = "trap 'echo caught; exit 42' TERM; echo ready; while :; do sleep 0.1; done";
    let night = started(fixture.night(flags, script));
    kill_process(Pid::from_child(&night), Signal::TERM).unwrap();
    let ended = night.wait_with_output().unwrap();
    assert_eq!(
        (ended.status.code(), &ended.stdout[..]),
        (Some(42), &b"caught\n"[..])
    );
    assert!(
        String::from_utf8(ended.stderr)
            .unwrap()
            .contains("SIGTERM was passed on")
    );
    assert_eq!(fixture.project.files(), before);
}

/// Processes in sessions of their own inherit a locked file, which is free once all have ended.
fn no_process_is_left(flags: &[&str]) -> Run {
    let fixture = Fixture::new();
    let script = "mkdir target; exec 9>target/held; flock 9; exec >/dev/null 2>&1
        setsid sh -c 'trap \"\" TERM HUP; setsid sleep 600 & touch target/up; sleep 600' &
        until [ -e target/up ]; do sleep 0.05; done";
    let run = Run::of(&mut fixture.night(flags, script)).exits(0);
    File::open(fixture.project.root.join("target/held"))
        .unwrap()
        .try_lock()
        .unwrap();
    run
}

#[test]
fn a_signal_reaches_an_unconfined_command() {
    a_signal_reaches_the_command(&["--no-sandbox"]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_signal_reaches_a_sandboxed_command() {
    a_signal_reaches_the_command(&[]);
}

#[test]
fn no_process_is_left_without_the_sandbox() {
    no_process_is_left(&["--no-sandbox"]).says("that it left behind were ended");
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_process_is_left_by_the_sandbox() {
    no_process_is_left(&[]);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_that_ignores_the_signal_is_killed() {
    let fixture = Fixture::new();
    let night = started(fixture.night(&[], "trap '' TERM; echo ready; sleep 600"));
    kill_process(Pid::from_child(&night), Signal::TERM).unwrap();
    assert_eq!(night.wait_with_output().unwrap().status.code(), Some(137));
}

#[test]
fn under_nohup_a_hangup_is_not_passed_on() {
    let fixture = Fixture::new();
    let mut night = fixture.command("nohup");
    night.args([BINARY, "guard", "run", "--no-sandbox", "--", "claude", "-p"]);
    let run = Run::of(night.arg("kill -HUP $PPID; sleep 0.2")).exits(0);
    assert!(!run.stderr.contains("SIGHUP"), "{}", run.stderr);
}

#[test]
fn a_process_that_takes_the_runs_output_is_spared() {
    let fixture = Fixture::new();
    let line = r#"exec 2> >(cat); exec "$0" guard run --no-sandbox -- claude -p :"#;
    let run = Run::of(fixture.command("bash").args(["-c", line, BINARY])).exits(0);
    assert!(run.stdout.contains("The command exited with 0."), "{run:?}");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_killed_run_takes_its_sandbox_along_and_the_next_one_clears_up() {
    let fixture = Fixture::new();
    fixture.project.write("draft.txt", "half done");
    let before = fixture.project.files();
    let mut night = started(fixture.night(&[], "setsid sleep 600 & echo ready; wait"));
    night.kill().unwrap();
    // This returns only when no process holds the pipes.
    night.wait_with_output().unwrap();
    assert!(fixture.project.exists("check-perf.toml"));
    fixture.confined("").exits(0).says("0 files changed");
    assert_eq!(fixture.project.files(), before);
    let mut saved = fs::read_dir(fixture.project.root.join(".check-perf/saved")).unwrap();
    let copy = saved.next().unwrap().unwrap().path().join("draft.txt");
    assert_eq!(fs::read_to_string(copy).unwrap(), "half done");
}
