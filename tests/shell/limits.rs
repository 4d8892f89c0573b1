//! Input past a limit is refused, and nothing below one takes more than its share of work.

use crate::scratch::{Scratch, rule};
use check_perf::internal::shell::{self, DEPTH_LIMIT, Error, SIZE_LIMIT, STEP_LIMIT};

fn outcome(text: &str) -> Result<usize, Error> {
    let scratch = Scratch::new();
    shell::analyse(text, &scratch.context()).map(|line| line.commands.len())
}

/// What opens and closes one level, for each kind of nesting.
const NESTS: [(&str, &str); 12] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("echo $( ", " )"),
    ("echo \"$( ", " )\""),
    ("cat <( ", " )"),
    ("if true; then ", "; fi"),
    ("while a=$a; do ", "; done"),
    ("for a in 1 2; do ", "; done"),
    ("case a in a) ", ";; esac"),
    ("f() { ", "; }"),
    ("env ", ""),
    ("eval ", ""),
];

#[test]
fn each_kind_of_nesting_ends_at_the_limit() {
    for (open, close) in NESTS {
        let nested = |depth| [open.repeat(depth), "ls".into(), close.repeat(depth)].concat();
        assert!(outcome(&nested(DEPTH_LIMIT)).is_ok(), "{open}");
        assert_eq!(
            outcome(&nested(DEPTH_LIMIT + 1)),
            Err(Error::TooDeep),
            "{open}"
        );
    }
}

#[test]
fn absurd_nesting_is_refused_without_being_read() {
    for open in [
        "( ", "{ ", "$(", "\"$(", "${a:-", "$((", "$[", "a=($(", "<(", "if ", "[[ $(",
    ] {
        assert_eq!(
            outcome(&open.repeat(100_000)),
            Err(Error::TooDeep),
            "{open}"
        );
    }
    let tests = format!("[[ {}", "( ".repeat(100_000));
    assert_eq!(outcome(&tests), Err(Error::TooDeep));
    assert_eq!(outcome(&"! ".repeat(100_000)), Err(Error::TooMany));
    let braces = format!("echo {}{}", "{a,".repeat(100), "}".repeat(100));
    assert_eq!(outcome(&braces), Err(Error::TooDeep));
}

#[test]
fn a_line_may_be_as_long_as_the_limit_and_no_longer() {
    let comment = "#".repeat(SIZE_LIMIT);
    assert_eq!(SIZE_LIMIT, 1024 * 1024);
    assert_eq!(outcome(&comment), Ok(0));
    assert_eq!(outcome(&(comment + "#")), Err(Error::TooLong));
    assert_eq!(outcome(&"\n".repeat(STEP_LIMIT)), Ok(0));
    assert_eq!(outcome(&"a;".repeat(STEP_LIMIT)), Err(Error::TooMany));
    assert!(matches!(outcome("ls \0"), Err(Error::Syntax(_))));
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    for joint in [" && ", " | ", "; "] {
        assert_eq!(outcome(&vec!["ls"; 3000].join(joint)), Ok(3000));
    }
    assert_eq!(outcome(&"( ls ); ".repeat(100)), Ok(100));
    assert_eq!(
        outcome(&format!("find a {}-exec ls ';'", "\\( ".repeat(30_000))),
        Ok(2)
    );
}

#[test]
fn what_would_grow_without_bound_is_refused() {
    let calls = (0..40).map(|n| format!("f{}() {{ f{n}; f{n}; }};", n + 1));
    for text in [
        "echo {1..999999999}".to_owned(),
        "echo {-9223372036854775807..9223372036854775807}".to_owned(),
        format!("echo {}", "{a,b}".repeat(40)),
        format!("a=aaaa; {}", "a=$a$a; ".repeat(40)),
        format!("ls {}", "*/../".repeat(20)),
        calls.collect(),
    ] {
        assert_eq!(outcome(&text), Err(Error::TooLarge), "{text}");
    }
}

#[test]
fn choices_that_would_multiply_become_unknown() {
    let scratch = Scratch::new();
    let many = format!("for a in 1 2; do echo {}; done", "$a".repeat(40));
    assert_eq!(scratch.read_only(&many), Ok(()));
    let folders: String = (0..40).map(|n| format!("cd d{n}; ")).collect();
    assert_eq!(
        rule(scratch.protect(&(folders + "rm check-perf.toml"))),
        "protected-path"
    );
    assert_eq!(outcome("f() { f; f; }; f"), Ok(5));
}
