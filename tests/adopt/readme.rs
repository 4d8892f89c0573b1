//! The README's example, run.

use crate::fixture::{CRITERION, with_bench};
use crate::project::manual::{blocks, calls};
use crate::project::{BINARY, Run};

#[test]
#[ignore = "builds criterion twice"]
fn it_goes_from_nothing_to_an_accepted_change() {
    let project = with_bench(CRITERION, &blocks("README.md", "rust")[0]);
    project.edit("Cargo.toml", "name = \"b\"", "name = \"parse\"");
    let benches = project.root.join("benches");
    std::fs::rename(benches.join("b.rs"), benches.join("parse.rs")).unwrap();
    let run = |calls: &[String]| {
        let script = format!(
            "set -e\ncheck-perf() {{ \"$0\" \"$@\"; }}\n{}",
            calls.join("\n")
        );
        Run::of(project.command("bash").args(["-c", &script, BINARY])).exits(0)
    };
    // Steps differ between compilers, so the numbers are left out.
    let assert_shows = |printed: String, block: usize| {
        let shape =
            |text: &str| text.replace(|c: char| c.is_ascii_digit() || c.is_whitespace(), "");
        let shown = &blocks("README.md", "text")[block];
        assert!(shape(&printed).contains(&shape(shown)), "{printed}");
    };
    let calls = calls("README.md");
    run(&calls[1..4]).says("pass: ");

    project.commit("first baseline");
    project.edit("benches/parse.rs", "line + 1", "text[..at].lines().count()");
    assert_shows(project.check_perf(&[]).exits(1).stdout, 0);
    run(&[format!(
        "{} || [ $? = 1 ]",
        calls[0].split('#').next().unwrap()
    )])
    .says("regression");
    assert_shows(run(&calls[4..]).says("| count each line").stdout, 1);
}
