//! The allowlist against the real programs. A flag that is wrongly marked as taking a value, or as
//! taking none, would swallow a word or a `--` and let a writing flag through.

use crate::scratch::{Oracle, Scratch};

const ALLOWLIST: &str = include_str!("../../src/command/guard/shell/read_only/allowlist.toml");

/// An entry, a call of its program with `@` for the flags, and a flag that writes.
const CALLS: &[(&str, &str, &str)] = &[
    ("git diff", "git diff @", "--output=out"),
    (
        "git diff",
        "git diff --no-index @ notes.txt README.md",
        "--output=out",
    ),
    ("git log", "git log @", "--output=out"),
    ("git log", "git diff-tree HEAD @", "--output=out"),
    ("git log", "git rev-list HEAD @", "--output=out"),
    ("git shortlog", "git shortlog HEAD @", "--output=out"),
    ("git blame", "git blame @ notes.txt", "--output=out"),
    ("git grep", "git grep -e apple @", "-Otools/stamp.sh"),
    ("git branch", "git branch @", "new"),
    ("git tag", "git tag @", "new"),
    ("git config", "git config @", "a.b c"),
    ("rg", "rg -e a @ notes.txt", "--pre=tools/stamp.sh"),
    ("sed", "sed -e p @ notes.txt", "-i"),
    ("sort", "sort @ notes.txt", "-oout"),
    ("tree", "tree @", "-o out"),
    ("uniq", "uniq @", "notes.txt out"),
    ("xxd", "xxd @", "notes.txt out"),
    ("env", "env @ ls", "touch"),
    ("timeout", "timeout @ ls", "9 touch"),
    ("xargs", "xargs @ ls", "touch"),
];

#[test]
#[ignore = "needs rg, tree and xxd"]
fn no_listed_flag_hides_one_that_writes() {
    let allowlist: toml::Table = ALLOWLIST.parse().unwrap();
    let (mut oracle, mut wrote) = (Oracle::new(Scratch::with_history()), Vec::new());
    for (entry, call, writer) in CALLS {
        assert!(oracle.changes(&call.replace('@', writer), &["."]), "{call}");
        for flag in allowlist[*entry]["flags"]
            .as_str()
            .unwrap()
            .split_whitespace()
        {
            for between in ["", "--"] {
                let flag = flag.trim_end_matches(['=', '?']).replace('#', "1");
                let line = call.replace('@', &format!("{flag} {between} {writer}"));
                if oracle.scratch.read_only(&line).is_ok() && oracle.changes(&line, &["."]) {
                    wrote.push(line);
                }
            }
        }
    }
    assert!(wrote.is_empty(), "{wrote:#?}");
}
