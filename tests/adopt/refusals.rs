//! What cannot be measured is exit 2 with its cause, and never a smaller suite that passes.

use crate::fixture::with_program;
use crate::project::UPDATE;

#[test]
fn each_says_its_cause() {
    let project = with_program();
    project.write("benches/empty.rs", "");
    project.write(
        "benches/own.rs",
        "fn main() { std::fs::write(\"ran\", \"\").unwrap(); }",
    );
    project.write("examples/vanishes.rs", "fn main() { std::os::unix::process::CommandExt::exec(&mut std::process::Command::new(\"true\")); }");
    project.edit(
        "Cargo.toml",
        "[lib]",
        "[[bench]]\nname = 'own'\nharness = false\n\n[lib]",
    );
    for (suite, cause) in [
        ("benches = ['absent']", "\"absent\""),
        ("benches = ['empty']", "has no benchmark"),
        (
            "benches = ['*']",
            "its harness is not one that check-perf can count",
        ),
        ("tests = ['it']", "`tests` needs `only`"),
        ("tests = ['it']\nonly = ['is_not_chosen']", "explicit panic"),
        (
            "tests = ['it']\nonly = ['chosen::plain', 'gone::*']",
            "gone::*",
        ),
        (
            "tests = ['it']\nonly = ['chosen::ignored']",
            "chosen::ignored",
        ),
        (
            "tests = ['it']\nonly = ['chosen::plain']\n[scenario.'it/gone']\nignore = ['io.reads']",
            "it/gone",
        ),
        ("bin = 'tool'", "[[suite.run]]"),
        (
            "bin = 'tool'\nrun = [{ name = 'a', args = ['1'], exit = 3 }]",
            "it exited 0",
        ),
        (
            "bin = 'tool'\nrun = [{ name = 'a', stdin = 'absent.txt' }]",
            "absent.txt",
        ),
        (
            "bin = 'tool'\nrun = [{ name = 'a', args = ['1', '.'] }]",
            "under `files`",
        ),
        (
            "example = 'vanishes'\nrun = [{ name = 'a' }]",
            "nothing was counted",
        ),
    ] {
        project.write("check-perf.toml", &format!("[[suite]]\n{suite}\n"));
        let run = project.check_perf(&UPDATE);
        println!("{suite}\n{}\n", run.stderr);
        run.exits(2).says(cause);
    }
    assert!(!project.exists("ran") && !project.exists(".perf-baseline.json"));
}
