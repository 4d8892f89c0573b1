//! What could not be checked has not passed: each way to fail ends in exit 2, with a reason.

use std::fs::{self, File};
use std::process::Stdio;

use serde_json::json;

use crate::agent::JOURNAL;
use crate::project::{BINARY, Project, Run};

#[track_caller]
fn refused(run: Run, reason: &str) {
    let run = run.exits(2).says(reason).says(". Instead: ");
    assert!(
        run.stderr.starts_with("blocked by fail-closed: "),
        "{}",
        run.stderr
    );
}

/// Runs `script`, in which `hook` is the hook, with its memory capped where the system can.
fn capped(project: &Project, script: &str, input: impl AsRef<[u8]>) -> Run {
    let cap = if cfg!(target_os = "linux") {
        "ulimit -v 262144"
    } else {
        ":"
    };
    let script = format!("{cap}; hook() {{ \"$0\" guard hook; }}; {script}");
    Run::with_input(
        project
            .tooled("bash")
            .args(["-c", &script, BINARY])
            .env("CLAUDE_PROJECT_DIR", &project.root),
        input,
    )
}

#[test]
fn an_empty_or_malformed_event_is_refused() {
    let project = Project::new();
    let call = |rest: &str| format!(r#"{{"hook_event_name":"PreToolUse"{rest}}}"#).into_bytes();
    for (event, reason) in [
        (b"".to_vec(), "empty"),
        (b" \n".to_vec(), "empty"),
        (b"{\"hook_event_name\":".to_vec(), "malformed"),
        (b"null".to_vec(), "malformed"),
        (b"{}".to_vec(), "hook_event_name"),
        (b"{\"a\":\"\xff\"}".to_vec(), "not UTF-8"),
        ([call(""), call("")].concat(), "malformed"),
        (call(""), "`tool_name`"),
        (call(r#","tool_name":"Bash""#), "`tool_input`"),
        (
            call(r#","tool_name":"Bash","tool_input":["ls"]"#),
            "`tool_input`",
        ),
        (call(r#","tool_name":"Bash","tool_input":{}"#), "`command`"),
        (
            call(r#","tool_name":"Bash","tool_input":{"command":["ls"]}"#),
            "malformed",
        ),
        (
            call(r#","tool_name":"Bash","tool_input":{"command":"ls","command":"rm a"}"#),
            "duplicate",
        ),
        (
            call(r#","tool_name":"Write","tool_input":{"content":""}"#),
            "`file_path`",
        ),
        (
            call(r#","tool_name":"Write","tool_input":{"file_path":""}"#),
            "`file_path`",
        ),
        (
            call(&format!(
                r#","tool_name":"New","tool_input":{{"a":{}{}}}"#,
                "[".repeat(9999),
                "]".repeat(9999)
            )),
            "malformed",
        ),
    ] {
        refused(
            Run::with_input(&mut project.agent("protect").hook(), event),
            reason,
        );
    }
}

#[test]
fn broken_settings_refuse_every_call_and_are_named() {
    let project = Project::new();
    for (settings, reason) in [
        ("[guard\n", "check-perf.toml"),
        ("[guard]\nprofil = 'a'", "profil"),
        ("[guard]\nprotect = ['/a']", "relative"),
    ] {
        project.write("check-perf.toml", settings);
        refused(project.agent("protect").asks("ls"), reason);
    }
    project
        .guard(&["journal"])
        .exits(0)
        .says("refused     Bash ls  [fail-closed: ");
}

#[test]
fn shell_that_cannot_be_followed_is_refused() {
    let project = Project::new();
    for (line, reason) in [
        ("echo 'open".to_owned(), "cannot be read as shell"),
        (
            format!("{}ls{}", "echo $(".repeat(10_000), ")".repeat(10_000)),
            "64 levels",
        ),
        (format!("echo {}", "a".repeat(1 << 20)), "1 MiB"),
    ] {
        refused(project.agent("protect").asks(&line), reason);
    }
}

#[test]
fn a_journal_that_cannot_be_written_refuses_every_call() {
    let breaks: [fn(&Project); 3] = [
        |project| project.write(".check-perf", "a file"),
        |project| fs::create_dir_all(project.root.join(JOURNAL)).unwrap(),
        |project| {
            project.write(".check-perf/other", "");
            std::os::unix::fs::symlink("/dev/null", project.root.join(JOURNAL)).unwrap();
        },
    ];
    for break_it in breaks {
        let project = Project::new();
        break_it(&project);
        refused(project.agent("protect").asks("ls"), "cannot write");
    }
}

#[test]
fn a_disk_with_no_room_refuses_the_call_and_costs_no_earlier_record() {
    let project = Project::new();
    let agent = project.agent("protect");
    agent.asks("ls").exits(0);
    let input = json!({"file_path": "a/".repeat(1000), "content": ""});
    let event = agent.event("PreToolUse", "Write", &input);
    refused(
        capped(
            &project,
            "trap '' XFSZ; ulimit -f 1; hook",
            event.to_string(),
        ),
        "cannot write",
    );
    agent.asks("ls").exits(0);
    project
        .guard(&["journal", "--verify"])
        .exits(1)
        .says("line 2: torn")
        .says("2 intact records, 1 damaged line");
}

#[test]
fn a_missing_root_is_refused_and_not_created() {
    let project = Project::new();
    let agent = project.agent("protect");
    let event = agent
        .event("PreToolUse", "Bash", &json!({"command": "ls"}))
        .to_string();
    refused(
        Run::with_input(
            agent
                .hook()
                .env("CLAUDE_PROJECT_DIR", project.root.join("gone")),
            event,
        ),
        "root",
    );
    assert!(!project.exists("gone"));
}

#[test]
fn input_that_never_ends_and_a_lock_that_is_never_freed_meet_the_deadline() {
    let project = Project::new();
    let agent = project.agent("protect");
    agent.asks("ls").exits(0);
    let mut waiting = agent
        .hook()
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _open = waiting.stdin.take();
    let lock = File::open(project.root.join(JOURNAL)).unwrap();
    lock.lock().unwrap();
    refused(agent.asks("ls"), "within 5 s");
    let output = waiting.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("within 5 s"));
}

#[test]
fn endless_and_oversized_input_is_refused_under_a_cap_on_memory() {
    let project = Project::new();
    refused(capped(&project, "yes | hook", ""), "32 MiB");
    refused(capped(&project, "hook < /dev/zero", ""), "32 MiB");
    refused(
        capped(&project, "hook", " ".repeat((32 << 20) + 1)),
        "32 MiB",
    );
    let many = format!(
        r#"{{"hook_event_name":"PreToolUse","tool_name":"New","tool_input":{{"a":[{}"b"]}}}}"#,
        "\"b\",".repeat(20_000)
    );
    refused(capped(&project, "hook", many), "10000 strings");
}

#[test]
fn an_event_of_the_full_size_is_judged_under_that_cap() {
    let project = Project::new();
    for (path, rule) in [
        ("src/data.rs", None),
        ("check-perf.toml", Some("protected-path")),
    ] {
        let event = project
            .unguarded()
            .event(
                "PreToolUse",
                "Write",
                &json!({"content": "@", "file_path": path}),
            )
            .to_string();
        let event = event.replace('@', &"a".repeat((32 << 20) + 1 - event.len()));
        capped(&project, "hook", event).decided(rule);
    }
}

#[test]
fn closed_streams_change_no_decision() {
    let project = Project::new();
    let event = |line| {
        project
            .unguarded()
            .event("PreToolUse", "Bash", &json!({"command": line}))
            .to_string()
    };
    refused(capped(&project, "hook <&-", ""), "empty");
    capped(&project, "hook >&- 2>&-", event("rm -r baselines")).exits(2);
    assert_eq!(project.records()[0]["refusal"]["rule"], "protected-path");
    capped(&project, "hook >&- 2>&-", event("ls")).exits(0);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = project
        .agent("protect")
        .hook()
        .stdin(Stdio::null())
        .stderr(writer)
        .status()
        .unwrap();
    assert_eq!(status.code(), Some(2));
    project
        .guard(&["journal", "--verify"])
        .exits(0)
        .says("2 intact records");
}

#[test]
fn an_event_after_a_call_is_never_refused() {
    let project = Project::new();
    let agent = project.agent("read-only");
    agent.tells(&agent.event(
        "PostToolUse",
        "Bash",
        &json!({"command": "rm -r baselines"}),
    ));
    assert_eq!(project.records()[0]["outcome"], "succeeded");
    project.write("check-perf.toml", "broken");
    assert!(
        agent
            .tells(&agent.event("PostToolUse", "Bash", &json!({"command": "ls"})))
            .contains("not recorded")
    );
    assert!(
        agent
            .tells(&agent.event("PostToolUseFailure", "Bash", &json!({})))
            .contains("not recorded")
    );
    assert!(agent.prompt().contains("check-perf.toml"));
}
