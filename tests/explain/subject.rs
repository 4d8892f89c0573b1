//! The crate that these tests explain, and ways to read an explanation.

use serde_json::Value;

use crate::project::{BINARY, Project, Run, manifest, suite};

/// Allocates 100 bytes on line 4 and 3 × 8 on line 6, and counts 3 rows on line 7.
pub const LIBRARY: &str = "\
use std::hint::black_box;

pub fn work() {
    std::mem::forget(black_box(Vec::<u8>::with_capacity(100)));
    for row in 0..black_box(3_u64) {
        std::mem::forget(black_box(Box::new(row)));
        check_perf::count!(\"rows\");
    }
}
";

pub const SCENARIO: &str = r#".scenario("work", |s| s.measure(subject::work))"#;

/// Writes a crate into `folder`, which is empty or ends in `/`.
pub fn write_crate(project: &Project, folder: &str, dependencies: &str) {
    let manifest = manifest("subject").replace(
        "[dependencies]\n",
        &format!("[dependencies]\n{dependencies}\n"),
    );
    // Each test builds the harness up to four times. The subject stays optimised.
    let quick = "\n[profile.bench.package.check-perf]\nopt-level = 0\n";
    project.write(&format!("{folder}Cargo.toml"), &(manifest + quick));
    project.write(&format!("{folder}src/lib.rs"), LIBRARY);
    project.write(&format!("{folder}benches/counters.rs"), &suite(SCENARIO));
    project.write(&format!("{folder}.gitignore"), "/target\n");
}

pub fn subject() -> Project {
    let project = Project::new();
    write_crate(&project, "", "");
    project
}

/// Writes a dependency whose `make` allocates `size` bytes on line 3.
pub fn write_dependency(project: &Project, folder: &str, name: &str, version: &str, size: usize) {
    let manifest =
        format!("[package]\nname = {name:?}\nversion = {version:?}\nedition = \"2024\"\n");
    project.write(&format!("{folder}/Cargo.toml"), &manifest);
    let library = format!(
        "#[inline(never)]\npub fn make() {{\n    std::mem::forget(std::hint::black_box(Vec::<u8>::with_capacity({size})));\n}}\n"
    );
    project.write(&format!("{folder}/src/lib.rs"), &library);
}

/// Runs the command in `folder`, with the crate's own `target`, as most users have it.
pub fn run_in(project: &Project, folder: &str, arguments: &[&str]) -> Run {
    let mut command = project.command(BINARY);
    command
        .current_dir(project.root.join(folder))
        .env_remove("CARGO_TARGET_DIR");
    // Cargo counts a git dependency in a local folder as the network.
    Run::of(command.env_remove("CARGO_NET_OFFLINE").args(arguments))
}

pub fn explain(project: &Project, arguments: &[&str]) -> Run {
    run_in(project, "", &[&["explain"], arguments].concat())
}

pub fn explain_json(project: &Project, arguments: &[&str]) -> Value {
    explain(project, &[arguments, &["--format", "json"]].concat())
        .exits(0)
        .json()
}

/// Each site that changes `counter`, as `file:line change`.
pub fn changes(explanation: &Value, counter: &str) -> Vec<String> {
    let describe = |site: &Value| {
        let side = if site["now"].is_null() { "base" } else { "now" };
        let file = site[side]["file"].as_str().unwrap_or("none");
        Some(format!(
            "{file}:{} {}",
            site[side]["line"],
            site["change"].get(counter)?
        ))
    };
    explanation["sites"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(describe)
        .collect()
}

pub fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "{old:?} is not in {path}");
    project.write(path, &text.replace(old, new));
}
