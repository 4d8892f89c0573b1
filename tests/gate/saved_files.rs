//! Files as people and their tools save them.

use serde_json::Value;

use crate::counts::{BASELINE, entry, measurement, today};
use crate::project::Project;

const WORDS: &str = "描画/格子.割当=3 отрисовка.n=1 رسم.n=2";

fn reversed(value: Value) -> Value {
    match value {
        Value::Object(members) => members
            .into_iter()
            .rev()
            .map(|(key, value)| (key, reversed(value)))
            .collect(),
        other => other,
    }
}

/// Ways to save the same text.
fn savings(text: &str) -> Vec<Vec<u8>> {
    let utf16 = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut texts = vec![
        text.replace('\n', "\r\n"),
        format!("\u{feff}{text}"),
        text.replace("  ", "\t"),
        text.trim_end().to_owned(),
    ];
    match serde_json::from_str(text) {
        Ok(json) => texts.push(reversed(json).to_string()),
        Err(_) => texts.push(
            text.lines()
                .take(1)
                .chain(text.lines().skip(1).collect::<Vec<_>>().into_iter().rev())
                .collect::<Vec<_>>()
                .join("\n  "),
        ),
    }
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16])
        .collect()
}

#[test]
fn baseline_review_measurement_and_settings_give_one_result_however_they_are_saved() {
    let project = Project::accepted(WORDS);
    project.write(
        "m.json",
        &format!("{:#}\n", measurement(&WORDS.replace("=3", "=4"))),
    );
    project.write(
        "check-perf.toml",
        "[[suite]]\ncommand = [\"cat\", \"m.json\"]\ndirectory = \".\"\n",
    );
    for path in [BASELINE, &project.reviews()[0], "m.json", "check-perf.toml"] {
        let clean = project.read(path);
        for bytes in savings(&clean) {
            std::fs::write(project.root.join(path), bytes).unwrap();
            assert_eq!(
                project.check_perf(&["--format", "json"]).summary(),
                "regression 描画/格子 割当",
                "{path}"
            );
        }
    }
}

#[test]
fn a_retirement_works_however_it_is_saved() {
    for bytes in savings(&entry("отрисовка", &today())) {
        let project = Project::accepted("a.n=1 отрисовка.n=1");
        std::fs::write(project.root.join("baselines/retired.toml"), bytes).unwrap();
        project.update("a.n=1", &["--retire", "отрисовка"]).exits(0);
    }
}

#[test]
fn strays_among_the_reviews_change_nothing() {
    let project = Project::accepted("a.n=1");
    project.write(
        "baselines/reviews/a copy.json",
        &project.read(&project.reviews()[0]),
    );
    for stray in [
        ".DS_Store",
        "._review.json",
        "README.md",
        "review.json.orig",
    ] {
        project.write(&format!("baselines/reviews/{stray}"), "not a review");
    }
    project.check("a.n=1", &[]).exits(0);
    assert_eq!(
        project
            .check_perf(&["log"])
            .stdout
            .matches("a test")
            .count(),
        1
    );
}

#[cfg(unix)]
#[test]
fn an_update_through_symbolic_links_keeps_the_links_and_the_file_s_mode() {
    let project = Project::accepted("a.n=1");
    project.write("m.json", &measurement("a.n=2").to_string());
    project.bash("mkdir real && mv .perf-baseline.json real/b.json && chmod 640 real/b.json && ln -s real/b.json .perf-baseline.json && ln -s \"$PWD\" ../link").exits(0);
    project.bash("cd ../link && check-perf --from m.json --update --reason linked && test -L .perf-baseline.json && ls -l real").exits(0).says("-rw-r-----");
    assert_eq!(project.json("real/b.json"), measurement("a.n=2"));
}
