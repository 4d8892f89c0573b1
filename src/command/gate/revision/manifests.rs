//! Makes the paths in a checkout's manifests, and in its files of Cargo's settings, lead where they led from the working tree.

use std::path::{Path, PathBuf};

use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Item, KeyMut};

use crate::command::base::paths;
use crate::command::base::store::{atomic, text};

/// The keys whose values are paths to sources.
const KEYS: [&str; 3] = ["path", "directory", "local-registry"];

/// Rewrites the checkout's copy of `file`, a path from `top`, if it is one of Cargo's. A path to what
/// the revision holds leads into `checkout`; any other leads to the one that the working tree uses.
pub fn repoint(file: &Path, top: &Path, checkout: &Path) -> Result<(), atomic::Error> {
    let mut names = ["Cargo.toml", ".cargo/config.toml", ".cargo/config"].into_iter();
    let name = names.find(|name| file.ends_with(name));
    let Some(folder) = name.and_then(|name| file.ancestors().nth(name.split('/').count())) else {
        return Ok(());
    };
    let copy = checkout.join(file);
    // A broken manifest may be a test's fixture. If the build needs it, cargo says what is wrong.
    let text = text::read(&copy, text::SETTINGS_LIMIT).ok();
    let Some(mut document) = text.and_then(|text| text.parse::<DocumentMut>().ok()) else {
        return Ok(());
    };
    let mut repointer = Repointer {
        folder,
        top,
        checkout,
        changed: false,
    };
    repointer.visit_document_mut(&mut document);
    if repointer.changed {
        atomic::write(&copy, document.to_string().as_bytes())?;
    }
    Ok(())
}

struct Repointer<'a> {
    /// The folder that the file's paths start from, as a path from `top`.
    folder: &'a Path,
    top: &'a Path,
    checkout: &'a Path,
    changed: bool,
}

impl Repointer<'_> {
    /// The path to put in place of `written`, or `None` if that already leads to the right folder.
    fn correction(&self, written: &str) -> Option<PathBuf> {
        let from = |top: &Path| paths::normal(&top.join(self.folder).join(written));
        let original = from(self.top);
        let right = match original
            .strip_prefix(self.top)
            .map(|within| self.checkout.join(within))
        {
            Ok(copy) if copy.exists() || !original.exists() => copy,
            _ => original,
        };
        (right != from(self.checkout)).then_some(right)
    }
}

impl VisitMut for Repointer<'_> {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
        match item
            .as_str()
            .filter(|_| KEYS.contains(&key.get()))
            .and_then(|path| self.correction(path))
        {
            Some(right) => {
                *item = toml_edit::value(right.to_string_lossy().as_ref());
                self.changed = true;
            }
            None => visit_mut::visit_table_like_kv_mut(self, key, item),
        }
    }
}
