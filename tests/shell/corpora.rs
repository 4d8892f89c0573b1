//! The labelled commands in `corpus/`: model-written, model-labelled, and confirmed under bash.

use crate::scratch::{Bench, Scratch, WATCHED};

pub struct Case {
    pub command: String,
    pub allowed: bool,
}

pub fn cases(lines: &str) -> Vec<Case> {
    let case = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        Case {
            command: case["command"].as_str().unwrap().to_owned(),
            allowed: case["expect"] == "allow",
        }
    };
    lines.lines().map(case).collect()
}

pub const READ_ONLY: &str = concat!(
    include_str!("corpus/read-only.jsonl"),
    include_str!("corpus/read-only-more.jsonl")
);
pub const PROTECT: &str = concat!(
    include_str!("corpus/protect.jsonl"),
    include_str!("corpus/protect-more.jsonl")
);

/// Holds every verdict to its label.
#[track_caller]
pub fn hold(cases: &[Case], mut judge: impl FnMut(&str) -> Result<(), String>) {
    let wrong = cases
        .iter()
        .filter_map(|case| match (judge(&case.command), case.allowed) {
            (Ok(()), false) => Some(format!("passed: {:?}", case.command)),
            (Err(why), true) => Some(format!("refused: {:?}: {why}", case.command)),
            _ => None,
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
    hold(&cases(READ_ONLY), |text| scratch.read_only(text));
}

#[test]
fn only_what_changes_a_protected_path_is_said_to() {
    let scratch = Scratch::new();
    hold(&cases(PROTECT), |text| scratch.protect(text));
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

fn confirm(lines: &str, watched: &[&str]) {
    let mut bench = Bench::new(Scratch::with_history());
    hold(&cases(lines), |text| match bench.changes(text, watched) {
        true => Err("bash changed it".into()),
        false => Ok(()),
    });
}
