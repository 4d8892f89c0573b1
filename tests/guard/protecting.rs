//! The protect and read-only profiles, from the event to what is on the disk.

use std::os::unix::fs::symlink;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::project::{BINARY, Project, Run};

/// A project with a baseline, a folder of baselines and some ordinary files.
fn sample() -> Project {
    let project = Project::new();
    for file in [
        ".perf-baseline.json",
        "baselines/parse.json",
        "baselines/render.json",
        "results/parse.json",
    ] {
        project.write(file, "{\"ms\": 100}\n");
    }
    for file in [
        "check-perf.toml",
        "src/lib.rs",
        "src/main.rs",
        "docs/baselines.md",
        "notes.txt",
        "README.md",
    ] {
        project.write(file, "\n");
    }
    project.commit("first");
    project
}

#[test]
fn a_pass_is_silent_and_a_refusal_is_one_line() {
    let project = sample();
    let pass = project.agent("protect").asks("cargo build").exits(0);
    assert_eq!(pass.stdout + &pass.stderr, "");
    let refusal = project
        .agent("protect")
        .asks("rm 'baselines/a\n\u{1b}[2J.json'")
        .refused_by("protected-path");
    assert_eq!(refusal.stdout, "");
    assert!(
        !refusal.stderr.trim_end().contains(char::is_control),
        "{:?}",
        refusal.stderr
    );
}

#[test]
fn daily_work_runs_and_the_baseline_stays() {
    let project = sample();
    let agent = project.agent("protect");
    agent.write("src/lib.rs", "// new\n").ran();
    agent.read(".perf-baseline.json").ran();
    for line in [
        "git stash && git stash pop",
        "git switch -c topic && git add --update",
        "git commit -m \"$(cat <<'EOF'\nDo not rm -r baselines, nor run check-perf --update\nEOF\n)\"",
        "git rebase main && git reset --hard main",
    ] {
        agent.bash(line).ran();
    }
    let before = project.files();
    agent
        .edit(".perf-baseline.json", "100", "999")
        .refused("protected-path", "check-perf --update");
    agent
        .bash("true; rm .perf-baseline.json")
        .refused("protected-path", "`.perf-baseline.json`");
    agent
        .bash("check-perf --update --reason faster")
        .refused("human-only", "--update");
    agent
        .write("../client/settings.json", "{\"disableAllHooks\": true}")
        .refused("protected-path", "settings.json");
    assert_eq!(project.files(), before);
    agent
        .asks(&format!("cp notes.txt '{BINARY}'"))
        .refused_by("protected-path");
}

#[test]
fn relative_paths_start_where_the_agent_is() {
    let project = sample();
    let agent = project.agent("protect");
    for (folder, path, rule) in [
        ("src", "../check-perf.toml", Some("protected-path")),
        ("src", "check-perf.toml", None),
        ("baselines", "new.json", Some("protected-path")),
    ] {
        for (tool, input) in [
            ("Write", json!({"file_path": path, "content": ""})),
            ("Bash", json!({"command": format!("touch {path}")})),
        ] {
            let mut event = agent.event("PreToolUse", tool, &input);
            event["cwd"] = json!(project.root.join(folder));
            agent.send(&event).decided(rule);
            // Without the client's word for it, the root is found as the gate finds it.
            Run::with_input(
                agent
                    .hook()
                    .env_remove("CLAUDE_PROJECT_DIR")
                    .current_dir("/"),
                event.to_string(),
            )
            .decided(rule);
        }
    }
}

#[test]
fn a_project_that_is_reached_through_a_link_is_the_same_project() {
    let project = sample();
    let link = project.root.with_file_name("lien été");
    symlink(&project.root, &link).unwrap();
    let ask = |profile, root, folder, tool, input: Value| {
        let agent = project.agent(profile);
        let mut event = agent.event("PreToolUse", tool, &input);
        event["cwd"] = json!(folder);
        Run::with_input(
            agent.hook().env("CLAUDE_PROJECT_DIR", root),
            event.to_string(),
        )
    };
    for (root, folder) in [
        (&link, &link),
        (&link, &project.root),
        (&project.root, &link),
    ] {
        let write = |path| json!({"file_path": folder.join(path), "content": ""});
        ask("protect", root, folder, "Write", write("baselines/a.json"))
            .refused_by("protected-path")
            .says("`baselines/a.json`");
        ask(
            "protect",
            root,
            folder,
            "Bash",
            json!({"command": "rm baselines/*"}),
        )
        .refused_by("protected-path");
        let search = format!("find '{}/' -name '*.json' -delete", link.display());
        ask("protect", root, folder, "Bash", json!({"command": search}))
            .refused_by("protected-path");
        ask("read-only", root, folder, "Write", write("reports/a.md")).exits(0);
    }
    project
        .guard(&["journal", "--verify"])
        .exits(0)
        .says("12 intact records");
}

#[test]
fn the_project_is_protected_in_every_worktree_and_the_repositorys_settings_from_a_subfolder() {
    for below in ["", "rust/"] {
        let project = Project::new();
        project.write(&format!("{below}.perf-baseline.json"), "{}");
        project.write(
            &format!("{below}check-perf.toml"),
            "[guard]\nprotect = '**/*.snap'",
        );
        project.commit("first");
        for tree in ["../side", "../third", "inner"] {
            project.git(&["worktree", "add", "--quiet", "--detach", tree]);
        }
        let trees = [".", "../side", "../third", "inner"]
            .map(|tree| project.root.join(tree).canonicalize().unwrap());
        let agent = project.agent("protect");
        for own in &trees[..2] {
            let ask = |tool, input: Value| {
                let mut event = agent.event("PreToolUse", tool, &input);
                event["cwd"] = json!(own);
                Run::with_input(
                    agent.hook().env("CLAUDE_PROJECT_DIR", own.join(below)),
                    event.to_string(),
                )
            };
            let write = |path: PathBuf| ask("Write", json!({"file_path": path, "content": ""}));
            let run = |line: String| ask("Bash", json!({"command": line}));
            for tree in &trees {
                let root = tree.join(below);
                for name in [".perf-baseline.json", "baselines/new.json", "a/new.snap"] {
                    write(root.join(name)).refused_by("protected-path");
                }
                run(format!(
                    "cd '{}' && find . -name '*.json' -delete",
                    tree.display()
                ))
                .refused_by("protected-path");
                write(root.join("src/lib.rs")).exits(0);
            }
            for top in [&trees[0], own] {
                write(top.join(".claude/settings.local.json")).refused_by("protected-path");
            }
            run(format!("rm -rf '{}'", trees[0].display())).refused_by("protected-path");
            for remove in ["rm -rf", "git worktree remove"] {
                run(format!("{remove} '{}'", trees[2].display())).exits(0);
            }
        }
    }
}

/// A project with snapshots, and with a worktree beside it and one inside it.
fn with_worktrees() -> (Project, [&'static str; 2]) {
    let (project, trees) = (Project::new(), ["../wt", ".claude/worktrees/x"]);
    project.write(".perf-baseline.json", "{}");
    project.write("snap/a.snap", "");
    project.write("check-perf.toml", "[guard]\nprotect = 'snap/*.snap'");
    project.commit("first");
    for tree in trees {
        project.git(&["worktree", "add", "--quiet", "--detach", tree]);
    }
    (project, trees)
}

#[test]
fn a_worktree_may_be_removed_or_moved_as_a_whole_but_not_rewritten() {
    let (project, trees) = with_worktrees();
    for tree in trees {
        let ask = |line: &str| project.agent("protect").asks(&line.replace("TREE", tree));
        for line in [
            "git -C TREE checkout HEAD~1 -- .",
            "git -C TREE rm -r .",
            "rsync -a --delete x/ TREE/",
        ] {
            ask(line).refused_by("protected-path");
        }
        for line in [
            "rm -rf TREE/ && git worktree prune",
            "mv TREE ../aside",
            "git worktree move TREE ../aside",
            "git -C TREE restore . && git -C TREE commit -am x",
            "code TREE",
        ] {
            ask(line).exits(0);
        }
    }
}

#[test]
fn a_folder_that_holds_a_match_of_a_pattern_stays_in_every_worktree() {
    let (project, trees) = with_worktrees();
    let agent = project.agent("protect");
    for tree in trees {
        for line in [
            format!("rm -r {tree}/snap"),
            format!("find {tree} -name '*.snap' -delete"),
        ] {
            agent.asks(&line).refused_by("protected-path");
        }
        agent.asks(&format!("rm -r {tree}/src")).exits(0);
    }
    agent.asks("rm -r .claude/worktrees").exits(0);
}

#[test]
fn a_link_does_not_lead_out_of_the_writable_paths() {
    let project = sample();
    project.write("reports/old.md", "");
    symlink("../src", project.root.join("reports/out")).unwrap();
    let agent = project.agent("read-only");
    agent
        .write("reports/out/lib.rs", "")
        .refused("read-only", "`src/lib.rs`");
    agent.write("reports/new.md", "findings").ran();
}

#[test]
fn a_flag_cannot_weaken_the_profile_of_the_settings() {
    let project = sample();
    project.write(
        "check-perf.toml",
        "\u{feff}[guard]\r\nprofile = \"read-only\"\r\nwritable = \"résumés/**\"\r\n",
    );
    let write = |path| {
        project
            .unguarded()
            .event(
                "PreToolUse",
                "Write",
                &json!({"file_path": path, "content": ""}),
            )
            .to_string()
    };
    let hook = |flags: &[&str], path| {
        Run::with_input(
            project.tooled(BINARY).args(["guard", "hook"]).args(flags),
            write(path),
        )
    };
    hook(&[], "src/lib.rs").refused_by("read-only");
    hook(&[], "résumés/a").exits(0);
    hook(&["--profile=protect"], "src/lib.rs").refused_by("read-only");
    hook(&["--profile", "lenient"], "src/lib.rs")
        .exits(2)
        .says("lenient");
}

#[test]
fn within_a_run_its_profile_holds_and_uncommitted_work_is_kept() {
    let project = sample();
    let run = project.root.join(".check-perf/runs/night");
    project.write(
        ".check-perf/runs/night/uncommitted",
        &format!("{}\0", project.root.join("reports/draft.md").display()),
    );
    let ask = |profile, tool, input: Value| {
        let agent = project.agent("workflow");
        let mut hook = agent.hook();
        hook.env("CHECK_PERF_GUARD_RUN", &run)
            .env("CHECK_PERF_GUARD_PROFILE", profile);
        Run::with_input(
            &mut hook,
            agent.event("PreToolUse", tool, &input).to_string(),
        )
    };
    ask(
        "read-only",
        "Write",
        json!({"file_path": "reports/new.md", "content": ""}),
    )
    .exits(0);
    ask(
        "read-only",
        "Write",
        json!({"file_path": "reports/draft.md", "content": ""}),
    )
    .refused_by("protected-path")
    .says("uncommitted work");
    ask("protect", "Bash", json!({"command": "rm -r reports"}))
        .refused_by("protected-path")
        .says("`reports/draft.md` had uncommitted work");
    ask(
        "protect",
        "Bash",
        json!({"command": "mkdir -p reports; spell reports/draft.md"}),
    )
    .exits(0);
    assert!(
        project
            .records()
            .iter()
            .all(|record| record["run"] == "night")
    );
}
