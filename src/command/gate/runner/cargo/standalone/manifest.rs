//! Copies the tables that cargo reads only at a workspace's root into the manifest of a suite.

use std::path::Path;

use toml::{Table, Value};
use toml_edit::DocumentMut;

use crate::command::base::paths;

const BUILT_IN_PROFILES: [&str; 4] = ["release", "bench", "dev", "test"];
/// The keys of a profile that change no code, and so are the suite's own to set.
const SYMBOLS: [&str; 3] = ["debug", "split-debuginfo", "strip"];

/// Gives `own`, the manifest in `folder`, the `[profile]`, `[patch]` and `[replace]` of `project`,
/// the manifest in `root`. It keeps its own profiles, and its patches of crates that are not
/// `is_measured`. Returns whether anything changed.
pub fn copy_settings(
    own: &mut DocumentMut,
    folder: &Path,
    project: &Table,
    root: &Path,
    is_measured: &dyn Fn(&str) -> bool,
) -> bool {
    let present: Table = own.to_string().parse().unwrap_or_default();
    let repointed = |key| {
        let mut table = part(project, key);
        repoint(&mut table, root, folder);
        table
    };
    let wanted = [
        profiles(part(&present, "profile"), part(project, "profile")),
        patches(part(&present, "patch"), repointed("patch"), is_measured),
        repointed("replace"),
    ];
    let mut has_changed = false;
    for (key, wanted) in ["profile", "patch", "replace"].into_iter().zip(wanted) {
        if without_empty(part(&present, key)) == wanted {
            continue;
        }
        has_changed = true;
        own.remove(key);
        if !wanted.is_empty() {
            let table = Table::from_iter([(key.to_owned(), wanted.into())]);
            // Both parts are TOML, and only the second has this key.
            *own = (format!("{own}\n{table}").parse()).unwrap_or_else(|_| own.clone());
        }
    }
    has_changed
}

fn profiles(own: Table, mut wanted: Table) -> Table {
    for name in own.keys() {
        let mut profile = part(&own, name);
        if BUILT_IN_PROFILES.contains(&&**name) || wanted.contains_key(name) {
            profile.retain(|key, _| SYMBOLS.contains(&key));
        }
        let whole = Table::from_iter(part(&wanted, name).into_iter().chain(profile));
        wanted.insert(name.clone(), whole.into());
    }
    without_empty(wanted)
}

fn patches(own: Table, mut wanted: Table, is_measured: &dyn Fn(&str) -> bool) -> Table {
    for registry in own.keys() {
        let mut patches = part(&own, registry);
        patches.retain(|key, patch| {
            !is_measured(patch.get("package").and_then(Value::as_str).unwrap_or(key))
        });
        patches.extend(part(&wanted, registry));
        wanted.insert(registry.clone(), patches.into());
    }
    without_empty(wanted)
}

/// Makes each relative `path` that was written for the folder `from` lead to the same place from `to`.
fn repoint(table: &mut Table, from: &Path, to: &Path) {
    for (key, value) in table.iter_mut() {
        match value {
            Value::Table(inner) => repoint(inner, from, to),
            Value::String(path) if key == "path" && Path::new(path).is_relative() => {
                *path = paths::relative(to, &paths::normal(&from.join(&path)));
            }
            _ => {}
        }
    }
}

fn part(table: &Table, key: &str) -> Table {
    let part = table.get(key).and_then(Value::as_table);
    part.cloned().unwrap_or_default()
}

fn without_empty(mut tables: Table) -> Table {
    tables.retain(|_, inner| !inner.as_table().is_some_and(Table::is_empty));
    tables
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_project_s_settings_replace_the_copies_and_the_suite_s_own_stay() {
        let mut own: DocumentMut = "[package]\nname = 'perf' # ours\n\
             [profile.release]\nlto = true\ndebug = true\n[profile.own]\ninherits = 'dev'\n\
             [patch.crates-io]\nstale.path = '../stale'\nown.path = 'own'\n"
            .parse()
            .unwrap();
        let project = "profile.release.opt-level = 1\npatch.crates-io.new.path = 'new'";
        let copy = |own: &mut _| {
            let (folder, root) = (Path::new("/p/perf"), Path::new("/p"));
            copy_settings(own, folder, &project.parse().unwrap(), root, &|name| {
                name != "own"
            })
        };
        assert!(copy(&mut own));
        let expected = "package.name = 'perf'\nprofile.release = { opt-level = 1, debug = true }\n\
             profile.own.inherits = 'dev'\npatch.crates-io = { own.path = 'own', new.path = '../new' }";
        assert_eq!(own.to_string().parse::<Table>(), expected.parse());
        assert!(own.to_string().contains("# ours"));
        assert!(!copy(&mut own));
    }
}
