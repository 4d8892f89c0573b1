//! Every client's events, sent to the command that `guard install` writes for it.
//!
//! The events are those that the real clients send, but for Cursor's, which are from its
//! documentation.

use serde_json::{Value, json};

use crate::project::{BINARY, CHECKOUT, Project, Run};

const BASELINE: &str = ".perf-baseline.json";

/// How one client speaks to one of its hooks.
struct Dialect {
    /// The value of `--client` whose hook gets the events.
    hooked: &'static str,
    file: &'static str,
    /// The client's settings for the event before a call, down to the guard's command.
    pointer: &'static str,
    /// A variable that the client sets to the project's root.
    root_variable: &'static str,
    /// The event before a call of a tool with an input.
    before: fn(&str, Value) -> Value,
    shell: &'static str,
    /// The tool and input that give a file new text.
    write: fn(&str, &str) -> (&'static str, Value),
    /// Turns the event before a command into the one after it ended with a status.
    after: fn(&Project, Value, i32) -> Value,
    /// Where a refusal's reason is in standard output, if the client looks for it there.
    reason: Option<&'static str>,
    /// Where a notice is in standard output.
    notice: &'static str,
}

fn with(mut event: Value, more: Value) -> Value {
    event
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    event
}

fn named(name: &str, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "tool_name": tool, "tool_input": input})
}

fn adding(path: &str, text: &str) -> String {
    format!(
        "*** Begin Patch\n*** Add File: other\n+a\n*** Add File: {path}\n+{text}\n*** End Patch"
    )
}

const CLAUDE: Dialect = Dialect {
    hooked: "claude",
    file: ".claude/settings.json",
    pointer: "/hooks/PreToolUse/0/hooks/0/command",
    root_variable: "CLAUDE_PROJECT_DIR",
    before: |tool, input| named("PreToolUse", tool, input),
    shell: "Bash",
    write: |path, text| ("Write", json!({"file_path": path, "content": text})),
    after: |_, event, status| {
        let name = if status == 0 {
            "PostToolUse"
        } else {
            "PostToolUseFailure"
        };
        with(event, json!({"hook_event_name": name}))
    },
    reason: None,
    notice: "/hookSpecificOutput/additionalContext",
};

const CODEX: Dialect = Dialect {
    hooked: "codex",
    file: ".codex/hooks.json",
    root_variable: "PWD",
    write: |path, text| ("apply_patch", json!({"command": adding(path, text)})),
    after: |project, event, status| {
        let record = |id, status| json!({"payload": {"item": {"id": id, "exit_code": status}}});
        project.write(
            "../transcript",
            &format!(
                "{}\n{}\n",
                record("own", status),
                record("other", 1 - status)
            ),
        );
        let transcript = project.root.with_file_name("transcript");
        with(
            event,
            json!({"hook_event_name": "PostToolUse", "tool_use_id": "own", "transcript_path": transcript, "tool_response": "Exit code: 0"}),
        )
    },
    ..CLAUDE
};

const GEMINI: Dialect = Dialect {
    hooked: "gemini",
    file: ".gemini/settings.json",
    pointer: "/hooks/BeforeTool/0/hooks/0/command",
    root_variable: "GEMINI_PROJECT_DIR",
    before: |tool, input| named("BeforeTool", tool, input),
    shell: "run_shell_command",
    write: |path, text| ("write_file", json!({"file_path": path, "content": text})),
    after: |_, event, status| {
        let ending = if status == 0 { "" } else { "\nExit Code: 1" };
        let told = format!(
            "<untrusted_context>\nOutput: a{ending}\nProcess Group PGID: 9\n</untrusted_context>"
        );
        with(
            event,
            json!({"hook_event_name": "AfterTool", "tool_response": {"llmContent": told}}),
        )
    },
    ..CLAUDE
};

const COPILOT: Dialect = Dialect {
    hooked: "copilot",
    file: ".github/hooks/check-perf.json",
    pointer: "/hooks/preToolUse/0/bash",
    root_variable: "COPILOT_PROJECT_DIR",
    before: |tool, input| json!({"sessionId": "s", "timestamp": 1, "toolName": tool, "toolArgs": input}),
    shell: "bash",
    write: |path, text| ("create", json!({"path": path, "file_text": text})),
    after: |_, event, status| {
        let told = format!(
            "<shellId: 7 completed with exit code 0>\n<shellId: 0 completed with exit code {status}>"
        );
        with(
            event,
            json!({"toolResult": {"resultType": "success", "textResultForLlm": told}}),
        )
    },
    reason: Some("/permissionDecisionReason"),
    notice: "/additionalContext",
};

const CURSOR: Dialect = Dialect {
    hooked: "cursor",
    file: ".cursor/hooks.json",
    pointer: "/hooks/preToolUse/0/command",
    root_variable: "CURSOR_PROJECT_DIR",
    before: |tool, input| {
        with(
            named("preToolUse", tool, input),
            json!({"conversation_id": "s", "cursor_version": "3.7"}),
        )
    },
    shell: "Shell",
    write: CLAUDE.write,
    after: |_, event, status| {
        with(
            event,
            json!({"hook_event_name": "postToolUse", "tool_output": json!({"exitCode": status}).to_string()}),
        )
    },
    reason: Some("/agent_message"),
    notice: "/additional_context",
};

const NATIVE: [Dialect; 5] = [CLAUDE, CODEX, GEMINI, COPILOT, CURSOR];

/// `guest`, as it speaks to the hook in Claude Code's settings.
const fn through_claude(guest: Dialect) -> Dialect {
    Dialect {
        hooked: CLAUDE.hooked,
        file: CLAUDE.file,
        pointer: CLAUDE.pointer,
        ..guest
    }
}

const OTHERS: [Dialect; 3] = [
    through_claude(CURSOR),
    through_claude(Dialect {
        before: |tool, input| {
            with(
                named("PreToolUse", tool, input),
                json!({"timestamp": "2026-01-01T00:00:00Z"}),
            )
        },
        shell: "Bash",
        write: |path, text| ("Edit", adding(path, text).into()),
        after: |_, event, status| {
            let result = json!({"result_type": "success", "text_result_for_llm": format!("<exited with exit code {status}>")});
            with(
                event,
                json!({"hook_event_name": "PostToolUse", "tool_result": result}),
            )
        },
        ..COPILOT
    }),
    // Earlier releases wrap a tool's input in a string.
    Dialect {
        before: |tool, input| (COPILOT.before)(tool, input.to_string().into()),
        ..COPILOT
    },
];

struct Session<'a> {
    project: Project,
    dialect: &'a Dialect,
}

impl<'a> Session<'a> {
    fn start(dialect: &'a Dialect, settings: &str) -> Self {
        let project = Project::new();
        project.write(BASELINE, "{}");
        project.write("check-perf.toml", &format!("[guard]\n{settings}"));
        project
            .guard(&["install", "--client", dialect.hooked])
            .exits(0)
            .says(dialect.file);
        Self { project, dialect }
    }

    fn settings(&self) -> Value {
        serde_json::from_str(&self.project.read(self.dialect.file)).unwrap()
    }

    fn send_text(&self, event: &str) -> Run {
        let settings = self.settings();
        let command = settings
            .pointer(self.dialect.pointer)
            .unwrap()
            .as_str()
            .unwrap();
        let mut shell = self.project.tooled("/bin/sh");
        shell
            .args(["-c", command])
            .env(self.dialect.root_variable, &self.project.root);
        Run::with_input(&mut shell, event)
    }

    fn send(&self, event: Value) -> Run {
        self.send_text(&with(json!({"cwd": self.project.root}), event).to_string())
    }

    fn command(&self, line: &str) -> Value {
        (self.dialect.before)(self.dialect.shell, json!({"command": line}))
    }

    fn write(&self, path: &str, text: &str) -> Value {
        let (tool, input) = (self.dialect.write)(path, text);
        (self.dialect.before)(tool, input)
    }

    #[track_caller]
    fn refuses(&self, event: Value, rule: &str) {
        let run = self.send(event).refused_by(rule);
        if let Some(pointer) = self.dialect.reason {
            assert_eq!(run.json().pointer(pointer).unwrap(), run.stderr.trim_end());
        }
    }
}

#[test]
fn every_client_is_held_to_the_same_rules() {
    for dialect in NATIVE.iter().chain(&OTHERS) {
        let session = Session::start(
            dialect,
            "rules.host-path = true\nhost_paths = { '/host/' = '/work/' }",
        );
        session.send(session.command("cargo build")).exits(0);
        session.send(session.write("src/lib.rs", "text")).exits(0);
        session.refuses(
            session.command("true; rm .perf-baseline.json"),
            "protected-path",
        );
        session.refuses(session.command("check-perf --update"), "human-only");
        session.refuses(session.write("src/lib.rs", "/host/a"), "host-path");
        for path in [BASELINE, dialect.file] {
            session.refuses(session.write(path, ""), "protected-path");
        }
        session.refuses((dialect.before)(dialect.shell, json!({})), "fail-closed");
        session.refuses(
            with(
                session.command("ls"),
                json!({"hook_event_name": "PostAnythingNew"}),
            ),
            "fail-closed",
        );

        session
            .project
            .write("check-perf.toml", "guard.profile = 'read-only'");
        session.send(session.command("git log | head")).exits(0);
        session.refuses(session.command("touch a"), "read-only");
        session.refuses(session.write("src/lib.rs", ""), "read-only");
    }
}

#[test]
fn on_every_client_only_a_command_that_exited_with_0_verifies() {
    for dialect in NATIVE.iter().chain(&OTHERS) {
        let session = Session::start(dialect, "profile = 'workflow'\nverify = ['make']");
        let Session { project, .. } = &session;
        project.guard(&["phase", "set", "verification"]).exits(0);
        let make = |status| {
            session.send(session.command("make")).exits(0);
            session
                .send((dialect.after)(project, session.command("make"), status))
                .exits(0)
        };
        make(1);
        assert_eq!(
            project.records().pop().unwrap()["outcome"],
            "failed",
            "{}",
            dialect.file
        );
        project.guard(&["phase", "set", "verification"]).exits(0);
        let notice = make(0).json().pointer(dialect.notice).unwrap().to_string();
        assert!(notice.contains("`done`"), "{notice}");
    }
}

#[test]
fn a_command_whose_status_is_not_told_has_not_finished() {
    for (dialect, more) in [
        (
            &CODEX,
            json!({"hook_event_name": "PostToolUse", "tool_use_id": "a", "transcript_path": null}),
        ),
        (
            &GEMINI,
            json!({"hook_event_name": "AfterTool", "tool_response": {"llmContent": "Command moved to background"}}),
        ),
        (
            &COPILOT,
            json!({"toolResult": {"resultType": "success", "textResultForLlm": "<command is still running>"}}),
        ),
        (
            &CURSOR,
            json!({"hook_event_name": "postToolUse", "tool_output": "{}"}),
        ),
        (
            &CURSOR,
            json!({"hook_event_name": "postToolUseFailure", "failure_type": "timeout"}),
        ),
    ] {
        let session = Session::start(dialect, "");
        session.send(with(session.command("make"), more)).exits(0);
        assert_eq!(
            session.project.records()[0]["outcome"],
            "unfinished",
            "{}",
            dialect.file
        );
    }
}

#[test]
fn half_a_surrogate_pair_in_written_text_is_judged_by_its_path() {
    for dialect in NATIVE.iter().chain(&OTHERS) {
        let session = Session::start(dialect, "");
        for (path, rule) in [("a.txt", None), (BASELINE, Some("protected-path"))] {
            let event = session
                .write(path, "HALF")
                .to_string()
                .replace("HALF", "\\ud83d");
            session.send_text(&event).decided(rule);
        }
    }
}

#[test]
fn a_command_is_judged_in_the_folder_that_it_is_given() {
    for (dialect, field) in [
        (&GEMINI, "dir_path"),
        (&CURSOR, "working_directory"),
        (&CODEX, "workdir"),
    ] {
        let session = Session::start(dialect, "");
        let ask = |line: &str| {
            session.send((dialect.before)(
                dialect.shell,
                json!({"command": line, field: "src"}),
            ))
        };
        ask("rm check-perf.toml").exits(0);
        ask("rm ../check-perf.toml").refused_by("protected-path");
    }
    // Codex gives that folder as the event's own, and the project stays the same.
    let session = Session::start(&CODEX, "");
    let line = format!("rm '{}'", session.project.root.join(BASELINE).display());
    session.refuses(
        with(session.command(&line), json!({"cwd": "/"})),
        "protected-path",
    );
}

#[test]
fn a_patch_is_judged_by_every_path_that_it_changes_and_by_none_that_it_mentions() {
    let session = Session::start(&CODEX, "");
    for (body, rule) in [
        (
            "*** Delete File: .perf-baseline.json",
            Some("protected-path"),
        ),
        (
            "*** Update File: a\n*** Move to: .perf-baseline.json",
            Some("protected-path"),
        ),
        (
            "*** Update File: check-perf.toml\n*** Move to: a",
            Some("protected-path"),
        ),
        (
            "*** Add File: README.md\n+*** Delete File: .perf-baseline.json",
            None,
        ),
        ("*** Link File: a", Some("fail-closed")),
    ] {
        let patch = format!("*** Begin Patch\n{body}\n*** End Patch");
        session
            .send((CODEX.before)("apply_patch", json!({"command": patch})))
            .decided(rule);
        session
            .send(session.command(&format!("apply_patch <<'EOF'\n{patch}\nEOF")))
            .decided(rule);
    }
}

#[test]
fn what_copilot_types_into_a_running_shell_or_gives_to_powershell_is_judged() {
    let session = Session::start(&COPILOT, "");
    for (tool, field) in [("write_bash", "input"), ("powershell", "command")] {
        let call = |text: &str| (COPILOT.before)(tool, json!({field: text}));
        session.send(call("rm old.txt")).exits(0);
        session.refuses(call("rm .perf-baseline.json"), "protected-path");
    }
}

#[test]
fn cursor_is_answered_in_json_and_may_not_delete_a_protected_file() {
    let session = Session::start(&CURSOR, "");
    assert_eq!(
        session.settings()["hooks"]["preToolUse"][0]["failClosed"],
        true
    );
    let delete = |path: &str| (CURSOR.before)("Delete", json!({"file_path": path}));
    assert_eq!(
        session.send(delete("old.rs")).exits(0).json(),
        json!({"permission": "allow"})
    );
    session.refuses(delete(BASELINE), "protected-path");
    session.refuses(delete(".cursor"), "protected-path");
    // It may name the root only as a workspace, and leave the folder blank.
    let event = with(
        delete(BASELINE),
        json!({"cwd": "", "workspace_roots": [session.project.root]}),
    );
    let mut hook = session.project.tooled(BINARY);
    Run::with_input(
        hook.args(["guard", "hook"]).current_dir("/"),
        event.to_string(),
    )
    .refused_by("protected-path");
}

#[test]
fn another_clients_settings_are_protected_once_the_project_uses_it() {
    for other in &NATIVE[1..] {
        let session = Session::start(&CLAUDE, "");
        session.send(session.write(other.file, "")).exits(0);
        session
            .project
            .guard(&["install", "--client", other.hooked])
            .exits(0);
        session.refuses(session.write(other.file, ""), "protected-path");
    }
}

#[test]
fn a_crash_is_a_refusal_with_a_reason() {
    for dialect in &NATIVE[1..] {
        let session = Session::start(dialect, "");
        for ending in ["exit 1", "exit 127", "kill -9 $$"] {
            session.project.mock("check-perf", ending);
            session
                .send(session.command("ls"))
                .exits(2)
                .says("check-perf gave no answer");
        }
    }
}

#[test]
fn for_each_client_installing_is_safe_to_repeat_and_uninstalling_gives_the_file_back() {
    for dialect in &NATIVE {
        let project = Project::new();
        let theirs = "{\r\n\t\"version\": 1,\r\n\t\"hooks\": {\r\n\t\t\"other\": [\r\n\t\t\t{\r\n\t\t\t\t\"command\": \"./audit\"\r\n\t\t\t}\r\n\t\t]\r\n\t}\r\n}\r\n";
        project.write(dialect.file, theirs);
        let guard = |command| {
            project
                .guard(&[command, "--client", dialect.hooked])
                .exits(0)
        };
        guard("install").says("Installed");
        guard("install").says("already installed");
        guard("uninstall").says("Removed");
        assert_eq!(project.read(dialect.file), theirs);
    }
    let session = Session::start(&COPILOT, "");
    session
        .project
        .guard(&["uninstall"])
        .exits(0)
        .says("check-perf.json` still runs the guard");
    session
        .project
        .guard(&["uninstall", "--client", "copilot"])
        .exits(0);
    assert!(!session.project.exists(COPILOT.file));
    session
        .project
        .guard(&["install", "--client", "vim"])
        .exits(2)
        .says("claude, codex, gemini, copilot, cursor");
}

#[test]
fn installing_says_what_would_be_lost_or_never_read() {
    let project = Project::new();
    let install = || project.guard(&["install", "--client", "gemini"]);
    let commented = "{ // mine\n\"url\": \"a\\\"//b\" /* é */ }";
    project.write(GEMINI.file, commented);
    install().exits(2).says("has comments");
    assert_eq!(project.read(GEMINI.file), commented);
    project.write(
        GEMINI.file,
        r#"{"url": "a\"//b", "hooksConfig": {"enabled": false}}"#,
    );
    install().exits(0).says("sets hooksConfig.enabled");
    project.write(
        GEMINI.file,
        &format!("// mine\n{}", project.read(GEMINI.file)),
    );
    install().exits(0).says("already installed");

    project.write("rust/check-perf.toml", "");
    project.commit("first");
    let mut below = project.tooled(BINARY);
    below
        .args(["guard", "install", "--client", "copilot"])
        .current_dir(project.root.join("rust"));
    Run::of(&mut below)
        .exits(2)
        .says("only at the top of the repository");
}

#[test]
fn the_hook_that_0_1_installed_still_judges_and_a_new_install_closes_its_time_out() {
    let session = Session::start(&CLAUDE, "");
    let released =
        std::fs::read_to_string(format!("{CHECKOUT}/tests/guard/released/0.1/settings.json"))
            .unwrap();
    // A person's own choice of `onFailure` on another event.
    let edited = released
        .replacen("\"timeout\"", "\"onFailure\": \"block\", \"timeout\"", 2)
        .replacen("\"onFailure\": \"block\", ", "", 1);
    session.project.write(CLAUDE.file, &edited);
    session.send(session.command("ls")).exits(0);
    session.refuses(session.command("rm .perf-baseline.json"), "protected-path");
    session.project.guard(&["install"]).exits(0);
    let hooks = &session.settings()["hooks"];
    let on_failure = |event: &str| hooks[event][0]["hooks"][0]["onFailure"].as_str();
    assert_eq!(
        ["PreToolUse", "PostToolUse", "SessionStart"].map(on_failure),
        [Some("block"), Some("block"), None]
    );
}

#[test]
fn each_clients_shell_is_recognised_and_a_person_in_an_editors_terminal_is_not() {
    for (dialect, mark) in [
        (&CLAUDE, "CLAUDE_CODE_CHILD_SESSION"),
        (&CODEX, "CODEX_THREAD_ID"),
        (&GEMINI, "GEMINI_CLI"),
        (&COPILOT, "COPILOT_CLI"),
        (&CURSOR, "CURSOR_AGENT"),
    ] {
        let Session { project, .. } = Session::start(dialect, "");
        let mut update = project.tooled(BINARY);
        Run::of(
            update
                .args(["--update", "--reason", "faster"])
                .env(mark, "1"),
        )
        .exits(2)
        .says("agent's shell")
        .says(dialect.file);
    }
    if cfg!(target_os = "linux") {
        let Session { project, .. } = Session::start(&CLAUDE, "");
        for (mark, code) in [("CLAUDE_CODE_CHILD_SESSION", 2), ("CLAUDECODE", 0)] {
            let mut terminal = project.tooled("script");
            terminal.args(["-qec", "check-perf guard phase set done", "/dev/null"]);
            Run::of(terminal.env("CLAUDECODE", "1").env(mark, "1")).exits(code);
        }
    }
}
