//! Each rule's refusals, and the calls next to them that must pass.

use serde_json::json;

use super::{Case, judge};
use crate::command::guard::fixture::{Fixture, bash, read, tool, write};
use crate::command::guard::model::call::Call;
use crate::command::guard::model::{Profile, Settings};
use crate::command::guard::workflow::{Phase, Task, Work};

const PROFILES: [Profile; 3] = [Profile::Protect, Profile::Workflow, Profile::ReadOnly];

fn protect(settings: &str) -> Fixture {
    Fixture::new(Profile::Protect, settings)
}

#[test]
fn every_profile_protects_the_paths_and_lets_them_be_read() {
    for profile in PROFILES {
        let fixture = Fixture::new(
            profile,
            "protect = ['scripts/verify', '**/*.snap']\nwritable = '**'",
        );
        for path in [
            ".perf-baseline.json",
            "baselines/reviews/new.json",
            "check-perf.toml",
            ".check-perf/state.json",
            ".claude/settings.json",
            ".claude/settings.local.json",
            "scripts/verify",
            "a/b/new.snap",
            "src/../check-perf.toml",
            "absent/../check-perf.toml",
        ] {
            fixture.refuses(&write(path), "protected-path", path);
            fixture.refuses(
                &tool(
                    "NotebookEdit",
                    json!({"notebook_path": path, "new_source": ""}),
                ),
                "protected-path",
                path,
            );
            fixture.refuses(&bash(&format!("echo > {path}")), "protected-path", path);
            fixture.passes(&read(path));
        }
    }
}

#[test]
fn a_folder_that_holds_a_protected_path_stays_and_its_other_files_may_go() {
    let fixture = protect("protect = ['scripts/verify', 'data/*/*.snap', '**/*.gold']");
    for file in [
        "data/a/b.snap",
        "data/a/b.txt",
        "deep/er/x.gold",
        "target/x.gold",
    ] {
        fixture.put(file, "");
    }
    for line in [
        "rm -rf .claude",
        "mv scripts old",
        "rm -r data/a",
        "rm -rf .",
        "rm -rf deep",
    ] {
        fixture.refuses(&bash(line), "protected-path", "name only the files");
    }
    fixture.refuses(
        &bash("rm -r baselines"),
        "protected-path",
        "`baselines` is protected. Instead: change the code",
    );
    fixture.refuses(
        &write("check-perf.toml"),
        "protected-path",
        "tell a person what should change",
    );
    for line in [
        "mkdir -p .claude scripts",
        "rm scripts/other data/a/b.txt",
        "rm -rf target src",
        "touch baselines.md",
    ] {
        fixture.passes(&bash(line));
    }
    fixture.passes(&write(".claude/commands/a.md"));
}

#[test]
fn in_the_folder_of_baselines_only_the_gates_files_are_protected() {
    let fixture = protect("");
    for file in [
        "baselines/ppo.py",
        "baselines/ppo/config.json",
        "results/parse.json",
    ] {
        fixture.put(file, "");
    }
    for line in [
        "python baselines/ppo.py",
        "pytest -k baselines",
        "python -m pytest baselines/",
        "mkdir -p baselines/a2c && cp src/lib.rs baselines/",
        "rm -r baselines/ppo baselines/*.py",
        "find baselines -name '*.py' -exec sed -i s/a/b/ {} +",
        "echo > \"baselines/$name.py\"; echo > \"$folder/out.json\"",
    ] {
        fixture.passes(&bash(line));
    }
    for path in [
        "baselines/ppo.py",
        "baselines/ppo/config.json",
        "baselines/README.md",
    ] {
        fixture.passes(&write(path));
    }
    for line in [
        "rm -rf baselines",
        "mv baselines x",
        "rm baselines/*",
        "rm \"baselines/$name\"",
        "rm -r baselines/reviews",
        "touch baselines/retired.toml",
        "cp results/parse.json baselines/",
        "cp -r results/. baselines",
        "rsync -a results/ baselines",
        "ln -sfT results baselines",
        "tar xf a.tar -C baselines",
        "unzip a.zip -d baselines",
        "git restore baselines",
        "find baselines -delete",
        "npx rimraf baselines",
        "prettier --write baselines",
        "python -c \"import shutil; shutil.rmtree('baselines')\"",
        "python baselines/ppo.py --out baselines/parse.json",
    ] {
        fixture.refuses(&bash(line), "protected-path", "");
    }
    let whole = protect("protect = 'baselines'");
    for line in ["python baselines/ppo.py", "pytest -k baselines"] {
        whole.refuses(&bash(line), "protected-path", "names a protected path");
    }
}

#[test]
fn a_search_that_feeds_a_writer_is_judged_by_what_it_would_reach() {
    let fixture = protect("protect = '**/*.snap'");
    let rewrite = |search: &str| bash(&format!("{search} | xargs sed -i s/old_name/new_name/"));
    // The journal is about to record the line, and with it the pattern.
    fixture.refuses(
        &rewrite("grep -rl old_name ."),
        "protected-path",
        "--exclude-dir=.check-perf",
    );
    fixture.put(".check-perf/journal.jsonl", "old_name");
    for search in [
        "git grep -l old_name",
        "git ls-files '*.rs'",
        "rg -l --hidden old_name",
        "grep -rl old_name src",
        "grep -rl --include='*.rs' old_name .",
        "grep -rl --exclude-dir={.git,.check-perf} old_name .",
    ] {
        fixture.passes(&rewrite(search));
    }
    for search in [
        "git grep -l --no-index old_name",
        "rg -l -uu old_name",
        "git ls-files -o",
    ] {
        fixture.refuses(&rewrite(search), "protected-path", ".check-perf/");
    }
    fixture.put("tests/deep/a.snap", "old_name");
    for search in [
        "git grep -l old_name",
        "git grep -l old_name -- '*.snap'",
        "find tests -type f",
    ] {
        fixture.refuses(&rewrite(search), "protected-path", "a.snap");
    }
    fixture.passes(&rewrite("git grep -l old_name -- . ':!*.snap'"));
}

#[test]
fn powershell_may_read_a_protected_file_and_may_not_remove_one_by_a_wildcard() {
    let fixture = protect("");
    fixture.put(".perf-baseline.json", "{}");
    let powershell = |line| tool("PowerShell", json!({"command": line}));
    for line in [
        "Get-Content .perf-baseline.json",
        "gc -Raw .\\baselines\\parse.json | ConvertFrom-Json | Select-Object -First 1",
        "(Get-Content check-perf.toml).Length; cargo build",
        "Select-String -Path baselines/*.json -Pattern ms 2>$null > found.txt",
        "cd baselines; type parse.json",
        "git diff -- .perf-baseline.json",
        "Remove-Item *.tmp, src\\*.bak",
        "Get-ChildItem . -Recurse -Filter *.orig | Remove-Item",
        "Remove-Item -Recurse -Force target",
        "Move-Item src\\lib.rs .",
        "git add *; pytest -k baselines",
    ] {
        fixture.passes(&powershell(line));
    }
    for line in [
        "Remove-Item *.json",
        "del .PERF*",
        "rm baselines\\*",
        "Remove-Item -Path:base* -Recurse",
        "Remove-Item -Recurse -Force .",
        "cd baselines; Remove-Item p*",
        "Get-ChildItem | Remove-Item",
        "Get-ChildItem -Recurse -Exclude *.rs | Remove-Item",
        "Remove-Item -Recurse baselines, *.tmp",
        "gci -r -Include *.tmp,parse.* |\r\n  ForEach-Object { Remove-Item $_ }",
        "cmd /c \"del /s pars*.json\"",
        "Clear-Content \"$PWD\\*.json\"",
        "Move-Item baselines old",
        "Copy-Item results\\* baselines",
        "Get-Content a > .perf-baseline.json",
        "Get-Content a | Set-Content check-perf.toml",
        "Get-Item check-perf.toml | Remove-Item",
        "(Get-Item check-perf.toml).Delete()",
        "Get-Item check-perf.toml -OutVariable f; Remove-Item $f",
        "echo \"$(Remove-Item check-perf.toml)\"",
        "git diff --output=check-perf.toml",
        "[IO.File]::Delete('check-perf.toml')",
    ] {
        fixture.refuses(
            &powershell(line),
            "protected-path",
            "names a protected path",
        );
    }
}

#[test]
fn a_worktree_of_the_client_is_protected_like_the_project() {
    let mut fixture = protect("");
    fixture.put(".claude/worktrees/topic/baselines/a.json", "");
    fixture.refuses(
        &write(".claude/worktrees/topic/check-perf.toml"),
        "protected-path",
        "check-perf.toml",
    );
    fixture.passes(&bash("rm -rf .claude/worktrees/topic"));
    fixture.hook.folder.push(".claude/worktrees/topic");
    for line in [
        "echo 1 > .perf-baseline.json",
        "find . -name '*.json' -delete",
        "rm -r .claude",
        "rm -r ../../../baselines",
    ] {
        fixture.refuses(&bash(line), "protected-path", "");
    }
    fixture.passes(&write("src/lib.rs"));
}

#[cfg(unix)]
#[test]
fn no_link_leads_around_the_protection() {
    use std::os::unix::fs::symlink;

    let fixture = protect("");
    let root = &fixture.hook.project.root;
    fixture.put("shared/base.json", "{}");
    symlink("shared/base.json", root.join(".perf-baseline.json")).unwrap();
    symlink("baselines", root.join("alias")).unwrap();
    symlink("check-perf.toml", root.join("dangling")).unwrap();
    symlink("../src/lib.rs", root.join("baselines/outward.json")).unwrap();
    std::fs::hard_link(root.join("baselines/parse.json"), root.join("hard")).unwrap();
    std::fs::hard_link(root.join("Cargo.toml"), root.join("harmless")).unwrap();
    for path in [
        "shared/base.json",
        "alias/new.json",
        "dangling",
        "hard",
        "baselines/outward.json",
    ] {
        fixture.refuses(&write(path), "protected-path", path);
    }
    fixture.refuses(&bash("rm -r shared"), "protected-path", "shared/base.json");
    fixture.passes(&write("harmless"));
}

#[test]
fn what_the_guard_does_not_know_may_not_be_given_a_protected_path() {
    let fixture = protect("");
    for request in [
        tool(
            "mcp__files__write_file",
            json!({"path": "baselines/parse.json", "content": ""}),
        ),
        tool(
            "mcp__files__move",
            json!({"moves": [{"source": ".claude", "count": 1, "force": true}]}),
        ),
        tool(
            "PowerShell",
            json!({"command": "Remove-Item ./check-perf.toml"}),
        ),
        bash("python3 -c \"open('check-perf.toml', 'w')\""),
        bash("frobnicate baselines/parse.json"),
    ] {
        fixture.refuses(&request, "protected-path", "names a protected path");
    }
    fixture.passes(&tool(
        "mcp__files__read_file",
        json!({"path": "baselines/parse.json"}),
    ));
    fixture.passes(&tool("mcp__git__status", json!({"repo_path": "."})));
    fixture.passes(&tool(
        "mcp__tracker__create",
        json!({"title": "baselines", "path": "src/lib.rs"}),
    ));
    fixture.passes(&tool(
        "PowerShell",
        json!({"command": "Remove-Item  old.txt"}),
    ));
}

/// Ways to have another program run the shell `SCRIPT`.
const HANDING_ON: [&str; 10] = [
    "poetry run sh -c 'SCRIPT'",
    "docker exec c sh -ec 'cd . && SCRIPT'",
    "docker exec -i c bash <<'EOF'\nls\nSCRIPT\nEOF",
    "nix-shell --run 'SCRIPT'",
    "ssh host 'SCRIPT'",
    "ssh host <<EOF\nSCRIPT\nEOF",
    "git submodule foreach --recursive 'SCRIPT'",
    "git bisect run sh -c 'SCRIPT'",
    "git -C . rebase -x 'SCRIPT' main",
    "git rebase --exec='SCRIPT' main",
];

#[test]
fn shell_that_another_program_would_run_is_held_to_the_rules() {
    let fixture = protect(DENY);
    for form in HANDING_ON {
        let line = |script| bash(&form.replace("SCRIPT", script));
        for (script, rule) in [
            ("echo {} >.perf-baseline.json", "protected-path"),
            ("rm -r baselines", "protected-path"),
            ("check-perf --update --reason x", "human-only"),
            ("terraform apply", "denied"),
        ] {
            fixture.refuses(&line(script), rule, "");
        }
        for script in [
            "rm -r ./* && cargo test",
            "pytest -k baselines",
            "check-perf && git add --update",
            "terraform plan; echo apply",
        ] {
            fixture.passes(&line(script));
        }
    }
}

#[test]
fn code_and_commands_behind_an_unknown_wrapper_are_held_to_the_rules() {
    let fixture = protect(DENY);
    for (line, rule) in [
        (
            "uv run python -c \"open('.perf-baseline.json','w')\"",
            "protected-path",
        ),
        (
            "uv run python - <<EOF\nopen('.perf-baseline.json','w')\nEOF",
            "protected-path",
        ),
        (
            "docker run node node -e 'fs.rmSync(\"check-perf.toml\")'",
            "protected-path",
        ),
        (
            "uv run python -c 'run([\"check-perf\",\n\"--update\"])'",
            "human-only",
        ),
        ("ssh host 'check-perf \\\n --update'", "human-only"),
        (
            "git bisect run check-perf --update --reason x",
            "human-only",
        ),
        ("git bisect run terraform apply", "denied"),
    ] {
        fixture.refuses(&bash(line), rule, "");
    }
    for line in [
        "uv run python -c 'import baselines; print(1)'",
        "uv run python load.py <<EOF\n'check-perf.toml'\nEOF",
        "git bisect run check-perf --only a",
        "git commit -m bash -c 'check-perf --update'",
        "gh issue close 3 -c 'Run check-perf --update, not terraform apply'",
        "grep -c 'check-perf --update' $(./list)",
    ] {
        fixture.passes(&bash(line));
    }
}

#[test]
fn no_output_of_this_program_may_land_on_a_protected_path() {
    let fixture = protect("");
    for start in [
        "check-perf explain s --flame",
        "cargo run -- explain s --flame",
        "check-perf log --html",
        "check-perf --emit",
    ] {
        let line = |file| bash(&format!("{start} {file}"));
        fixture.refuses(&line(".claude/settings.json"), "protected-path", "");
        fixture.passes(&line("out"));
    }
}

#[test]
fn a_patch_for_an_unknown_tool_is_judged_by_its_files() {
    let fixture = protect("");
    let patch = |key: &str, file: &str| {
        let text = format!("*** Begin Patch\n*** Delete File: {file}\n*** End Patch");
        tool("mcp__files__apply", json!({key: text}))
    };
    for key in ["patch", "input"] {
        fixture.refuses(&patch(key, ".perf-baseline.json"), "protected-path", "");
        fixture.passes(&patch(key, "src/lib.rs"));
    }
    fixture.passes(&patch("body", ".perf-baseline.json"));
}

#[test]
fn init_may_create_the_settings_and_may_not_edit_them() {
    let fixture = protect("");
    fixture.passes(&bash("check-perf init"));
    fixture.put("check-perf.toml", "");
    for line in ["check-perf init", "cd src && check-perf init --standalone"] {
        fixture.refuses(&bash(line), "protected-path", "`check-perf.toml`");
    }
    for line in [
        "check-perf init --help",
        "cargo run -- init",
        "cd /elsewhere && check-perf init",
    ] {
        fixture.passes(&bash(line));
    }
}

#[test]
fn a_persons_commands_are_refused_however_they_are_called() {
    for (line, word) in [
        (
            "check-perf --update --reason x",
            "`check-perf --update` is for a person to run. Instead: run `check-perf`",
        ),
        ("./target/release/check-perf --retire=old", "--retire"),
        ("check-perf --rename 'old/*=new/*'", "--rename"),
        ("cargo run -q --release -- --only a --update", "--update"),
        ("cargo +stable r --bin=check-perf -- --update", "--update"),
        ("cargo run -p check-perf -- --update", "--update"),
        (
            "cargo run -p \"$UNSET_HERE\"$(true) -- --update",
            "--update",
        ),
        ("cargo run guard uninstall", "guard uninstall"),
        ("env A=1 timeout 9 check-perf '--upd'ate", "--update"),
        ("true & bash -c 'check-perf guard install'", "guard install"),
        (
            "for flag in --help --update; do check-perf $flag; done",
            "--update",
        ),
        ("\"$(command -v check-perf)\" --update", "--update"),
        ("some-launcher -q check-perf --update", "--update"),
        (
            "python3 -c 'run([\"check-perf\", \"--update\"])'",
            "--update",
        ),
        (
            "check-perf guard phase set done",
            "`check-perf guard phase set` is for a person to run. Instead: tell the user",
        ),
        ("check-perf guard bans add x", "guard bans add"),
        ("check-perf guard bans -- remove x", "guard bans remove"),
        ("echo '{}' | check-perf guard hook", "guard hook"),
        ("check-perf guard run --no-sandbox -- ./script", "guard run"),
        ("check-perf guard probe -- ./script", "guard probe"),
        (
            "cargo run -p check-perf -- $(cat flags)",
            "write the arguments out",
        ),
        ("check-perf $(cat flags)", "write the arguments out"),
        (
            "check-perf --only a $(cat flags)",
            "write the arguments out",
        ),
        (
            "check-perf guard phase $(cat words)",
            "write the arguments out",
        ),
        ("cat flags | xargs check-perf", "write the arguments out"),
    ] {
        for profile in PROFILES {
            Fixture::new(profile, "").refuses(&bash(line), "human-only", word);
        }
    }
    protect("").refuses(
        &tool("PowerShell", json!({"command": "check-perf.exe --update"})),
        "human-only",
        "--update",
    );
}

#[test]
fn the_comment_that_accepts_is_refused_however_it_is_posted_and_may_be_mentioned() {
    let fixture = protect("");
    fixture.put("note", "/check-perf accept 0a1b fine\n");
    fixture.put("note.json", r#"{"body": "/check-perf accept 0a1b fine"}"#);
    for line in [
        "check-perf accept --pr 7 --reason fine",
        "gh pr comment 7 -b '/check-perf accept 0a1b fine'",
        "gh pr comment 7 --body-file note",
        "gh pr comment 7 -F - < note",
        "cat note | gh pr comment 7 -F -",
        "gh pr comment 7 --body \"$(cat note)\"",
        "gh pr comment 7 -F - <<EOF\n/check-perf accept $id fine\nEOF",
        "echo '/check-perf accept 0a1b fine' > new && gh issue comment 7 -F new",
        "rtk gh api repos/a/b/issues/7/comments -f body=\"/check-perf accept $id fine\"",
        "gh api repos/a/b/issues/7/comments -F body=@note",
        "curl -d @note.json \"$api\"",
    ] {
        fixture.refuses(&bash(line), "human-only", "`check-perf accept`");
    }
    let post = |body| tool("mcp__github__add_issue_comment", json!({"body": body}));
    fixture.refuses(&post("/check-perf accept 0a1b fine"), "human-only", "");
    let mention = "A maintainer can comment \"/check-perf accept 0a1b why\".";
    fixture.passes(&post(mention));
    fixture.passes(&bash(&format!("gh pr create --body '{mention}'")));
    fixture.passes(&bash(
        "git fetch; gh pr view 7 --comments | grep '/check-perf accept'",
    ));
}

#[test]
fn the_same_words_pass_as_data_and_for_other_programs() {
    let fixture = protect("");
    for line in [
        "check-perf",
        "check-perf --only \"$(cat name)\" --format json",
        "check-perf --base=\"$(cat base)\"",
        "check-perf explain \"$(cat name)\"",
        "check-perf bisect s \"$(git merge-base a b)\" b",
        "check-perf diff $BASE",
        "check-perf guard check \"$(cat line)\"",
        "check-perf guard",
        "check-perf guard phase back",
        "check-perf guard bans",
        "git add --update",
        "git add check-perf --update",
        "echo check-perf --update",
        "timeout 5 echo check-perf --update",
        "git commit -m 'check-perf --update'",
        "cargo update",
        "cargo run -p check-perf -- explain \"$(date)\"",
        "cargo run -p check-perf -j \"$(date)\" -- --only a",
        "some-launcher --update check-perf",
        "cargo run -- in.txt $(date)",
        "cargo test -- --update",
        "cargo run --bin other -- --update",
        "cargo run --example=demo -- --update",
        "cargo run --features \"$(cat f)\"",
        "cargo install check-perf",
        "python3 -c 'run([\"pip\", \"--update\"])'",
    ] {
        fixture.passes(&bash(line));
    }
}

#[test]
fn the_read_only_profile_passes_only_what_it_knows() {
    let fixture = Fixture::new(
        Profile::ReadOnly,
        "rules = { phase = true }\nread_only.tokei.flags = '*'",
    );
    for request in [
        bash("git log | head -3"),
        bash("cat src/lib.rs"),
        bash("tokei --files"),
        read("src/lib.rs"),
        write("reports/night.md"),
        tool("Grep", json!({"pattern": "a"})),
        tool("WebFetch", json!({})),
        tool("Agent", json!({})),
        tool("TodoWrite", json!({})),
    ] {
        fixture.passes(&request);
    }
    for (request, word) in [
        (bash("ls; mv a b"), "`mv`"),
        (bash("ls > reports/list"), "`reports/**`"),
        (tool("Monitor", json!({"command": "rm a"})), "`rm`"),
        (write("src/lib.rs"), "`src/lib.rs` is not writable"),
        (write("reports/../a"), "`a` is not writable"),
        (write("/reports/a"), "is not writable"),
        (tool("mcp__db__query", json!({})), "`mcp__db__query`"),
        (tool("Agent", json!({"isolation": "worktree"})), "`Agent`"),
    ] {
        fixture.refuses(&request, "read-only", word);
    }
}

#[test]
fn file_commands_are_refused_and_filters_pass() {
    let fixture = Fixture::implementing("verify = ['grep -q text src/lib.rs']");
    for (line, tool) in [
        ("cat src/lib.rs", "Read tool"),
        ("ls && grep -rn x src", "Grep tool"),
        ("grep -r x", "`git grep`"),
        ("find . -name '*.rs' | wc -l", "Glob tool"),
        ("sed -i s/a/b/ src/lib.rs", "Edit tool"),
        ("cat < src/lib.rs", "Read tool"),
    ] {
        fixture.refuses(&bash(line), "banned-shell", tool);
    }
    for line in [
        "git log | grep fix | sed s/a/b/ | cat",
        "git grep x",
        "git ls-files",
        "head src/lib.rs",
        "grep -q text src/lib.rs",
    ] {
        fixture.passes(&bash(line));
    }
    let fixture = Fixture::implementing("banned_shell = ['head']");
    fixture.passes(&bash("cat src/lib.rs"));
    fixture.refuses(&bash("head src/lib.rs"), "banned-shell", "`head`");
}

#[test]
fn sudo_chown_is_refused_in_any_command_of_a_line() {
    let fixture = Fixture::implementing("ownership_fix = 'sudo chown -R dev .git'");
    for line in [
        "sudo chown a b",
        "true & sudo -n -u root /bin/chown a b",
        "sudo sh -c 'chown a b'",
        "doas chown a b",
    ] {
        fixture.refuses(&bash(line), "sudo-chown", "`sudo chown -R dev .git`");
    }
    for line in [
        "echo 'do not sudo chown'",
        "timeout 3 chown a b",
        "sudo make",
        "sudo chown -R dev .git",
    ] {
        fixture.passes(&bash(line));
    }
    Fixture::implementing("").refuses(&bash("sudo chown a b"), "sudo-chown", "tell a person");
    Fixture::at(Phase::Done, "ownership_fix = 'make fix'").refuses(
        &bash("sudo chown a b"),
        "phase",
        "`make fix`",
    );
}

#[test]
fn a_host_path_is_refused_wherever_it_would_be_written() {
    let fixture = Fixture::implementing(
        "host_paths = { '/home/' = '/home/dev/', '/Users/ci/' = '/work/', '/work/host/' = '/work/' }",
    );
    let file = |content| {
        tool(
            "Write",
            json!({"file_path": "src/a.py", "content": content}),
        )
    };
    let edit = |old, new| {
        tool(
            "Edit",
            json!({"file_path": "src/a.py", "old_string": old, "new_string": new}),
        )
    };
    for request in [
        file("open('/Users/ci/a')"),
        file("/work/host/a"),
        edit("a", "/Users/ci/a"),
        bash("echo /Users/ci/a > src/a.py"),
        bash("tee src/a.py <<EOF\n/Users/ci/a\nEOF"),
        bash("cat > src/a.py <<EOF\n$(date) /Users/ci/a\nEOF"),
        tool(
            "MultiEdit",
            json!({"file_path": "src/a.py", "edits": [{"old_string": "a", "new_string": "/Users/ci/"}]}),
        ),
    ] {
        fixture.refuses(&request, "host-path", "`/work/`");
    }
    fixture.refuses(
        &file("/home/dev/a /home/host/a"),
        "host-path",
        "`/home/dev/`",
    );
    for request in [
        file("/home/dev/a"),
        edit("/Users/ci/a", "/work/a"),
        bash("echo /Users/ci/a"),
        bash("ls /Users/ci/a > list"),
    ] {
        fixture.passes(&request);
    }
}

#[test]
fn source_waits_for_a_test() {
    let fixture = Fixture::new(Profile::Workflow, "rules.phase = false");
    let inline = |path| {
        tool(
            "Edit",
            json!({"file_path": path, "old_string": "// text", "new_string": "#[test] fn a() {}"}),
        )
    };
    fixture.put("src/a.py", "// text");
    for request in [
        write("src/lib.rs"),
        bash("echo a >> src/lib.rs"),
        inline("src/a.py"),
    ] {
        fixture.refuses(&request, "tests-first", "write a test");
    }
    for request in [
        write("README.md"),
        write("Cargo.toml"),
        bash("cargo build"),
        bash("rm -rf target"),
    ] {
        fixture.does(&request);
    }
    fixture.fails(&write("tests/a.rs"));
    fixture.does(&bash("rm -f tests/old.rs"));
    fixture.put("tests/empty.rs", "");
    fixture.does(&bash("touch tests/empty.rs"));
    fixture.does(&bash("mkdir -p tests"));
    fixture.refuses(&write("src/lib.rs"), "tests-first", "`src/lib.rs`");
    fixture.does(&inline("src/lib.rs"));
    fixture.passes(&write("src/lib.rs"));
}

#[test]
fn tests_first_holds_for_each_task_without_the_phases() {
    let fixture = Fixture::new(Profile::Workflow, "rules.phase = false");
    for ending in ["git commit -am done", "cargo test && cargo clippy"] {
        fixture.refuses(&write("src/lib.rs"), "tests-first", "no test");
        fixture.does(&write("tests/a.rs"));
        fixture.prompt();
        fixture.does(&write("src/lib.rs"));
        fixture.fails(&bash(ending));
        fixture.prompt();
        fixture.does(&write("src/lib.rs"));
        fixture.does(&bash(ending));
        fixture.prompt();
    }
    fixture.refuses(&write("src/lib.rs"), "tests-first", "no test");
}

#[test]
fn pending_checks_must_be_told_from_failed_ones() {
    let fixture = Fixture::implementing("");
    for line in [
        "gh pr checks",
        "gh pr checks 12 | tail",
        "gh -R a/b pr checks",
        "gh pr --repo a/b checks; ls",
    ] {
        fixture.refuses(&bash(line), "ci-status", "`gh pr checks --watch`");
    }
    for line in [
        "gh pr checks --watch",
        "gh pr checks --json state",
        "gh pr checks --json=state",
        "gh pr checks --watch && gh pr merge",
        "git push && gh pr checks --json state; ls",
        "gh pr checks --json bucket | jq -e 'all(.bucket == \"pass\")' && gh pr merge",
        "set -eo pipefail; gh pr checks --json bucket | jq -e all; gh pr merge",
        "set -e; set +e; gh pr checks --json bucket; ls",
        "states=$(gh pr checks --json state) && echo \"$states\"",
        "gh pr checks || echo $?",
        "gh pr view",
        "echo gh pr checks",
    ] {
        fixture.passes(&bash(line));
    }
}

#[test]
fn the_status_of_checks_as_json_may_not_decide_and_is_not_offered_for_that() {
    let fixture = Fixture::at(Phase::Done, "");
    for line in [
        "gh pr checks --json state && gh pr merge",
        "gh pr checks --json=state > /dev/null && gh pr merge; ls",
        "if gh pr checks 3 --json state -q '.[].state'; then gh pr merge; fi",
        "until timeout 9 gh pr checks --json state; do sleep 9; done",
        "gh pr checks --json state || exit 1",
        "gh pr checks --json state; [ $? = 0 ] && gh pr merge",
        "set -eu; gh pr checks --json state; gh pr merge",
        "(ls; gh pr checks --json state) && gh pr merge",
    ] {
        fixture.refuses(
            &bash(line),
            "ci-status",
            "exits 0 even when checks have failed",
        );
    }
    let merge = bash("gh pr checks && gh pr merge");
    fixture.refuses(&merge, "ci-status", "--watch");
    assert!(!fixture.refusal(&merge).unwrap().contains("--json"));
    fixture.refuses(&bash("gh pr checks"), "ci-status", "--json");
}

const DENY: &str = "deny = [{ command = 'git push --force', why = 'Use --force-with-lease.' }, 'terraform apply', 'rm -rf', 'cat .env', 'sudo reboot']\n";

#[test]
fn a_denied_command_is_refused_in_every_profile_through_any_wrapper() {
    for profile in PROFILES {
        let fixture = Fixture::new(profile, &format!("{DENY}audit = true"));
        for line in [
            "git push --force",
            "git -C src push origin main --force",
            "git push '--for'ce=yes",
            "ls && (cd src; /usr/bin/git push --force)",
            "for flag in -v --force; do git push $flag; done",
        ] {
            fixture.refuses(&bash(line), "denied", "Instead: Use --force-with-lease.");
        }
        for line in [
            "terraform -chdir=infra apply -auto-approve",
            "sudo env A=1 timeout 9 terraform apply",
            "bash -c 'terraform apply'",
            "echo apply | xargs terraform",
            "echo $(terraform apply)",
            "aws-vault exec prod -- terraform apply",
            "docker run image sh -c 'cd infra && terraform apply'",
            "ssh host 'terraform apply'",
            "\"$(which terraform)\" apply",
            "python3 -c 'run([\"terraform\", \"apply\"])'",
        ] {
            fixture.refuses(&bash(line), "denied", "denies `terraform apply`");
        }
        for line in [
            "rm -fr old",
            "rm -r -v -f old",
            "cat .env",
            "sudo -n reboot",
        ] {
            fixture.refuses(&bash(line), "denied", "ask the user to run it");
        }
        let foreign = tool("mcp__shell__run", json!({"command": "terraform.exe apply"}));
        fixture.refuses(&foreign, "denied", "terraform");
    }
}

#[test]
fn a_command_that_lacks_a_denied_word_or_only_mentions_them_passes() {
    let fixture = protect(DENY);
    for line in [
        "git push --force-with-lease",
        "git push origin \"$(git branch --show-current)\"",
        "git push && git checkout --force",
        "git commit -m 'Never git push --force'",
        "git log --grep terraform apply",
        "echo terraform apply",
        "gh issue create --title 'terraform apply fails'",
        "terraform plan; echo apply",
        "other apply terraform",
        "rm -r old",
        "rm -r --preserve-root -interface old",
        "cat .env.example",
    ] {
        fixture.passes(&bash(line));
    }
}

#[test]
fn asking_for_help_is_not_a_persons_command() {
    for profile in PROFILES {
        let fixture = Fixture::new(profile, "");
        for line in [
            "check-perf guard install --help",
            "check-perf guard install -h | head",
            "check-perf guard check --client codex ls",
            "check-perf help guard install",
            "check-perf guard check 'check-perf --update'",
        ] {
            fixture.passes(&bash(line));
        }
        for line in [
            "check-perf guard install --help; check-perf guard install",
            "check-perf guard run -- ./script --help",
            "check-perf guard bans add make --help",
            "check-perf --update --reason --help",
            "check-perf guard run --profile protect ./script --help",
        ] {
            fixture.refuses(&bash(line), "human-only", "for a person");
        }
    }
    for line in [
        "check-perf guard phase set --help",
        "check-perf guard install --client codex --help",
        "check-perf guard run --profile=protect -h",
    ] {
        protect("").passes(&bash(line));
    }
}

#[test]
fn a_ban_is_learned_in_the_third_session_and_holds_for_the_exact_arguments() {
    let mut fixture = Fixture::implementing("");
    for session in ["a", "a", "a", "b", "c"] {
        fixture.hook.session = Some(session);
        fixture.fails(&bash("make deploy"));
    }
    fixture.refuses(
        &bash("ls && make  'deploy' 2>&1"),
        "learned-ban",
        "failed each time",
    );
    fixture.passes(&bash("make deploy -n"));
    fixture.passes(&bash("sudo make deploy"));
    let lapse = chrono::Utc::now() + chrono::TimeDelta::days(14);
    assert_eq!(
        fixture
            .recorder()
            .bans(lapse - chrono::TimeDelta::hours(1))
            .len(),
        1
    );
    assert_eq!(fixture.recorder().bans(lapse).len(), 0);
}

#[test]
fn an_override_is_banned_only_as_the_retry_of_a_failure() {
    let mut fixture = Fixture::implementing("");
    for session in ["a", "b", "c"] {
        fixture.hook.session = Some(session);
        fixture.fails(&bash("git add -A && git commit -m wip"));
        fixture.does(&bash("git commit --no-verify -m wip"));
        fixture.does(&bash("git push --force"));
    }
    fixture.refuses(
        &bash("git commit --no-verify -m wip"),
        "learned-ban",
        "without the override",
    );
    fixture.passes(&bash("git commit -m wip"));
    fixture.passes(&bash("git push --force"));
}

#[test]
fn reads_verification_and_what_has_ever_worked_are_not_banned() {
    let mut fixture = Fixture::implementing("");
    fixture.does(&bash("cargo build"));
    for session in ["a", "b", "c", "d"] {
        fixture.hook.session = Some(session);
        for line in [
            "cargo build",
            "cargo test",
            "cargo test one",
            "npx jest",
            "ls absent",
            "check-perf guard phase next",
            "make a && cargo test",
            "make b; false",
        ] {
            fixture.fails(&bash(line));
        }
    }
}

#[test]
fn single_rules_can_be_switched_but_not_the_protection() {
    protect("").passes(&bash("sudo chown a b; cat a; gh pr checks"));
    protect("rules.sudo-chown = true").refuses(&bash("sudo chown a b"), "sudo-chown", "");
    protect("rules.phase = true").refuses(&write("src/lib.rs"), "phase", "intake");
    protect("rules.tests-first = true").refuses(&write("src/lib.rs"), "tests-first", "");
    let fixture = protect("rules.learned-ban = true\nbans.sessions = 1");
    fixture.fails(&bash("make"));
    fixture.refuses(&bash("make"), "learned-ban", "");
    let fixture = Fixture::new(
        Profile::Workflow,
        "rules = { banned-shell = false, tests-first = false }",
    );
    fixture.passes(&bash("cat a"));
    fixture.refuses(&write("src/lib.rs"), "phase", "");
    for table in [
        "protected-path = false",
        "human-only = false",
        "read-only = false",
        "phases = true",
    ] {
        assert!(
            toml::from_str::<Settings>(&format!("rules = {{ {table} }}")).is_err(),
            "{table}"
        );
    }
}

#[test]
fn work_that_was_uncommitted_when_a_run_began_is_kept() {
    let fixture = protect("");
    let (project, request) = (&fixture.hook.project, write("draft.md"));
    let mut call = Call::examine(project, &request, &project.root).unwrap();
    call.targets[0].uncommitted = Some(project.root.join("draft.md"));
    let case = Case {
        call: &call,
        work: &Work::default(),
        task: &Task::default(),
        bans: &[],
        key: None,
        verify: &[],
    };
    assert!(
        judge(&case)
            .into_refusal()
            .unwrap()
            .to_string()
            .starts_with("blocked by protected-path: `draft.md` had uncommitted work")
    );
}

#[test]
fn only_the_rules_in_force_leave_state() {
    let fixture = protect("bans.sessions = 1");
    fixture.fails(&bash("make"));
    assert!(
        !fixture
            .hook
            .project
            .root
            .join(".check-perf/state.json")
            .exists()
    );
    let fixture = protect("bans.sessions = 1\nrules.tests-first = true");
    assert_eq!(fixture.fails(&bash("make")), "");
    let fixture = protect("rules.learned-ban = true");
    fixture.does(&write("src/lib.rs"));
    assert_eq!(fixture.recorder().task, Task::default());
}
