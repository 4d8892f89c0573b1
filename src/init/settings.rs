//! What `check-perf init` adds to `check-perf.toml`.

use std::path::Path;

use toml_edit::{InlineTable, Item, Value, value};

use super::error::Error;
use super::manifest::BENCH;
use super::toml_file::TomlFile;
use super::workspace::Workspace;
use crate::layout;
use crate::revision::paths;

/// Turns steps and I/O on for a project that has no baseline yet, unless its settings say what to
/// collect. A project with a baseline would fail on the new counters.
pub fn collect_work(settings: &mut TomlFile) {
    let holds = |name| settings.folder().join(name).symlink_metadata().is_ok();
    if !holds(layout::BASELINE) && !holds(layout::BASELINES) {
        let families = Value::from_iter(["work", "io"]);
        settings
            .document
            .entry("collect")
            .or_insert(value(families));
    }
}

/// Makes sure that the gate runs the suite of `package`, whose workspace is in `folder`, without
/// losing any suite that it runs today. `beside` is the workspace that `init` was run in.
pub fn list_suite(
    settings: &mut TomlFile,
    package: &str,
    folder: &Path,
    beside: &Workspace,
) -> Result<(), Error> {
    let root = settings.folder().to_path_buf();
    // Cargo finds the workspace from any of its members' folders.
    let is_inside = folder == beside.root && root.starts_with(folder);
    let folder = if is_inside { &root } else { folder };

    let mut suites = settings.tables("suite");
    suites.retain(|suite| !suite.contains_key("baseline"));
    let is_listed = suites.iter().any(|suite| {
        let text = |key| suite.get(key).and_then(Item::as_str);
        !suite.contains_key("command")
            && text("bench").is_none_or(|name| name == BENCH)
            && text("package").is_none_or(|name| name == package)
            && paths::normal(&root.join(text("directory").unwrap_or_default())).starts_with(folder)
    });
    let runs_the_default = suites.is_empty();
    if is_listed || (runs_the_default && is_inside) {
        return Ok(());
    }
    // The first `[[suite]]` replaces the default, so that has to be spelt out.
    if runs_the_default && beside.has_bench(BENCH) {
        settings.push("suite", InlineTable::new())?;
    }
    let suite = match is_inside {
        true => ("package", package.to_owned()),
        false => ("directory", paths::relative(&root, folder)),
    };
    settings.push("suite", InlineTable::from_iter([suite]))
}
