//! Makes the paths in a checkout's manifests lead where they led from the working tree.

use std::path::{Path, PathBuf};

use toml_edit::visit_mut::{self, VisitMut};
use toml_edit::{DocumentMut, Item, KeyMut};

use super::paths;
use crate::store::{atomic, text};

/// Rewrites the checkout's copy of `manifest`, a path from `top`. A path to what the revision
/// holds leads into `checkout`; any other leads to the one that the working tree uses.
pub fn repoint(manifest: &Path, top: &Path, checkout: &Path) -> Result<(), atomic::Error> {
    let copy = checkout.join(manifest);
    // A broken manifest may be a test's fixture. If the build needs it, cargo says what is wrong.
    let text = text::read(&copy, text::SETTINGS_LIMIT).ok();
    let Some(mut document) = text.and_then(|text| text.parse::<DocumentMut>().ok()) else {
        return Ok(());
    };
    let folder = manifest.with_file_name("");
    let mut repointer = Repointer {
        folder: &folder,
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
    /// The manifest's folder, from `top`.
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
        // Cargo may reach the checkout through a link, and an absolute path into it would then
        // name a second copy of the package.
        (right != from(self.checkout)).then(|| match right.starts_with(self.checkout) {
            true => paths::relative(&self.checkout.join(self.folder), &right).into(),
            false => right,
        })
    }
}

impl VisitMut for Repointer<'_> {
    fn visit_table_like_kv_mut(&mut self, key: KeyMut<'_>, item: &mut Item) {
        match item
            .as_str()
            .filter(|_| key.get() == "path")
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
