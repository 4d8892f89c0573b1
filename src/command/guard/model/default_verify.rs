//! Finding the commands that verify a project, and the scripts behind them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::settings::ListedCommand;
use crate::command::base::layout;
use crate::command::base::store::text;

const PYTHON_FILES: [&str; 5] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "requirements.txt",
];
/// The scripts of `package.json` that verify, in the order in which they are asked for.
const SCRIPTS: [&str; 5] = ["test", "typecheck", "type-check", "check-types", "lint"];
/// Each package manager besides npm, with a lock file that only it writes.
const LOCK_FILES: [(&str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml"),
    ("yarn", "yarn.lock"),
    ("bun", "bun.lock"),
    ("bun", "bun.lockb"),
];

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Package {
    #[serde(default)]
    scripts: BTreeMap<String, serde_json::Value>,
    package_manager: Option<String>,
}

/// The `listed` commands, or else the usual ones, each with the script that it runs.
pub fn find(root: &Path, listed: Option<&[ListedCommand]>) -> Vec<ListedCommand> {
    // A `package.json` that cannot be read has no scripts. That refuses no edit, so it can be mended.
    let text = text::read(&root.join("package.json"), text::SETTINGS_LIMIT).unwrap_or_default();
    let package: Package = serde_json::from_str(&text).unwrap_or_default();
    let mut commands = listed.map_or_else(|| usual(root, &package), Vec::from);
    for command in &mut commands {
        let words = Vec::from_iter(command.words.iter().map(String::as_str));
        if let ["npm" | "pnpm" | "yarn" | "bun", "run", name] | ["npm" | "pnpm" | "yarn", name] =
            words[..]
            && ["pre", "post"]
                .iter()
                .all(|hook| package.script(&format!("{hook}{name}")).is_none())
        {
            command.script = package
                .script(name)
                .and_then(shlex::split)
                .unwrap_or_default();
        }
    }
    commands
}

impl Package {
    fn script(&self, name: &str) -> Option<&str> {
        self.scripts.get(name)?.as_str()
    }
}

/// The usual test and lint commands of the first language that the files at `root` show, and then
/// the gate, if there is a baseline. There may be none.
fn usual(root: &Path, package: &Package) -> Vec<ListedCommand> {
    let holds = |name: &str| root.join(name).exists();
    let mut commands = if holds("Cargo.toml") {
        ListedCommand::built_in(&["cargo test", "cargo clippy"])
    } else if holds("go.mod") {
        ListedCommand::built_in(&["go test ./...", "go vet ./..."])
    } else if PYTHON_FILES.into_iter().any(holds) {
        ListedCommand::built_in(&["pytest", "ruff check"])
    } else {
        package_scripts(root, package)
    };
    // In the sandbox, an empty file stands in for a missing baseline.
    let baseline = root.join(layout::BASELINE).metadata();
    if baseline.is_ok_and(|file| file.len() > 0) {
        commands.extend(ListedCommand::built_in(&["check-perf"]));
    }
    commands
}

fn package_scripts(root: &Path, package: &Package) -> Vec<ListedCommand> {
    let declared = package.package_manager.as_deref().unwrap_or_default();
    let manager = LOCK_FILES
        .iter()
        .find(|(name, _)| declared.starts_with(name))
        .or_else(|| LOCK_FILES.iter().find(|(_, lock)| root.join(lock).exists()))
        .map_or("npm", |(name, _)| name);
    let can_pass = |name: &&str| {
        let script = package.script(name);
        // `npm init` writes a `test` script that always fails.
        script.is_some_and(|text| !text.trim().is_empty() && !text.contains("no test specified"))
    };
    let command = |name| match (manager, name) {
        // `bun test` is bun's own runner, and not the script.
        ("npm" | "pnpm" | "yarn", "test") => format!("{manager} test"),
        _ => format!("{manager} run {name}"),
    };
    let scripts = SCRIPTS.into_iter().filter(can_pass).map(command);
    scripts
        .flat_map(|text| ListedCommand::built_in(&[&text]))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const BOTH: &str = r#"{"scripts": {"lint": "eslint .", "build": "tsc", "test": "jest"}}"#;

    #[test]
    fn the_default_verification_is_what_the_project_can_pass() {
        let npm_init = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        let yarn = "\u{feff}{\r\n\"scripts\": {\"typecheck\": \"tsc\"}, \"packageManager\": \"yarn@4.1.0\"}";
        for (files, package, expected) in [
            ("Cargo.toml package.json", BOTH, "cargo test, cargo clippy"),
            (
                "Cargo.toml pyproject.toml .perf-baseline.json",
                "{}",
                "cargo test, cargo clippy, check-perf",
            ),
            ("pyproject.toml", "", "pytest, ruff check"),
            ("go.mod requirements.txt", "", "go test ./..., go vet ./..."),
            ("package.json", BOTH, "npm test, npm run lint"),
            (
                "package.json pnpm-lock.yaml",
                BOTH,
                "pnpm test, pnpm run lint",
            ),
            ("package.json bun.lock", BOTH, "bun run test, bun run lint"),
            ("package.json", yarn, "yarn run typecheck"),
            ("package.json", npm_init, ""),
            ("package.json", "{", ""),
            ("Makefile", "", ""),
        ] {
            let root = tempfile::tempdir().unwrap();
            for file in files.split(' ') {
                std::fs::write(root.path().join(file), package).unwrap();
            }
            let found: Vec<_> = find(root.path(), None)
                .into_iter()
                .map(|found| found.text)
                .collect();
            assert_eq!(found.join(", "), expected, "{files}");
        }
    }
}
