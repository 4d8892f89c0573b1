//! A stand-in for the client: it asks the hook, really makes the call, and reports the outcome.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::project::{BINARY, Project, Run};

pub const JOURNAL: &str = ".check-perf/journal.jsonl";
pub const STATE: &str = ".check-perf/state.json";

#[derive(Clone, Copy)]
pub struct Agent<'a> {
    pub project: &'a Project,
    /// `None` works without the guard.
    pub profile: Option<&'a str>,
    pub session: &'a str,
}

/// What came of a call.
#[derive(Debug, Default)]
pub struct Turn {
    pub refusal: Option<String>,
    pub succeeded: bool,
    pub output: String,
    /// What the guard told the agent afterwards.
    pub notice: String,
}

impl Project {
    pub fn agent<'a>(&'a self, profile: &'a str) -> Agent<'a> {
        Agent {
            project: self,
            profile: Some(profile),
            session: "first",
        }
    }

    pub fn unguarded(&self) -> Agent<'_> {
        Agent {
            profile: None,
            ..self.agent("")
        }
    }

    /// `program`, with a home of its own, and with check-perf and the mocks first on `PATH`.
    pub fn tooled(&self, program: &str) -> Command {
        let ours = [
            self.root.with_file_name("mocks"),
            Path::new(BINARY).parent().unwrap().to_path_buf(),
        ];
        let path = std::env::var_os("PATH").unwrap();
        let mut command = self.command(program);
        command.env(
            "PATH",
            std::env::join_paths(ours.into_iter().chain(std::env::split_paths(&path))).unwrap(),
        );
        command.env("CLAUDE_CONFIG_DIR", self.root.with_file_name("client"));
        command
    }

    /// Puts a shell script on the agent's `PATH`.
    pub fn mock(&self, name: &str, script: &str) {
        // Written by another process: one that this test forks meanwhile would hold it open.
        let folder = self.root.with_file_name("mocks");
        fs::create_dir_all(&folder).unwrap();
        Run::with_input(
            Command::new("tee").arg(folder.join(name)),
            format!("#!/bin/sh\n{script}\n"),
        )
        .exits(0);
        fs::set_permissions(folder.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn guard(&self, arguments: &[&str]) -> Run {
        Run::of(self.tooled(BINARY).arg("guard").args(arguments))
    }

    #[track_caller]
    pub fn phase(&self) -> String {
        self.guard(&["phase"])
            .exits(0)
            .stdout
            .lines()
            .next()
            .unwrap()
            .to_owned()
    }

    pub fn records(&self) -> Vec<Value> {
        self.read(JOURNAL)
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["data"].take())
            .collect()
    }
}

impl<'a> Agent<'a> {
    pub fn in_session(self, session: &'a str) -> Self {
        Self { session, ..self }
    }

    pub fn event(&self, name: &str, tool: &str, input: &Value) -> Value {
        json!({
            "session_id": self.session, "cwd": self.project.root, "hook_event_name": name,
            "tool_name": tool, "tool_input": input, "a_later_field": [1],
        })
    }

    pub fn hook(&self) -> Command {
        let mut hook = self.project.tooled(BINARY);
        hook.args(["guard", "hook", "--profile", self.profile.unwrap()])
            .env("CLAUDE_PROJECT_DIR", &self.project.root);
        hook
    }

    pub fn send(&self, event: &Value) -> Run {
        Run::with_input(&mut self.hook(), event.to_string())
    }

    /// The decision on a command, which is not run.
    pub fn asks(&self, line: &str) -> Run {
        self.send(&self.event("PreToolUse", "Bash", &json!({"command": line})))
    }

    fn call(&self, tool: &str, input: &Value, act: impl FnOnce() -> (bool, String)) -> Turn {
        if self.profile.is_some() {
            let decision = self.send(&self.event("PreToolUse", tool, input));
            if decision.code == Some(2) {
                assert!(
                    !decision.stderr.contains("by fail-closed"),
                    "{}",
                    decision.stderr
                );
                return Turn {
                    refusal: Some(decision.stderr),
                    ..Turn::default()
                };
            }
            assert!(!decision.exits(0).stdout.contains("permissionDecision"));
        }
        let (succeeded, output) = act();
        let mut event = self.event(
            if succeeded {
                "PostToolUse"
            } else {
                "PostToolUseFailure"
            },
            tool,
            input,
        );
        event["tool_response"] = json!({"stdout": output, "interrupted": false});
        let notice = self.profile.map(|_| self.tells(&event)).unwrap_or_default();
        Turn {
            refusal: None,
            succeeded,
            output,
            notice,
        }
    }

    /// Sends an event that cannot be refused, and returns what the agent gets to read.
    pub fn tells(&self, event: &Value) -> String {
        let run = self.send(event).exits(0);
        if run.stdout.is_empty() {
            return String::new();
        }
        let output = &run.json()["hookSpecificOutput"];
        assert_eq!(output["hookEventName"], event["hook_event_name"]);
        output["additionalContext"].as_str().unwrap().to_owned()
    }

    pub fn prompt(&self) -> String {
        self.tells(&json!({"hook_event_name": "UserPromptSubmit", "session_id": self.session, "prompt": "Next, please."}))
    }

    pub fn bash(&self, line: &str) -> Turn {
        self.call("Bash", &json!({"command": line}), || {
            let run = Run::of(
                self.project
                    .tooled("bash")
                    .args(["-c", line])
                    .env("CLAUDECODE", "1"),
            );
            (run.code == Some(0), run.stdout + &run.stderr)
        })
    }

    pub fn read(&self, path: &str) -> Turn {
        self.call(
            "Read",
            &json!({"file_path": self.project.root.join(path)}),
            || (true, self.project.read(path)),
        )
    }

    pub fn write(&self, path: &str, content: &str) -> Turn {
        self.call(
            "Write",
            &json!({"file_path": self.project.root.join(path), "content": content}),
            || {
                self.project.write(path, content);
                (true, String::new())
            },
        )
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> Turn {
        let input = json!({"file_path": self.project.root.join(path), "old_string": old, "new_string": new});
        self.call("Edit", &input, || {
            let text = self.project.read(path);
            self.project.write(path, &text.replacen(old, new, 1));
            (text.contains(old), String::new())
        })
    }

    /// Records a plan with the client's own tool.
    pub fn lists_steps(&self) -> Turn {
        self.call("TodoWrite", &json!({"todos": []}), || (true, String::new()))
    }

    /// Takes a task from intake to where its tests are due.
    pub fn plans(&self) {
        self.bash("ls | head -1; head -c 1 /dev/zero").ran();
        self.write("docs/requirements/task.md", "It must work.\n")
            .ran();
        if self.profile.is_some() {
            self.bash("check-perf guard phase next --note 'test, then code'")
                .ran();
        }
    }

    /// Takes a task from intake to implementation.
    pub fn prepares(&self) {
        self.plans();
        self.write("tests/task.rs", "#[test]\nfn it_works() {}\n")
            .ran();
    }
}

impl Run {
    /// Asserts that the hook refused a call by `rule`. A crash exits 2 as well.
    #[track_caller]
    pub fn refused_by(self, rule: &str) -> Self {
        let run = self.exits(2);
        assert!(
            run.stderr.starts_with(&format!("blocked by {rule}: ")),
            "{}",
            run.stderr
        );
        run
    }

    /// Asserts a refusal by `rule`, or a pass if there is none.
    #[track_caller]
    pub fn decided(self, rule: Option<&str>) -> Self {
        match rule {
            Some(rule) => self.refused_by(rule),
            None => self.exits(0),
        }
    }
}

impl Turn {
    #[track_caller]
    pub fn ran(self) -> Self {
        assert!(self.succeeded, "{self:#?}");
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert!(self.refusal.is_none() && !self.succeeded, "{self:#?}");
        self
    }

    /// Asserts the form of the refusal, its rule, and that it holds `text`.
    #[track_caller]
    pub fn refused(self, rule: &str, text: &str) {
        let said = self
            .refusal
            .as_deref()
            .unwrap_or_else(|| panic!("it was let through: {self:#?}"));
        assert!(
            said.starts_with(&format!("blocked by {rule}: "))
                && said.contains(". Instead: ")
                && said.contains(text),
            "{said}"
        );
    }
}
