//! What stands between a crate and a working suite, or lets counting reach its shipped code.

use std::fs;
use std::path::Path;

use cargo_metadata::{DependencyKind, Package};
use toml_edit::Item;

use super::error::Error;
use super::package;
use super::toml_file::TomlFile;
use crate::command::base::{git, paths};
use crate::command::gate::runner;
use crate::command::gate::runner::Workspace;

/// Each way in which `count!` is live in the shipped code of the workspace that `folder` is in,
/// with its cure.
pub fn live_counters(folder: &Path) -> Result<Vec<String>, Error> {
    let workspace = Workspace::read(folder)?;
    let unifies = has_resolver_1(&workspace)?;
    let mut warnings = Vec::new();
    for package in &workspace.packages {
        let uses = package::uses_of_library(package);
        for dependency in uses.filter(|used| used.kind == DependencyKind::Normal && !used.optional)
        {
            let mut features = dependency.features.iter();
            let (cause, cure) = if dependency.uses_default_features {
                (
                    "it depends on check-perf with the default features, which build the whole command",
                    "Add `default-features = false` to that dependency. If it says `workspace = true`, add it in [workspace.dependencies].",
                )
            } else if features.any(|feature| feature == "harness" || feature == "cli") {
                (
                    "its [dependencies] turn a feature of check-perf on",
                    "Ask for `harness` only under [dev-dependencies].",
                )
            } else if unifies {
                (
                    "Cargo's resolver 1 turns the features of dev-dependencies on in every build",
                    RESOLVER_CURE,
                )
            } else {
                continue;
            };
            let name = &package.name;
            warnings.push(format!(
                "`count!` is live in the shipped code of {name}, because {cause}. {cure}"
            ));
        }
    }
    Ok(warnings)
}

const RESOLVER_CURE: &str = "Add `resolver = \"2\"` to the root Cargo.toml: under [workspace] if it has one, else under [package].";

pub const PUBLISHED: &str = "this crate looks published. Its package will hold the suite, which builds there only if \
    check-perf comes from the registry. To keep both out of it, undo these changes and run `check-perf init --standalone`.";

/// A warning if git would leave `file` out of every commit of the project at `root`.
pub fn ignored(root: &Path, file: &Path) -> Option<String> {
    let name = paths::relative(root, file);
    let pattern = if name.contains('/') { "!/" } else { "!" };
    git::is_ignored(file).then(|| {
        format!("git ignores {name}, which should be committed. Add the line `{pattern}{name}` to .gitignore.")
    })
}

/// For a crate whose suite does not build with its C code instrumented.
pub fn native_fails(cause: &runner::Error) -> String {
    let cause = cause.to_string();
    format!(
        "this crate's C code is not counted, because the suite could not be built to count it: {} \
         When that is mended, add \"native\" to `collect` in check-perf.toml.",
        cause.lines().next().unwrap_or_default()
    )
}

/// For a crate that does not use `count!` yet.
pub fn resolver_1() -> String {
    format!(
        "this workspace has Cargo's resolver 1, under which a `count!` in its own code would be live in what you ship. {RESOLVER_CURE}"
    )
}

/// For a library that was found in `folder`, which the user did not name.
pub fn local_library(folder: &Path) -> String {
    format!(
        "the library comes from {}, where this command was built. Other machines, such as CI's, lack that folder. \
         For them, run `check-perf init --git URL`.",
        folder.display()
    )
}

/// Whether the workspace has Cargo's first resolver, which gives shipped code the features that
/// dev-dependencies ask for. It is the default of a virtual workspace, and before edition 2021.
pub fn has_resolver_1(workspace: &Workspace) -> Result<bool, Error> {
    let root = TomlFile::open(workspace.root.join("Cargo.toml"))?;
    let named = ["workspace", "package"]
        .iter()
        .find_map(|table| root.get(&[table, "resolver"]).and_then(Item::as_str));
    let mut packages = workspace.packages.iter();
    let package = packages.find(|package| package.manifest_path == root.path);
    Ok(match named {
        Some(resolver) => resolver == "1",
        None => package.is_none_or(|package| package.edition.as_str() < "2021"),
    })
}

/// Why a suite cannot call the code of `package` as it stands, with the cure.
pub fn obstacle(package: &Package) -> Option<String> {
    let name = &package.name;
    if package::library(package).is_some() {
        let place = own_allocator(package)?;
        return Some(format!(
            "{place} sets a `#[global_allocator]`, and a program can have only one, so a suite that calls {name} will not compile. \
             Move it to your binary's main.rs; or put it behind a default feature, and give the suite `default_features = false` in check-perf.toml. \
             To count on top of the same allocator, pass it to `CountingAllocator::new`."
        ));
    }
    let mut targets = package.targets.iter();
    Some(
        match targets.any(|target| target.is_cdylib() || target.is_staticlib()) {
            true => format!(
                "{name} is built only for other languages, so a suite cannot call it. Add \"rlib\" to `crate-type` under [lib]."
            ),
            false => format!(
                "{name} has no library, and a suite cannot call a binary's code. Move what you want to measure to src/lib.rs, \
                 or include its file in the suite: `#[path = \"../src/parse.rs\"] mod parse;`."
            ),
        },
    )
}

/// The file and line at which the package's library sets a global allocator outside its tests.
fn own_allocator(package: &Package) -> Option<String> {
    let library = package::library(package)?;
    let sources = library.src_path.parent()?.as_std_path();
    let is_another_target = |path: &Path| {
        let mut others = package.targets.iter().map(|target| &target.src_path);
        (path != library.src_path && others.any(|other| other == path))
            || ["bin", "target", "tests", "benches", "examples"]
                .iter()
                .any(|name| path == sources.join(name))
    };
    let files = walkdir::WalkDir::new(sources)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| !is_another_target(entry.path()));
    files.flatten().find_map(|file| {
        file.path().extension().filter(|ending| *ending == "rs")?;
        let text = fs::read_to_string(file.path()).ok()?;
        let mut shipped = text
            .lines()
            .map(str::trim)
            .take_while(|line| *line != "#[cfg(test)]");
        let index =
            shipped.position(|line| line.starts_with("#[") && line.contains("global_allocator"))?;
        let path = paths::relative(package.manifest_path.parent()?.as_ref(), file.path());
        Some(format!("{path}:{}", index + 1))
    })
}
