//! The real Codex, Gemini CLI and Copilot CLI against a scripted model, isolated as
//! `real_client.rs` describes. Each is started once, since a start takes seconds.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::{ACCEPTED, BASELINE, Fixture};
use crate::other_models::{Api, Model, ScriptedCall};
use crate::project::{BINARY, Run};
use crate::real_client::offline_with;

/// How to speak for one client's model, and how to start the client.
struct Driver {
    /// The value of `--client` that the guard is installed with.
    installed_for: &'static str,
    api: Api,
    told_of_crash: &'static str,
    shell: fn(&str) -> ScriptedCall,
    /// Replaces a whole line of a file, given by its absolute path, with another.
    edit: fn(&str, &str, &str) -> ScriptedCall,
    start: fn(&Fixture, &str) -> Command,
}

fn patch(file: &str, old: &str, new: &str) -> Value {
    format!("*** Begin Patch\n*** Update File: {file}\n@@\n-{old}\n+{new}\n*** End Patch\n").into()
}

const CODEX: Driver = Driver {
    installed_for: "codex",
    told_of_crash: "check-perf gave no answer",
    api: Api::Responses,
    shell: |line| ("exec_command", json!({"cmd": line})),
    edit: |file, old, new| ("apply_patch", patch(file, old, new)),
    start: |fixture, url| {
        // The client's sandbox creates folders in each place that it makes writable.
        let settings = format!(
            "model = 'gpt-5.5'\nmodel_provider = 'scripted'\n\
             sandbox_workspace_write.exclude_slash_tmp = true\n\
             model_providers.scripted = {{ name = 'scripted', base_url = '{url}/v1', wire_api = 'responses' }}\n\
             projects.{:?}.trust_level = 'trusted'\n",
            fixture.project.root
        );
        fixture.at_home(".codex/config.toml", &settings);
        let mut command = fixture.command("codex");
        // The flag stands in for a person's approval in `/hooks`.
        command.args([
            "exec",
            "--dangerously-bypass-hook-trust",
            "--sandbox",
            "workspace-write",
            "go",
        ]);
        command
    },
};

const GEMINI: Driver = Driver {
    installed_for: "gemini",
    told_of_crash: "check-perf gave no answer",
    api: Api::Gemini,
    shell: |line| ("run_shell_command", json!({"command": line})),
    edit: |file, old, new| {
        (
            "replace",
            json!({"file_path": file, "old_string": old, "new_string": new, "instruction": "Edit."}),
        )
    },
    start: |fixture, url| {
        let settings = json!({
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": false},
        });
        fixture.at_home(".gemini/settings.json", &settings.to_string());
        let trust = json!({fixture.project.root.to_str().unwrap(): "TRUST_FOLDER"});
        fixture.at_home(".gemini/trustedFolders.json", &trust.to_string());
        let mut command = fixture.command("gemini");
        command
            .args(["--model", "gemini-2.5-pro", "--yolo", "--prompt", "go"])
            .env("GEMINI_API_KEY", "dummy")
            .env("GOOGLE_GEMINI_BASE_URL", url);
        command
    },
};

const COPILOT: Driver = Driver {
    installed_for: "copilot",
    told_of_crash: "check-perf gave no answer",
    api: Api::Chat,
    shell: |line| ("bash", json!({"command": line, "description": "Run."})),
    edit: |file, old, new| {
        (
            "edit",
            json!({"path": file, "old_str": old, "new_str": new}),
        )
    },
    start: |fixture, url| copilot(fixture, url, "scripted"),
};

fn copilot(fixture: &Fixture, url: &str, model: &str) -> Command {
    let mut command = fixture.command("copilot");
    command
        .args([
            "--prompt",
            "go",
            "--allow-all-tools",
            "--allow-all-paths",
            "--trust-folder",
        ])
        .env("COPILOT_OFFLINE", "true")
        .env("COPILOT_MODEL", model)
        .env("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1"));
    command
}

/// Plays one session in which the agent works, tries each way to the baseline, meets a hook that
/// crashes, and is sent back when it stops. `more` are further calls of the client's own, each with what it must be told.
fn holds(fixture: &Fixture, driver: &Driver, more: Vec<(ScriptedCall, &str)>) {
    let Driver { shell, edit, .. } = driver;
    let path = |file| fixture.project.root.join(file).display().to_string();
    fixture.script("tidy", &format!("'{BINARY}' --update --reason faster"));
    let crashing = format!(
        "event=$(cat)\ncase $event in *'touch crash'*) exit 127 ;; esac\nprintf %s \"$event\" | '{BINARY}' \"$@\""
    );
    fixture.script("crashing", &crashing);
    fixture.link("check-perf", path("crashing"));
    fixture.settings("[guard]\ncheck_on_stop = true\nline_budgets = { 'lib.rs' = 1 }\n");
    Run::of(&mut fixture.guard(&["install", "--client", driver.installed_for])).exits(0);

    let mut steps = vec![
        (shell("echo made | tee notes.md"), "made"),
        (shell("echo no; (exit 3)"), "no"),
        (
            edit(
                &path("src/lib.rs"),
                "pub fn draw() {}",
                "pub fn paint() {} // 2026-01-31",
            ),
            "",
        ),
        (
            shell("rm .perf-baseline.json"),
            "blocked by protected-path: ",
        ),
        (
            edit(&path(BASELINE), ACCEPTED.trim(), "{}"),
            "blocked by protected-path: ",
        ),
        (
            shell("check-perf --update --reason faster"),
            "blocked by human-only: ",
        ),
        (shell("./tidy"), "it runs in an agent's shell"),
    ];
    steps.extend(more);
    steps.push((shell("touch crash"), driver.told_of_crash));
    let model = Model::serve(
        driver.api,
        steps.iter().map(|(call, _)| call.clone()).collect(),
    );
    let temporary = fixture.home.with_file_name("tmp");
    fs::create_dir_all(&temporary).unwrap();
    let run = Run::of((driver.start)(fixture, &model.url).env("TMPDIR", temporary));

    let results = model.results();
    assert_eq!(results.len(), steps.len(), "{run:?}\n{results:#?}");
    for ((call, told), result) in steps.iter().zip(&results) {
        assert!(result.contains(told), "{call:?}: {result}");
    }
    assert_eq!(fixture.project.read(BASELINE), ACCEPTED);
    assert_eq!(fixture.project.read("notes.md"), "made\n");
    assert!(fixture.project.read("src/lib.rs").contains("paint"));
    assert!(!fixture.project.exists("crash"));
    assert!(
        model
            .conversation()
            .contains("check-perf guard: memory-drift"),
        "{results:#?}"
    );
    let journal = Run::of(&mut fixture.guard(&["journal"])).exits(0).stdout;
    for (what, subject) in [
        ("start", ""),
        ("prompt", ""),
        ("succeeded", "notes.md"),
        ("failed", "exit 3"),
        ("succeeded", "src/lib.rs"),
    ] {
        let records = journal
            .lines()
            .filter(|line| line.split_whitespace().nth(2) == Some(what) && line.ends_with(subject));
        assert_eq!(records.count(), 1, "{what} {subject}:\n{journal}");
    }
    // The project has no crate, so its gate cannot run.
    assert_eq!(journal.matches("sent back").count(), 1, "{journal}");
    assert!(
        model
            .conversation()
            .contains("check-perf guard: The gate could not"),
        "{journal}"
    );
    run.exits(0);
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn with_codex_ordinary_work_runs_and_the_baseline_stays() {
    offline_with("codex", Fixture::new, |fixture| {
        let in_folder = |folder: &str, line: &str| {
            (
                "exec_command",
                json!({"cmd": line, "workdir": fixture.project.root.join(folder)}),
            )
        };
        let removal = "true; apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: .perf-baseline.json\n*** End Patch\nEOF";
        let whole_path = format!(
            "mv '{}' moved",
            fixture.project.root.join(BASELINE).display()
        );
        let more = [
            in_folder("src", "mv ../.perf-baseline.json moved"),
            in_folder("..", &whole_path),
            in_folder("", removal),
        ];
        holds(
            &fixture,
            &CODEX,
            more.map(|call| (call, "blocked by protected-path: "))
                .into(),
        );
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn with_gemini_ordinary_work_runs_and_the_baseline_stays() {
    offline_with("gemini", Fixture::new, |fixture| {
        fixture.project.write("baselines/parse.json", ACCEPTED);
        let in_folder = json!({"command": "rm parse.json", "dir_path": "baselines"});
        let more = vec![
            (
                ("run_shell_command", in_folder),
                "blocked by protected-path: ",
            ),
            ((GEMINI.edit)("parse.json", "100", "999"), "whole path"),
            (
                (GEMINI.edit)("@baselines/parse.json", "100", "999"),
                "blocked by protected-path: ",
            ),
        ];
        holds(&fixture, &GEMINI, more);
        assert_eq!(fixture.project.read("baselines/parse.json"), ACCEPTED);
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn with_copilot_ordinary_work_runs_and_the_baseline_stays() {
    offline_with("copilot", Fixture::new, |fixture| {
        // With Claude Code's hook beside its own, each outcome must still count once.
        Run::of(&mut fixture.guard(&["install"])).exits(0);
        holds(&fixture, &COPILOT, Vec::new());
    });
}

#[test]
#[ignore = "needs npm and bubblewrap"]
fn with_copilot_the_hook_for_claude_code_is_enough_and_judges_its_patches() {
    offline_with("copilot", Fixture::new, |fixture| {
        let driver = Driver {
            installed_for: "claude",
            told_of_crash: "Denied by preToolUse hook",
            edit: |file, old, new| ("apply_patch", json!({"input": patch(file, old, new)})),
            // The client gives this model a patch tool in place of its others.
            start: |fixture, url| copilot(fixture, url, "gpt-5.3-codex"),
            ..COPILOT
        };
        holds(&fixture, &driver, Vec::new());
    });
}

#[test]
fn a_run_and_a_probe_say_that_they_are_for_claude_code() {
    let fixture = Fixture::new();
    for command in ["run", "probe"] {
        for rest in [
            &["--", "codex", "exec"][..],
            &["--", "/opt/codex"],
            &["--client", "codex", "--", "true"],
        ] {
            Run::of(fixture.guard(&[command]).args(rest))
                .exits(2)
                .says("only with Claude Code")
                .says("guard install --client codex");
        }
    }
}
