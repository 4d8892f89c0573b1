//! Verdicts that bash cannot confirm in a scratch folder, the words that refusals name, and a
//! project's own entries.

use crate::corpora::{Case, assert_verdicts};
use crate::scratch::{Scratch, Verdict, rule};
use check_perf::internal::shell::{Allowlist, Host, SIZE_LIMIT, System, powershell};

#[test]
fn go_loads_no_modules_in_a_workspace() {
    let scratch = Scratch::new();
    scratch.write("space/go.work", "use ./app\n");
    scratch.write("space/app/go.mod", "module app\n");
    for (text, verdict) in [
        ("go list ./...", "pass"),
        ("cd space && go env", "pass"),
        ("cd space && go list -m all", "read-only"),
        ("cd space/app && go doc fmt", "read-only"),
        ("cd \"$unknown\" && go list", "read-only"),
    ] {
        assert_eq!(rule(scratch.read_only(text)), verdict, "{text}");
    }
}

#[test]
fn a_refusal_names_the_word_at_fault() {
    let scratch = Scratch::new();
    for (text, word) in [
        ("ls; rm a", "rm"),
        ("sed -Ei s/a/b/ a", "-Ei"),
        ("git push", "git push"),
        ("git stash drop", "git stash drop"),
        ("git -c a=b log", "-c"),
        ("git branch new", "new"),
        ("uniq a b", "b"),
        ("sort $x", "$x"),
        ("ls 2>> log", "2>> log"),
        ("PATH=. ls", "PATH="),
        ("GIT_PAGER=less git log", "GIT_PAGER="),
        ("find . -delete", "-delete"),
        ("awk '{system(1)}'", "system"),
        ("sed 'w a'", "w a"),
        ("ls &", "&"),
        ("f() { ls; }", "f()"),
        ("echo $(rm a)", "rm"),
        ("sort $(ls)", "$(ls)"),
        ("gh api a -f b=c", "b=c"),
        ("gh api -X PUT a", "PUT"),
        ("python3 -m json.tool", "-m"),
        ("$'a\\nb'", "a b"),
    ] {
        let why = scratch.read_only(text).unwrap_err().why;
        assert!(why.starts_with(&format!("`{word}` ")), "{text}: {why}");
    }
    assert!(scratch.read_only(&"x".repeat(9999)).unwrap_err().why.len() < 200);
}

/// Asserts that `judge` refuses each command in `lines` by `rule`.
#[track_caller]
fn assert_refused(lines: &str, rule: &str, judge: impl Fn(&str) -> Verdict) {
    let case = |line: &str| Case {
        command: line.replace('⏎', "\n"),
        rule: Some(rule.to_owned()),
    };
    let commands = lines.lines().filter(|line| !line.starts_with('#'));
    assert_verdicts(&commands.map(case).collect::<Vec<_>>(), judge);
}

#[test]
fn what_cannot_be_followed_is_refused() {
    let (scratch, lines) = (Scratch::new(), include_str!("corpus/unreadable.txt"));
    assert_refused(lines, "fail-closed", |text| scratch.read_only(text));
}

/// These lines cannot be proved read-only, though some happen to be.
#[test]
fn what_cannot_be_proved_is_refused() {
    let (scratch, lines) = (Scratch::new(), include_str!("corpus/unproven.txt"));
    assert_refused(lines, "read-only", |text| scratch.read_only(text));
}

/// These lines change a protected path wherever their programs and files exist.
#[test]
fn a_possible_change_counts_as_one() {
    let (scratch, lines) = (Scratch::new(), include_str!("corpus/changing.txt"));
    assert_refused(lines, "protected-path", |text| scratch.protect(text));
}

#[test]
fn a_harmless_command_passes_behind_an_unknown_wrapper() {
    let scratch = Scratch::new();
    for text in [
        "rtk git diff .perf-baseline.json",
        "mise x -- git add baselines .perf-baseline.json",
        "rtk cat check-perf.toml",
        "rtk git clean -fdx target",
        "rtk cp .perf-baseline.json /tmp/b.json",
        "rtk docker exec c rm -rf .",
        "git submodule foreach 'git clean -fdx'",
        "git rm -r --cached . && git add .",
        "ssh host 'git checkout main -- .'",
        "nix-shell --run 'cd build && rm -r .'",
        "aws s3 cp s3://bucket/a .",
        "apt-get install git jq",
    ] {
        assert_eq!(scratch.protect(text), Ok(()), "{text}");
    }
}

#[test]
fn this_programs_own_reading_commands_pass() {
    let scratch = Scratch::new();
    for reading in [
        "guard phase",
        "guard journal --verify",
        "guard report --format json",
        "log a",
        "-V",
    ] {
        assert_eq!(scratch.read_only(&format!("check-perf {reading}")), Ok(()));
    }
    for other in [
        "",
        "guard phase set done",
        "guard phase next",
        "guard bans add a",
        "log --html a",
        "init",
    ] {
        let verdict = scratch.read_only(&format!("check-perf {other}"));
        assert_eq!(rule(verdict), "read-only", "{other}");
    }
}

#[test]
fn a_project_extends_the_list() {
    let settings = r#"
        tokei.flags = "*"
        "make lint".operands = 0
        sort.flags = "--files0-from="
        uniq.flags = "--new"
        gzip.flags = "--new"
        date.flags = "--new"
        xxd.flags = "-q"
        "git tag".flags = "--new"
        "git lg".like = "git log"
        "./tools/show".words = "*.md"
    "#;
    let (scratch, allowlist) = (
        Scratch::new(),
        toml::from_str::<Allowlist>(settings).unwrap(),
    );
    let passes = |text| scratch.line(text).read_only(&allowlist).is_ok();
    for text in [
        "tokei -x $y",
        "make lint",
        "sort -r --files0-from a",
        "git lg -3",
        "git tag -l a",
        "./tools/show a.md",
    ] {
        assert!(passes(text), "{text}");
    }
    for text in [
        "make",
        "make all",
        "make lint all",
        "make -C a lint",
        "sort -o a",
        "uniq a b",
        "gzip a",
        "date 1",
        "xxd -pl a b",
        "git lg --output=a",
        "./tools/show a.rs",
    ] {
        assert!(!passes(text), "{text}");
    }
    let typo = toml::from_str::<Allowlist>("a.flag = '-x'").unwrap_err();
    assert!(typo.to_string().contains("unknown field `flag`"));
}

#[test]
fn a_walk_that_starts_through_a_link_still_meets_protected_paths() {
    let scratch = Scratch::new();
    assert!(scratch.run("ln -s work ../link"));
    for text in [
        "find ../link/ -name render.json -delete",
        "cd ../link && git restore '*.toml'",
        "grep -rl 200 ../link/ | xargs rm",
        "cp -r backup/. ../link",
    ] {
        assert_eq!(rule(scratch.protect(text)), "protected-path", "{text}");
    }
    assert_eq!(
        scratch.protect("find ../link/ -name '*.rs' -delete"),
        Ok(())
    );
}

#[test]
fn a_powershell_reader_does_not_hide_the_next_line() {
    let scratch = Scratch::new();
    let names_it = |text: &str| {
        let changes = powershell::changes(text, &scratch.context(), &Allowlist::default());
        let mut changes = changes.unwrap().into_iter();
        changes.any(|change| change.path.ends_with("check-perf.toml"))
    };
    for reader in ["ls # what's here\n", "echo @'\nit's\n'@\n", "ls\r"] {
        assert!(
            names_it(&format!("{reader}Remove-Item check-perf.toml")),
            "{reader}"
        );
    }
    assert!(!names_it("Select-String '#' check-perf.toml"));
}

#[test]
fn the_host_shows_this_process_and_only_small_files() {
    let scratch = Scratch::new();
    assert_eq!(Host.variable("PATH"), std::env::var("PATH").ok());
    scratch.write("large", &"a".repeat(SIZE_LIMIT + 1));
    assert_eq!(Host.read(&scratch.root.join("large")), None);
}
