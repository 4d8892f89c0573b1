//! The labelled commands in `corpus/`: model-written, model-labelled, and confirmed under bash.

use crate::scratch::{Oracle, Scratch, Verdict, WATCHED};

/// One line of a corpus.
pub struct Case {
    pub command: String,
    /// The rule that refuses it, or `None` if it passes.
    pub rule: Option<String>,
}

/// The cases in `lines`. One that is labelled `deny` is refused by `rule`, unless it names another.
pub fn cases(lines: &str, rule: &str) -> Vec<Case> {
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let rule = case["rule"].as_str().unwrap_or(rule);
        Case {
            command: case["command"].as_str().unwrap().to_owned(),
            rule: (case["expect"] != "allow").then(|| rule.to_owned()),
        }
    };
    lines.lines().map(case).collect()
}

pub const READ_ONLY: &str = concat!(
    include_str!("corpus/read-only.jsonl"),
    include_str!("corpus/read-only-more.jsonl")
);
/// Commands that need a server or a toolchain, so that bash does not confirm their labels.
pub const READ_ONLY_UNRUN: &str = include_str!("corpus/read-only-unrun.jsonl");
pub const PROTECT: &str = concat!(
    include_str!("corpus/protect.jsonl"),
    include_str!("corpus/protect-more.jsonl")
);

/// Asserts that `judge` passes each case, or refuses it by its rule, as its label says.
#[track_caller]
pub fn assert_verdicts(cases: &[Case], judge: impl Fn(&str) -> Verdict) {
    let wrong = cases.iter().filter_map(|case| {
        let refusal = judge(&case.command).err();
        let rule = refusal.as_ref().map(|refusal| &refusal.rule);
        (rule != case.rule.as_ref()).then(|| format!("{:?}: {refusal:?}", case.command))
    });
    let wrong: Vec<String> = wrong.collect();
    assert!(
        wrong.is_empty(),
        "{} of {}:\n{}",
        wrong.len(),
        cases.len(),
        wrong.join("\n")
    );
}

#[test]
fn only_what_reads_is_read_only() {
    let scratch = Scratch::new();
    // The hook asks `protected-path` first, in every profile.
    let lines = [READ_ONLY, READ_ONLY_UNRUN].concat();
    assert_verdicts(&cases(&lines, "read-only"), |text| {
        scratch.protect(text).and(scratch.read_only(text))
    });
}

#[test]
fn only_what_changes_a_protected_path_is_said_to() {
    let scratch = Scratch::new();
    assert_verdicts(&cases(PROTECT, "protected-path"), |text| {
        scratch.protect(text)
    });
}

#[test]
#[ignore = "needs gawk, python3, rg, tree and xxd"]
fn bash_confirms_every_read_only_label() {
    confirm(READ_ONLY, &["."]);
}

#[test]
#[ignore = "needs gawk, jq, node, patch, perl and python3"]
fn bash_confirms_every_protect_label() {
    confirm(PROTECT, &WATCHED);
}

/// Asserts that bash changes something below `watched` for just the cases that are refused.
fn confirm(lines: &str, watched: &[&str]) {
    let mut oracle = Oracle::new(Scratch::with_history());
    let mut cases = cases(lines, "any");
    cases.retain(|case| oracle.changes(&case.command, watched) != case.rule.is_some());
    let wrong: Vec<&str> = cases.iter().map(|case| &*case.command).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
