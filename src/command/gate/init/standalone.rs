//! The crate of its own that `check-perf init --standalone` makes for a suite.
//!
//! It is a workspace by itself, so no cargo command in the measured crate ever sees the library.

use std::path::Path;

use cargo_metadata::Package;
use toml_edit::{Array, InlineTable, Item, value};

use super::error::Error;
use super::package;
use super::toml_file::TomlFile;
use crate::command::base::{layout, paths};
use crate::command::gate::runner;

/// Fills the empty `manifest` of a crate that depends on `subject`. Cargo reads `[patch]` and
/// `[profile]` only at a workspace's root, so they are copied from `root`, the subject's.
pub fn fill(manifest: &mut TomlFile, subject: &Package, root: &TomlFile) -> Result<(), Error> {
    let folder = manifest.folder().to_path_buf();
    let name = &subject.name;
    let path = paths::relative(&folder, subject.manifest_path.with_file_name("").as_ref());
    let mut dependency = InlineTable::from_iter([("path", path)]);
    dependency.fmt();
    let mut text = format!(
        "[package]\nname = \"{name}-perf\"\nversion = \"0.0.0\"\nedition = \"2024\"\npublish = false\n\n\
         # A workspace of its own, so that builds of {name} never see check-perf.\n\
         # The gate keeps [patch], [profile] and Cargo.lock equal to those of {name}.\n[workspace]\n"
    );
    if package::library(subject).is_some() {
        text += &format!("\n[dependencies]\n{name} = {dependency}\n");
    }

    manifest.document = TomlFile::parse(manifest.path.clone(), &text)?.document;
    let project = layout::manifest(root.folder()).unwrap_or_default();
    let own = &mut manifest.document;
    runner::copy_settings(own, &folder, &project, root.folder(), &|_| true);
    Ok(())
}

/// Excludes `folder` from the workspace of `root` if a pattern among its `members` matches it.
/// Cargo refuses a member that is a workspace itself.
pub fn exclude(root: &mut TomlFile, folder: &Path) {
    let path = paths::relative(root.folder(), folder);
    let options = glob::MatchOptions {
        require_literal_separator: true,
        ..glob::MatchOptions::new()
    };
    let is_listed = |key| {
        let list = root.get(&["workspace", key]).and_then(Item::as_array);
        let patterns = list.into_iter().flatten().filter_map(|item| item.as_str());
        patterns
            .filter_map(|pattern| glob::Pattern::new(pattern.trim_start_matches("./")).ok())
            .any(|pattern| pattern.matches_with(&path, options))
    };
    if is_listed("members")
        && !is_listed("exclude")
        && let Some(workspace) = root.get_mut(&["workspace"])
        && let Some(list) = workspace["exclude"]
            .or_insert(value(Array::new()))
            .as_array_mut()
    {
        list.push(path);
    }
}
