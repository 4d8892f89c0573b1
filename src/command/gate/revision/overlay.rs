//! Changes that are made to a commit's files before it is measured.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml::{Table, Value};

const LIBRARY: &str = env!("CARGO_PKG_NAME");

/// Files by their paths from the top of the repository, each with its content, or `None` to remove it.
#[derive(Debug, Default)]
pub struct Overlay(pub(super) BTreeMap<PathBuf, Option<Vec<u8>>>);

impl Overlay {
    /// Has `path` as the working tree at `top` has it. A submodule stays as it is.
    pub fn take_from_tree(&mut self, top: &Path, path: &str) -> io::Result<()> {
        let file = top.join(path);
        if !file.is_dir() {
            self.0.insert(
                path.into(),
                file.exists().then(|| fs::read(&file)).transpose()?,
            );
        }
        Ok(())
    }

    pub fn put(&mut self, path: &str, content: Option<Vec<u8>>) {
        self.0.insert(path.into(), content);
    }

    pub fn put_table(&mut self, path: &str, table: &Table) {
        self.put(path, Some(table.to_string().into_bytes()));
    }
}

/// Replaces what a manifest or a lock file says of the library with what `today`'s says.
pub fn take_library(then: &mut Table, today: &Table) {
    let is_library =
        |package: &&Value| package.get("name").and_then(Value::as_str) == Some(LIBRARY);
    for (key, value) in then {
        match (value, today.get(key)) {
            (value, Some(now)) if key == LIBRARY => value.clone_from(now),
            (Value::Table(then), Some(Value::Table(now))) => take_library(then, now),
            (Value::Array(then), Some(Value::Array(now))) if key == "package" => {
                then.retain(|package| !is_library(&package));
                then.extend(now.iter().filter(is_library).cloned());
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_base_gets_todays_library_and_no_other_dependency() {
        let file = |library: u8, other: u8| -> Table {
            format!(
                "package = [{{ name = 'other', version = '{other}' }}, {{ name = 'check-perf', version = '{library}' }}]
                 target.'cfg(unix)'.dev-dependencies = {{ check-perf = '{library}', other = '{other}' }}"
            ).parse().unwrap()
        };
        let mut then = file(1, 1);
        take_library(&mut then, &file(2, 2));
        assert_eq!(then, file(2, 1));
    }
}
