//! Crates that have never heard of check-perf.

use serde_json::Value;

use crate::project::{Project, package_name};

/// The criterion that this checkout uses, so that nothing is downloaded.
pub const CRITERION: &str = r#"criterion = { version = "0.8.2", default-features = false }"#;

/// A crate whose library has `work`. `more` ends its manifest.
pub fn library(more: &str) -> Project {
    let project = Project::new();
    let name = package_name();
    project.write(
        "Cargo.toml",
        &format!("[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[lib]\nname = \"subject\"\n\n{more}"),
    );
    project.write("src/lib.rs", include_str!("subjects/lib.rs"));
    project.write(".gitignore", "/target\nCargo.lock\n");
    project
}

/// That crate with a bench target called `b`. `dependencies` end its manifest.
pub fn with_bench(dependencies: &str, source: &str) -> Project {
    let bench = "[[bench]]\nname = \"b\"\nharness = false";
    let project = library(&format!("{bench}\n\n[dev-dependencies]\n{dependencies}\n"));
    project.write("benches/b.rs", source);
    project
}

/// The source of a bench target in which `body` has a `Criterion` called `c`.
pub fn criterion(body: &str) -> String {
    format!(
        "#![allow(unused)]
use subject::work;

fn all(c: &mut criterion::Criterion) {{
{body}
}}

criterion::criterion_group!(group, all);
criterion::criterion_main!(group);
"
    )
}

/// That crate with the program `tool`, and the test target `it`.
pub fn with_program() -> Project {
    let project = library("");
    project.write("src/bin/tool.rs", include_str!("subjects/tool.rs"));
    project.write("tests/it.rs", include_str!("subjects/tests.rs"));
    project
}

pub fn names(counts: &Value) -> Vec<&str> {
    Vec::from_iter(counts.as_object().unwrap().keys().map(String::as_str))
}

#[track_caller]
pub fn count(counts: &Value, scenario: &str, counter: &str) -> u64 {
    let found = counts[scenario][counter].as_u64();
    found.unwrap_or_else(|| panic!("{scenario} has no {counter}: {counts:#}"))
}

/// Asserts that each scenario counted one `work` of 1000, or of the size that ends its name, and little else.
#[track_caller]
pub fn assert_windows(counts: &Value) {
    let size = |name: &str| name.rsplit('/').next().unwrap().parse().unwrap_or(1000);
    let first = names(counts).into_iter().find(|name| size(name) == 1000);
    let usual = count(counts, first.unwrap(), "work.steps");
    assert!(usual > 1000, "{counts:#}");
    for name in names(counts) {
        assert_eq!(count(counts, name, "alloc.bytes"), size(name), "{name}");
        assert_eq!(count(counts, name, "io.writes"), 0, "{name}");
        let steps = count(counts, name, "work.steps");
        let expected = usual * size(name) / 1000;
        assert!(steps.abs_diff(expected) < expected / 10, "{name}: {steps}");
    }
}
