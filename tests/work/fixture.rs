//! A project that collects further families.

use crate::project::Project;
pub use crate::project::{UPDATE, assert_rose, findings};

/// A crate with these scenarios, whose `collect` holds `families`.
pub fn collecting(families: &[&str], scenarios: &str) -> Project {
    let project = Project::with_suite(scenarios);
    project.write("check-perf.toml", &format!("collect = {families:?}\n"));
    project
}
