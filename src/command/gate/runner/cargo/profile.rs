//! The settings of a project that decide how fast its code is, and that move no count.
//!
//! Steps are counted before the optimiser runs, so a build with `opt-level = 0` has the same ones.
//! A review records these settings instead.

use std::collections::BTreeMap;
use std::path::Path;

use toml::{Table, Value};

use super::config::Config;
use super::error::Error;
use super::workspace::Workspace;
use crate::command::base::layout;
use crate::command::gate::runner::spec::Bench;

/// The keys of a profile that change the code, each with its default in `release` and in `dev`.
const KEYS: [(&str, &str, &str); 7] = [
    ("opt-level", "3", "0"),
    ("lto", "false", "false"),
    ("codegen-units", "16", "256"),
    ("debug-assertions", "false", "true"),
    ("overflow-checks", "false", "true"),
    ("panic", "unwind", "unwind"),
    ("incremental", "false", "true"),
];

/// The options of `rustc -C` that change the code, beside those that a profile has too.
const OPTIONS: [&str; 9] = [
    "target-cpu",
    "target-feature",
    "no-vectorize-loops",
    "no-vectorize-slp",
    "no-prepopulate-passes",
    "force-frame-pointers",
    "instrument-coverage",
    "profile-generate",
    "llvm-args",
];

/// The settings with which `bench` is built in the workspace at `root`.
pub(super) fn of_workspace(
    root: &Path,
    config: &Config,
    bench: &Bench,
) -> BTreeMap<String, String> {
    let manifest = layout::manifest(root).unwrap_or_default();
    speed_settings(&manifest, &config.of_project(root), bench.profile())
}

/// The settings with which `bench` would be built in `folder`, or `None` outside any package.
pub fn without_building(
    folder: &Path,
    bench: &Bench,
) -> Result<Option<BTreeMap<String, String>>, Error> {
    let Some(root) = layout::workspace_root(folder) else {
        return Ok(None);
    };
    // A machine that only joins measurements may have no cargo.
    let subject = Workspace::read(folder).ok().and_then(|own| own.subject());
    let root = subject.map_or(root, |subject| subject.workspace_root);
    Ok(Some(of_workspace(&root, &Config::load(folder)?, bench)))
}

/// The settings of `release`, which users ship, and of `profile`, in which the suite is built. One
/// that has the value that it would inherit is left out.
///
/// `manifest` is the workspace's, and `configs` are the project's files of Cargo's settings,
/// strongest first.
fn speed_settings(manifest: &Table, configs: &[&Table], profile: &str) -> BTreeMap<String, String> {
    let files = Vec::from_iter(configs.iter().copied().chain([manifest]));
    let mut settings = flags(configs);
    for last in ["release", profile] {
        let line = lineage(&files, last);
        let mut inherited = BTreeMap::from(KEYS.map(|(key, release, dev)| {
            let default = if line[0] == "dev" { dev } else { release };
            (key.to_owned(), default.to_owned())
        }));
        for name in line {
            for (key, value) in own_keys(&files, name) {
                if inherited.insert(key.clone(), value.clone()).as_ref() != Some(&value) {
                    settings.insert(format!("{name}.{key}"), value);
                }
            }
        }
    }
    settings
}

/// The profiles that `last` inherits from, and then `last` itself.
fn lineage<'a>(files: &[&'a Table], last: &'a str) -> Vec<&'a str> {
    let mut line = vec![last];
    loop {
        let parent = match line[0] {
            "release" | "dev" => None,
            "bench" => Some("release"),
            "test" => Some("dev"),
            name => tables(files, name).find_map(|table| table.get("inherits")?.as_str()),
        };
        match parent.filter(|parent| !line.contains(parent)) {
            Some(parent) => line.insert(0, parent),
            None => return line,
        }
    }
}

/// What each file says of the profile `name`, strongest first.
fn tables<'a>(files: &[&'a Table], name: &str) -> impl DoubleEndedIterator<Item = &'a Value> {
    (files.iter()).filter_map(move |file| file.get("profile")?.get(name))
}

/// The keys that the profile `name` sets itself, for all packages and for single ones.
fn own_keys(files: &[&Table], name: &str) -> BTreeMap<String, String> {
    let mut keys = BTreeMap::new();
    for table in tables(files, name).rev() {
        let packages = table.get("package").and_then(Value::as_table);
        let packages = packages.into_iter().flatten();
        let packages = packages.map(|(package, table)| (format!("package.{package}."), table));
        for (prefix, table) in packages.chain([(String::new(), table)]) {
            let value = |(key, ..): (&str, _, _)| {
                Some((format!("{prefix}{key}"), spelling(key, table.get(key)?)))
            };
            keys.extend(KEYS.into_iter().filter_map(value));
        }
    }
    keys
}

/// One spelling for each of a key's meanings.
fn spelling(key: &str, value: &Value) -> String {
    match value {
        Value::Boolean(true) if key == "lto" => "fat".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The options that change the code among the `rustflags` of `configs`, by the key that has them.
fn flags(configs: &[&Table]) -> BTreeMap<String, String> {
    let mut found = BTreeMap::<String, Vec<String>>::new();
    for config in configs.iter().rev() {
        let targets = config.get("target").and_then(Value::as_table);
        let targets = targets.into_iter().flatten();
        let targets = targets.map(|(target, table)| (format!("target.{target}."), table));
        let build = config.get("build").map(|table| (String::new(), table));
        for (prefix, table) in targets.chain(build) {
            for option in table.get("rustflags").map(options).unwrap_or_default() {
                let key = format!("{prefix}rustflags");
                found.entry(key).or_default().push(option);
            }
        }
    }
    (found.into_iter())
        .map(|(key, options)| (key, options.join(" ")))
        .collect()
}

/// The options that change the code in one value of `rustflags`, each as `-CNAME=VALUE`.
fn options(flags: &Value) -> Vec<String> {
    let parts = (flags.as_array()).map_or(std::slice::from_ref(flags), Vec::as_slice);
    let words = parts.iter().filter_map(Value::as_str);
    let mut words = words.flat_map(str::split_whitespace);
    let mut options = Vec::new();
    while let Some(word) = words.next() {
        let option = match word {
            "-O" => Some("opt-level=3"),
            "-C" | "--codegen" => words.next(),
            _ => word.strip_prefix("-C").or(word.strip_prefix("--codegen=")),
        };
        let changes_code = |option: &&str| {
            let name = option.split('=').next().unwrap_or(option).replace('_', "-");
            OPTIONS.contains(&&*name) || KEYS.iter().any(|(key, ..)| *key == name)
        };
        options.extend(option.filter(changes_code).map(|o| format!("-C{o}")));
    }
    options
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(manifest: &str, config: &str, profile: &str) -> String {
        let found = speed_settings(
            &manifest.parse().unwrap(),
            &[&config.parse().unwrap()],
            profile,
        );
        Vec::from_iter(found.iter().map(|(key, value)| format!("{key}={value}"))).join("; ")
    }

    #[test]
    fn only_what_changes_the_code_and_is_not_inherited_is_a_setting() {
        for (manifest, config, profile, expected) in [
            ("", "", "bench", ""),
            (
                "profile.release = { opt-level = 3, debug = true }\nprofile.dev.opt-level = 1",
                "build.rustflags = '-D warnings -C link-arg=-s'",
                "bench",
                "",
            ),
            (
                "profile.release.opt-level = 0\nprofile.bench.opt-level = 3",
                "",
                "bench",
                "bench.opt-level=3; release.opt-level=0",
            ),
            (
                "profile.release = { lto = true, opt-level = 1 }\nprofile.bench.lto = 'fat'",
                "profile.release.opt-level = 's'",
                "bench",
                "release.lto=fat; release.opt-level=s",
            ),
            (
                "profile.release.package.zip.opt-level = 0",
                "",
                "bench",
                "release.package.zip.opt-level=0",
            ),
            (
                "profile.quick = { inherits = 'dev', opt-level = 0, overflow-checks = false }",
                "",
                "quick",
                "quick.overflow-checks=false",
            ),
            (
                "profile.a.inherits = 'b'\nprofile.b = { inherits = 'a', panic = 'abort' }",
                "",
                "a",
                "b.panic=abort",
            ),
            (
                "",
                "build.rustflags = ['-C', 'opt-level=0', '--cfg=x']\ntarget.t.rustflags = '-Ctarget-cpu=native'",
                "bench",
                "rustflags=-Copt-level=0; target.t.rustflags=-Ctarget-cpu=native",
            ),
        ] {
            assert_eq!(settings(manifest, config, profile), expected, "{manifest}");
        }
    }
}
