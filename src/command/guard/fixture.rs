//! A fixture for unit tests: a temporary project, and the hook called in this process.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::hook::judge::Hook;
use super::model::event::{Moment, Outcome, Request};
use super::model::{Profile, Project};
use super::state::Recorder;
use super::state::journal::{Entry, Mover};
use super::workflow::{Phase, Task};
use super::{clients, paths};

pub struct Fixture {
    _folder: tempfile::TempDir,
    pub hook: Hook<'static>,
}

pub fn tool(name: &str, input: Value) -> Request {
    let event = json!({"hook_event_name": "PreToolUse", "cwd": "/", "tool_name": name, "tool_input": input});
    match clients::parse(clients::DEFAULT, event.to_string())
        .unwrap()
        .event
        .unwrap()
        .moment
    {
        Moment::Before(request) => request,
        other => panic!("{other:?}"),
    }
}

pub fn bash(line: &str) -> Request {
    tool("Bash", json!({"command": line}))
}

pub fn read(path: &str) -> Request {
    tool("Read", json!({"file_path": path}))
}

pub fn write(path: &str) -> Request {
    tool("Write", json!({"file_path": path, "content": "text"}))
}

fn put(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

impl Fixture {
    /// `settings` is the content of the `[guard]` table.
    pub fn new(profile: Profile, settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = paths::real_root(folder.path()).unwrap();
        for file in ["Cargo.toml", "src/lib.rs", "baselines/parse.json"] {
            put(&root.join(file), "// text\n");
        }
        let project = Project::new(
            root.clone(),
            toml::from_str(settings).unwrap(),
            Some(profile),
            clients::facts(clients::DEFAULT, &root),
        );
        Self {
            _folder: folder,
            hook: Hook {
                project,
                session: Some("s"),
                folder: root,
            },
        }
    }

    /// The workflow, where a person has set `phase`.
    pub fn at(phase: Phase, settings: &str) -> Self {
        let fixture = Self::new(Profile::Workflow, settings);
        fixture.set(phase);
        fixture
    }

    /// The implementation phase, with a test written.
    pub fn implementing(settings: &str) -> Self {
        let fixture = Self::at(Phase::TestSpec, settings);
        fixture.does(&write("tests/a.rs"));
        fixture
    }

    pub fn put(&self, file: &str, content: &str) {
        put(&self.hook.project.root.join(file), content);
    }

    pub fn refusal(&self, request: &Request) -> Option<String> {
        self.hook
            .decide(request)
            .unwrap()
            .refusal
            .map(|refusal| refusal.to_string())
    }

    #[track_caller]
    pub fn passes(&self, request: &Request) {
        assert_eq!(self.refusal(request), None, "{:?}", request.action);
    }

    /// Asserts that `rule` refuses the call, in words that hold `text`.
    #[track_caller]
    pub fn refuses(&self, request: &Request, rule: &str, text: &str) {
        let said = self
            .refusal(request)
            .unwrap_or_else(|| panic!("passed: {:?}", request.action));
        assert!(
            said.starts_with(&format!("blocked by {rule}: ")) && said.contains(text),
            "{:?}: {said}",
            request.action
        );
    }

    /// What the agent is told after the call.
    pub fn ends(&self, request: &Request, outcome: Outcome) -> String {
        self.hook
            .observe(request, outcome)
            .unwrap()
            .notices
            .join("\n")
    }

    #[track_caller]
    pub fn does(&self, request: &Request) -> String {
        self.passes(request);
        self.ends(request, Outcome::Succeeded)
    }

    #[track_caller]
    pub fn fails(&self, request: &Request) -> String {
        self.passes(request);
        self.ends(request, Outcome::Failed)
    }

    pub fn prompt(&self) {
        self.hook.greet(Entry::Prompt).unwrap();
    }

    pub fn recorder(&self) -> Recorder {
        let mut recorder = Recorder::open(&self.hook.project.root, None, None).unwrap();
        recorder.load_state().unwrap();
        recorder
    }

    pub fn phase(&self) -> Phase {
        self.recorder().task.phase
    }

    fn step(&self, by: Mover, step: impl FnOnce(&mut Task) -> bool) -> bool {
        let mut recorder = self.recorder();
        let has_moved = recorder.move_task(by, None, step).unwrap();
        recorder.settle(&self.hook.project).unwrap();
        has_moved
    }

    pub fn next(&self, has_note: bool) -> bool {
        self.step(Mover::Next, |task| {
            task.ask(self.hook.project.verify(), has_note)
        })
    }

    pub fn back(&self) -> bool {
        self.step(Mover::Back, Task::back)
    }

    pub fn set(&self, phase: Phase) {
        self.step(Mover::Person, |task| {
            task.set(phase);
            true
        });
    }
}
