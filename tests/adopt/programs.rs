//! Chosen tests, whole programs, and their child processes.

use crate::fixture::{count, names, with_program};
use crate::project::{Project, assert_rose};

#[test]
fn chosen_tests_are_counted_with_the_programs_that_they_start() {
    let project = with_program();
    project.edit(
        "src/lib.rs",
        "/// Alloc",
        "#[test]\nfn unit() { work(30); }\n\n/// Alloc",
    );
    project.write(
        "check-perf.toml",
        "[[suite]]\ntests = ['lib', 'it']\nonly = ['chosen::*', 'unit']",
    );
    let counts = project.accept();
    let expected = "it/chosen::panics it/chosen::plain it/chosen::starts_the_program it/chosen::with_a_result lib/unit";
    assert_eq!(names(&counts).join(" "), expected);
    assert_eq!(count(&counts, "it/chosen::plain", "alloc.bytes"), 1000);
    assert_eq!(count(&counts, "lib/unit", "alloc.bytes"), 30);
    let parent = "it/chosen::starts_the_program";
    assert!(count(&counts, parent, "alloc.bytes") > 70_000);
    assert_eq!(count(&counts, parent, "io.spawns"), 1);
    assert_eq!(
        count(&counts, parent, "io.written_bytes"),
        3 * "70000\n".len() as u64
    );

    project.edit("src/bin/tool.rs", "work(size +", "work(size * 3 +");
    let report = project.report(&[]).exits(1).json();
    assert_rose(&report, parent, "work.steps", 2);
    project
        .check_perf(&["explain", parent])
        .exits(0)
        .says("src/bin/tool.rs");

    project.edit(
        "tests/it.rs",
        "expected = \"on purpose\"",
        "expected = \"by chance\"",
    );
    project.edit("tests/it.rs", "Ok(())", "Err(std::fmt::Error)");
    let failed = project.check_perf(&[]).exits(2);
    failed
        .says("does not say \"by chance\"")
        .says("it/chosen::with_a_result");
}

#[test]
fn a_program_and_an_example_are_counted_whole_with_their_input() {
    let project = with_program();
    project.write("examples/demo.rs", "fn main() { subject::work(500); std::fs::write(\"left\", \"over\").unwrap(); std::process::exit(0) }");
    project.write("fixtures/input.txt", &"x".repeat(200_000));
    project.write(
        "check-perf.toml",
        r#"[[suite]]
bin = "tool"
run = [
    { name = "bare", args = ["10"] },
    { name = "piped", args = ["10"], stdin = "fixtures/input.txt" },
    { name = "named", args = ["10", "fixtures/input.txt"] },
    { name = "usage", exit = 3 },
]

[[suite]]
example = "demo"
run = [{ name = "all" }]
"#,
    );
    let counts = project.accept();
    assert_eq!(count(&counts, "tool/bare", "io.read_bytes"), 0);
    assert_eq!(count(&counts, "tool/bare", "io.written_bytes"), 9);
    for name in ["tool/piped", "tool/named"] {
        assert_eq!(count(&counts, name, "io.read_bytes"), 200_000);
        assert!(count(&counts, name, "work.steps") > 200_000);
    }
    assert_eq!(count(&counts, "demo/all", "io.written_bytes"), 4);
    assert!(!project.exists("left"));

    // No count holds the length of a path.
    let moved = project
        .root
        .with_file_name("a much longer name than it had");
    std::fs::rename(&project.root, &moved).unwrap();
    std::fs::create_dir(&project.root).unwrap();
    crate::project::Run::of(project.command(crate::project::BINARY).current_dir(&moved)).exits(0);
    std::fs::rename(&moved, &project.root).unwrap();

    project.edit("check-perf.toml", ", exit = 3", "");
    project
        .check_perf(&[])
        .exits(2)
        .says("tool/usage")
        .says("usage: tool SIZE");
}

#[test]
fn a_suite_of_scenarios_counts_a_child_that_its_build_made() {
    let project = Project::with_suite(
        r#".scenario("parent", |s| {
            let mut program = std::process::Command::new(env!("CARGO_BIN_EXE_tool"));
            assert!(s.measure(|| program.arg("70000").output()).unwrap().status.success());
        })"#,
    );
    project.write("src/lib.rs", include_str!("subjects/lib.rs"));
    project.write("src/bin/tool.rs", "fn main() { subject::work(70_000); }");
    project.write("check-perf.toml", "collect = ['work', 'io']");
    let counts = project.accept();
    assert!(count(&counts, "parent", "work.steps") > 70_000);
    project.edit("src/bin/tool.rs", "70_000", "210_000");
    let report = project.report(&[]).exits(1).json();
    assert_rose(&report, "parent", "work.steps", 2);
    assert_rose(&report, "parent", "alloc.bytes", 2);
}

#[test]
fn a_test_counts_nothing_of_another_test_of_another_build_or_of_this_machine() {
    let project = with_program();
    project.write(
        "tests/tool.rs",
        r#"use std::process::Command;

        fn cached() { std::fs::File::create_new(std::env::temp_dir().join("cache")).unwrap(); }
        #[test] fn a_leaves_a_file() { cached() }
        #[test] fn b_leaves_a_child() { Command::new(env!("CARGO_BIN_EXE_slow")).spawn().unwrap(); }
        #[test] fn c_outlasts_that_child() { cached(); std::thread::sleep(std::time::Duration::from_millis(60)) }
        #[test] fn d_catches_a_panic() { std::panic::catch_unwind(|| panic!()).unwrap_err(); }
        #[test] fn e_holds_a_path() { std::hint::black_box(String::from(env!("CARGO_MANIFEST_DIR"))); }
        #[test] fn f_waits() { Command::new(env!("CARGO_BIN_EXE_slow")).status().unwrap(); }"#,
    );
    project.write(
        "src/bin/slow.rs",
        "fn main() {
            std::thread::sleep(std::time::Duration::from_millis(30));
            subject::work(if cfg!(feature = \"more\") { 90_000 } else { 50_000 });
        }",
    );
    project.edit(
        "src/bin/tool.rs",
        "use std::io::Read;",
        "use std::io::Read;\n#[test] fn z_unit() {}",
    );
    project.edit("Cargo.toml", "[lib]", "[features]\nmore = []\n\n[lib]");
    project.write(
        "check-perf.toml",
        "jobs = 1\n[[suite]]\ntests = ['*']\nonly = ['?_*']\n\n\
         [[suite]]\nbin = 'slow'\nfeatures = ['more']\nrun = [{ name = 'a' }]",
    );
    let counts = project.accept();
    let bytes = |name| count(&counts, name, "alloc.bytes");
    assert!(bytes("tool/b_leaves_a_child") < 5000 && bytes("tool/c_outlasts_that_child") < 5000);
    assert_eq!(count(&counts, "tool/d_catches_a_panic", "io.writes"), 0);
    assert_eq!(bytes("tool/e_holds_a_path"), 240);
    assert!((50_000..60_000).contains(&bytes("tool/f_waits")));
    assert!((90_000..92_000).contains(&bytes("slow/a")));
    assert_eq!(bytes("src:tool/z_unit"), 0);
}
