//! What a line tells the rules about each of its commands.

use crate::scratch::Scratch;
use check_perf::internal::shell::{Allowlist, Command, FaultKind};

/// The commands of `text` that pass `test`, each as its words.
fn commands_where(text: &str, test: impl Fn(&Command) -> bool) -> Vec<String> {
    let commands = Scratch::new().line(text).commands.into_iter().filter(test);
    let words = |command: Command| command.words.into_iter().map(|word| word.text);
    commands
        .map(|command| words(command).collect::<Vec<_>>().join(" "))
        .collect()
}

fn is_probe(command: &Command) -> bool {
    command.program() == Some("probe")
}

/// Asserts that `test` is true of the command `probe` in each line of `yes`, and in none of `no`.
#[track_caller]
fn assert_of_probe(test: impl Fn(&Command) -> bool, yes: &[&str], no: &[&str]) {
    let scratch = Scratch::new();
    for (lines, expected) in [(yes, true), (no, false)] {
        for text in lines {
            let commands = scratch.line(text).commands;
            let probe = commands.iter().rfind(|command| is_probe(command));
            assert_eq!(probe.map(&test), Some(expected), "{text}");
        }
    }
}

#[test]
fn every_command_is_listed_in_the_order_of_running() {
    let line =
        "a; b && c & d | e\n(f) || { g $(h) `i`; }; for x in 1; do j <(k); done <<E\n$(l)\nE";
    let programs: Vec<String> = commands_where(line, |_| true)
        .iter()
        .map(|words| words[..1].into())
        .collect();
    assert_eq!(programs.concat(), "abcdefhiglkj");
}

#[test]
fn a_command_is_found_behind_each_wrapper() {
    for (text, wrappers) in [
        (
            "sudo -u root env A=1 timeout -s KILL 3 probe x",
            "sudo env timeout",
        ),
        ("sudo A=1 nice -n 1 nohup probe x", "sudo nice nohup"),
        ("bash -eo pipefail -c 'eval probe x'", "bash eval"),
        ("bash --rcfile a --norc -c -- 'probe x'", "bash"),
        ("bash -s a <<< 'probe x'", "bash"),
        ("sh /dev/stdin <<< 'probe x'", "sh"),
        ("bash <(echo probe x)", "bash"),
        ("find . -exec probe x \\;", "find"),
        ("xargs -I{} probe x", "xargs"),
        ("env -S 'probe x'", "env"),
        ("env - probe x", "env"),
        ("flock lock -c 'probe x'", "flock"),
        ("flock lock --command 'probe x'", "flock"),
        ("flock lock probe x", "flock"),
        ("watch -n 1 'probe x'", "watch"),
        ("su -c 'probe x'", "su"),
        ("trap -- 'probe x' EXIT", "trap"),
        ("a | time -o out probe x", "time"),
        ("a |& time -o out probe x", "time"),
        ("time -p /usr/bin/env pro\\\nbe 'x'", "env"),
    ] {
        let found = commands_where(text, |command| {
            is_probe(command) && command.wrappers.join(" ") == wrappers
        });
        assert_eq!(found, ["probe x"], "{text}");
    }
    assert_eq!(
        commands_where("sudo env a", |command| command.is_wrapper).len(),
        2
    );
    assert!(
        commands_where(
            "command -v probe; bash --help -c probe; echo probe",
            is_probe
        )
        .is_empty()
    );
}

#[test]
fn words_are_those_that_bash_would_pass() {
    let scratch = Scratch::new();
    for words in [
        r#"a'b c'"d\"\$\e" \x '' "" $'\x41\101\u0041\U41\n\t\q\'\0z' $"t" a\
b"#,
        "{a,b}{1..2} x{,y} {a,{b,c}d} {3..1} {1..1} {0..10} {08..11} {-1..1} {1..7..3} {a..c} {a} {} {a}b,c} \\{a,b} '{a,b}' {},a}",
        "$v \"$v\" x${v}y $e \"$e\" ''$e ${e:-d} ${v:-d} ${p#*/} ${p##*/} ${p%/*} ${p%%/*} ${p#'*'} ${p%x}",
        "~ ~/a '~' \\~ a~ ~+ ~\"\" $ a$ \"$\" $PWD",
        "not?s.txt [m-o]otes.* [!a-m]otes.txt [[:lower:]]otes.txt no*e.x '*' \\*.txt R*/ */lib.rs [ [] *perf.t*",
        "[]n]otes.txt [n-]otes.txt [^x]otes.txt [[:upper:]]EADME.md [[:alpha:]]otes.txt [[:alnum:]]otes.txt n[[:digit:]]* .perf* *line.json",
    ] {
        let text = format!("v='a  b' e= p=a/b/c; printf '%s|' {words} > ../words");
        assert!(scratch.run(&text));
        let expected = std::fs::read_to_string(scratch.root.with_file_name("words")).unwrap();
        let line = scratch.line(&text);
        let found = line.commands[0].words[2..].iter();
        let found: String = found
            .map(|word| format!("{}|", word.literal().unwrap_or("?")))
            .collect();
        assert_eq!(found, expected);
    }
}

#[test]
fn a_word_that_may_vary_is_not_literal() {
    let line =
        Scratch::new().line("for x in --a --b; do probe $x \"$y\" $(z) src/*.rs $? ${x:+a}; done");
    let words = line.commands[1].arguments();
    assert!(words.iter().all(|word| word.literal().is_none()));
    assert!(words[0].may_be("--b") && !words[0].may_be("--c") && !words[1].may_be("--b"));
    assert_eq!(words[1].text, "\"$y\"");
}

#[test]
fn success_vouches_only_for_a_command_whose_status_nothing_hides() {
    let yes = [
        "probe",
        "a; probe > log 2>&1",
        "a && probe && b",
        "a || b && probe",
        "a | probe",
        "(cd src && { probe; })",
        "time timeout 9 env A=1 probe",
        "bash -ec 'a; probe'",
        "eval probe",
        "exec probe",
        "set -euo pipefail; probe | tail",
        "a || exit 1; probe",
    ];
    let no = [
        "probe; a",
        "probe | tail",
        "probe || true",
        "probe && a || b",
        "a || probe",
        "a || probe && b",
        "! probe",
        "probe &",
        "echo $(probe)",
        "if probe; then a; fi",
        "if a; then probe; fi",
        "for x in $y; do probe; done",
        "case a in b) probe;; esac",
        "exit 0; probe",
        "a && exit; probe",
        "exec true; probe",
        "trap 'exit 0' EXIT; probe",
        "trap probe EXIT",
        "probe() { true; }; probe",
        "f() { probe; }",
        "alias probe=true\nprobe",
        ". ./script; probe",
        "eval \"$x\"; probe",
        "set -n; probe",
        "set -o noexec; probe",
        "bash -nc probe",
        "bash -o noexec -c probe",
        "bash -c 'probe; true'",
        "timeout --help 1 probe",
        "timeout $x probe",
        "setsid probe",
        "xargs -r probe",
        "find . -exec probe \\;",
        "set -o pipefail; set +o pipefail; probe | tail",
        "set -e pipefail; probe | tail",
        "a && set -o pipefail; probe | tail",
        "(set -o pipefail); probe | tail",
        "set -o pipefail; bash -c 'probe | tail'",
    ];
    assert_of_probe(|command| command.vouched, &yes, &no);
}

#[test]
fn a_status_is_handled_where_the_line_looks_at_it() {
    let yes = [
        "probe || true",
        "probe && a || b",
        "if ! probe; then a; fi",
        "until probe; do a; done",
        "probe; echo $?",
        "out=$(probe); code=$?",
        "out=$(probe) || a",
        "a | probe || b",
    ];
    let no = [
        "probe",
        "probe && a",
        "a || probe",
        "probe; a; echo $?",
        "probe; echo $x",
        "probe | a || b",
        "probe | a; echo $?",
        "probe & echo $?",
        "if probe; a; then b; fi",
    ];
    assert_of_probe(|command| command.handled, &yes, &no);
}

#[test]
fn a_pipe_reaches_into_groups() {
    let piped = [
        "a | rg b",
        "a |& { b; rg b; }",
        "a | env rg b",
        "a | rg b 3<c",
    ];
    let scratch = Scratch::new();
    let filters = |text| {
        scratch
            .line(text)
            .commands
            .pop()
            .unwrap()
            .file_operands()
            .is_empty()
    };
    assert!(piped.into_iter().all(filters));
    assert!(!["a; rg b", "a | rg b <c"].into_iter().any(filters));
}

#[test]
fn assignments_in_front_belong_to_the_command() {
    assert_of_probe(
        |command| command.assignments == ["A"],
        &["A=1 probe", "env A=1 probe"],
        &["A=1; probe"],
    );
}

#[test]
fn the_folder_follows_cd() {
    let scratch = Scratch::new();
    for (text, expected) in [
        ("cd src; probe", &["src"][..]),
        ("(cd src); cd docs | a; probe", &[""]),
        ("a && cd src; probe", &["", "src"]),
        ("cd new && probe", &["new"]),
        ("cd new; probe", &["", "new"]),
        ("cd src docs; probe", &["", "src"]),
        ("cd src; cd ../docs; cd -; probe", &["src"]),
        ("pushd src; popd; probe", &[""]),
        ("sudo -D src probe", &["src"]),
        ("cd \"$x\" && probe", &[]),
    ] {
        let expected: Vec<_> = expected
            .iter()
            .map(|name| scratch.root.join(name))
            .collect();
        assert_eq!(
            scratch.line(text).commands.pop().unwrap().folders,
            expected,
            "{text}"
        );
    }
}

#[test]
fn file_operands_leave_out_patterns_scripts_and_pipes() {
    let scratch = Scratch::new();
    for (text, expected) in [
        ("cat -n a - b", "a b"),
        ("cat < a", "a"),
        ("cat <<E\na\nE", ""),
        ("x | grep -A 3 a", ""),
        ("grep -e a b", "b"),
        ("grep -r a", "grep"),
        ("x | rg -g b a", ""),
        ("rg a", "rg"),
        ("x | sort -r", ""),
        ("sed -n 1p a", "a"),
        ("awk -F , 1 x=1 a", "a"),
        ("jq -e . a", "a"),
        ("head -n 3 a", "a"),
        ("cut -d , -f 1 a", "a"),
        ("sort -k 1 a", "a"),
        ("uniq -f 1 a", "a"),
        ("xxd -l 1 a", "a"),
        ("find a b -name c", "a b"),
        ("find -name c", "find"),
    ] {
        let command = scratch.line(text).commands.pop().unwrap();
        let files: Vec<&str> = command
            .file_operands()
            .iter()
            .map(|word| &*word.text)
            .collect();
        assert_eq!(files.join(" "), expected, "{text}");
    }
}

#[test]
fn inline_code_is_found_in_flags_and_here_documents() {
    let scratch = Scratch::new();
    for (text, expected) in [
        ("python3.11 -u -c code a", &["code"][..]),
        ("perl -ne one -e two a", &["one", "two"]),
        ("perl '-eprint 1' a", &["-eprint 1"]),
        ("node --eval code", &["code"]),
        ("ruby -e code", &["code"]),
        ("php -r code", &["code"]),
        ("python3 - a <<E\ncode\nE", &["code\n"]),
        ("python3 script.py <<E\ndata\nE", &[]),
        ("python3 -c code <<E\ndata\nE", &["code"]),
        ("cat -c a", &[]),
    ] {
        assert_eq!(
            scratch.line(text).commands[0].inline_code(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_command_is_judged_apart_from_the_syntax_around_it() {
    let line = Scratch::new().line("git commit -m \"$(cat <<'EOF'\nit's (\nEOF)\" && ls > out");
    let verdicts = line
        .commands
        .iter()
        .map(|command| command.read_only(&Allowlist::default()).is_ok());
    assert_eq!(verdicts.collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(line.commands[0].input().unwrap().text, "it's (\n");
    let kinds: Vec<FaultKind> = line.faults.iter().map(|fault| fault.kind).collect();
    assert_eq!(kinds, [FaultKind::Redirection]);
}

#[test]
fn a_path_that_is_only_named_is_told_from_one_that_is_written() {
    let scratch = Scratch::new();
    let line = scratch.line("tee a; tool b; python3 -c 'open(\"c\")'; cargo build > d");
    let changes = line
        .changes(&scratch.context(), &Allowlist::default())
        .unwrap();
    let found: Vec<_> = changes
        .iter()
        .map(|change| (&*change.word, change.mentioned))
        .collect();
    assert_eq!(
        found,
        [("a", false), ("b", true), ("c", true), ("d", false)]
    );
}
